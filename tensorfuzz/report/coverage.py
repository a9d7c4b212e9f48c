"""What a run was asked to check and did not."""

from __future__ import annotations

from typing import NamedTuple

from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.run import Run


class Unchecked(NamedTuple):
    """Ops are counted once for each target."""

    # Ops with no judged case, of all that were to be fuzzed.
    ops: int
    of_ops: int
    # Ops with judged cases but no judged derivative, of the judged ops that have derivatives.
    derivatives: int
    of_derivatives: int
    # "dtype on target", for the dtypes that were asked for by name.
    dtypes: list[str]
    # Saved entries that could fail the run, and that got no verdict.
    entries: int
    # The targets that were to run programs, and judged none.
    programs: list[str]


def unchecked(run: Run) -> Unchecked:
    judged = [key for key in run.planned if run.tallies[key].cases]
    ops = [key for key in run.planned if key[0] != PROGRAM]
    differentiable = [key for key in judged if run.planned[key]]
    targets = sorted({target for _, target in judged}) if run.dtypes else []
    by_dtype = {target: run.total(target).by_dtype for target in targets}
    return Unchecked(
        ops=len(set(ops) - set(judged)),
        of_ops=len(ops),
        derivatives=sum(not run.tallies[key].derivatives for key in differentiable),
        of_derivatives=len(differentiable),
        dtypes=[f"{d} on {t}" for t in targets for d in run.dtypes if not by_dtype[t][d]],
        entries=sum(skipped.could_fail for skipped in run.skipped),
        programs=[str(t) for op, t in run.planned if op == PROGRAM and (op, t) not in judged],
    )
