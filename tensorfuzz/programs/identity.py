"""What makes two programs the same, their values aside."""

from __future__ import annotations

from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.programs.editing import tidied


def _described(inputs: dict[str, Tensor]) -> list[object]:
    return [(t.dtype, t.shape, t.layout, t.given and t.given.slices) for t in inputs.values()]


def identity(case: Case) -> int:
    case = tidied(case)
    program, calling = case.program, case.program.calling
    return stable_seed(
        [(one.op, one.args, one.form) for one in program.statements],
        program.outputs,
        list(map(_described, (program.inputs, *calling.earlier))),
        (calling.scalars, calling.mapped, calling.shared, calling.autocast, calling.opts_out),
        (case.derivative_kind, case.wrt, case.staging),
    )
