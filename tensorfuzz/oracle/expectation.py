"""What the reference says about one case."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.model.case import Case, Derivative, leaves, substitute
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.ops.spec import OpSpec
from tensorfuzz.oracle.precision import Precision, precision_of
from tensorfuzz_strategies.numerics import (
    FLOAT8,
    FLOATING,
    ROUNDED,
    Array,
    cast,
    float_info,
    real_dtype,
    widen,
)

Point = Mapping[str, Array]


@dataclass(frozen=True)
class Contract:
    """A spec as one backend documents it."""

    spec: OpSpec
    rules: DtypeRules
    flushes_subnormals: bool = False
    sums_in_half: bool = False
    # Each output is in memory of its own.
    allocates: bool = False


class Expectation:
    # An integer result may be the sum of many decisions, each of which hinges on a rounding.
    adds_up_decisions = False

    def __init__(self, contract: Contract, case: Case, args: dict[str, Any] | None = None) -> None:
        """`args` stands in for the case's own, where a target may read them differently."""
        self.contract, self.spec, self.case = contract, contract.spec, case
        self.args = case.arrays(widen) if args is None else args
        arrays = leaves(self.args, np.ndarray)
        self.point: dict[str, Array] = {p: a for p, a in arrays.items() if a.dtype.kind in "fc"}
        try:
            with np.errstate(all="ignore"):
                result = self._result()
            self.several = isinstance(result, tuple | list)
            self.outputs = _arrays(result)
        except Exception as error:
            raise OracleError(f"raised {type(error).__name__}: {error}", case) from error
        # Another reading may be in extended precision, which a reference must not choose itself.
        if self.spec.verify is not None and args is None:
            self.spec.verify(case, self.outputs)

    def _result(self) -> Any:
        return self.spec.reference(**self.args)

    def own_reference(self, derivative: Derivative | None) -> Any:
        """The `Reference` for this case, if it is neither NumPy's trace nor an opaque one."""
        return None

    def output_name(self, position: int) -> str:
        finals = self.spec.finals
        if (place := position - (returned := len(self.outputs) - len(finals))) >= 0:
            return f"final {finals[place]}"
        return f"output{position}" if returned > 1 else "output"

    @property
    def deciding_dtype(self) -> str | None:
        """The float dtype on whose rounding an integer result may hinge, if there is one."""
        return self.case.dtype if self.point else None

    def storages(self) -> list[object]:
        """For each input and then each output, a key for its storage; None where that is open."""
        if not self.contract.allocates or self.case.form in ("inplace", "out"):
            return []
        # Several outputs may be parts of one new tensor, so only the first has a key.
        return [*self.case.tensors, *(None if place else 0 for place in range(len(self.outputs)))]

    def call(self, point: Point) -> tuple[Any, ...]:
        """The reference's outputs as it returns them, with other values for some inputs."""
        result = self.spec.reference(**substitute(self.args, point))
        return tuple(result) if isinstance(result, tuple | list) else (result,)

    @cached_property
    def dtypes(self) -> tuple[str, ...]:
        """For each output its dtype, or "integer" where any integer dtype will do."""
        rules = self.spec.returns
        if callable(rules):
            rules = rules(self.case.view)
        elif (
            isinstance(rules, str)
            and self.spec.policy.standard_arguments
            and self.args.get("dtype")
        ):
            rules = self.args["dtype"]
        finals = [self.case.tensors[path].dtype for path in self.spec.finals]
        rules = [rules] * (len(self.outputs) - len(finals)) if isinstance(rules, str) else rules
        rules = [*rules, *finals]
        operands = [self.case.tensors[path].dtype for path in self.spec.operands(self.case)]
        operands = operands or [self.case.dtype]
        return tuple(
            self._dtype(rule, operands, output) for rule, output in zip(rules, self.outputs)
        )

    def _dtype(self, rule: str, operands: list[str], output: Array) -> str:
        result = self.contract.rules.result
        if rule != "like_reference":
            return result(rule, operands)
        if output.dtype.kind in "biu":
            return "bool" if output.dtype.kind == "b" else "integer"
        rule = "complex" if output.dtype.kind == "c" else "real"
        return result(rule, [result("float", operands)])

    @cached_property
    def observed(self) -> tuple[Array, ...]:
        return self.observe(self.outputs)

    def observe(self, outputs: tuple[Array, ...], point: Point | None = None) -> tuple[Array, ...]:
        if self.spec.observe is None:
            return outputs
        return _arrays(self.spec.observe(outputs, **substitute(self.args, point or {})))

    def evaluate(self, point: Point) -> tuple[Array, ...]:
        """The outputs at a nearby point; NaN where the reference refuses it."""
        try:
            results = zip(self.call(point), self.outputs, strict=True)
            return tuple(np.broadcast_to(result, like.shape) for result, like in results)
        except Exception:
            return tuple(np.full(output.shape, np.nan) for output in self.outputs)

    def wraps_at(self, mismatch: Mismatch) -> bool:
        """Whether the failing element is an integer whose true value its dtype cannot hold."""
        evidence = mismatch.evidence
        if not (
            self.spec.elementwise and mismatch.kind == "value" and evidence and evidence.indices
        ):
            return False
        exact = self.outputs[evidence.position].flat[evidence.indices[0]]
        return exact.dtype.kind in "iu" and exact.item() != evidence.expected

    @cached_property
    def narrowest(self) -> str | None:
        """The least precise float dtype among the operands and results that is computed in."""
        operands = [self.case.tensors[path].dtype for path in self.spec.operands(self.case)]
        dtypes = (*operands, *self.dtypes)
        floats = ["float32" if dtype in FLOAT8 else dtype for dtype in dtypes if dtype in ROUNDED]
        return max(floats, key=lambda dtype: float_info(dtype).eps, default=None)

    def precision(self, dtype: str) -> Precision:
        """For an output or a gradient of this dtype."""
        spec = self.spec
        ulps = None if spec.exact else spec.ulps
        return precision_of(dtype, self.narrowest or dtype, spec.policy, ulps)

    @property
    def has_rounded_scalar(self) -> bool:
        """Whether a Python scalar among the arguments is one that the dtype cannot hold."""
        dtype = real_dtype(self.narrowest or self.case.dtype)
        scalars = (value for value in self.args.values() if isinstance(value, float | int))
        return any(float(cast(float(value), dtype)) != value for value in scalars)

    @cached_property
    def readings(self) -> list[Expectation]:
        """Those of the `other_readings` that can be compared element by element."""
        shapes = [output.shape for output in self.observed]
        return [one for one in self.other_readings() if [x.shape for x in one.observed] == shapes]

    def other_readings(self) -> Iterator[Expectation]:
        """The same case, with inputs as a target may see them, and then in more than float64."""
        dtype = real_dtype(self.narrowest or self.case.dtype)
        changes = _misreadings(self, dtype) if dtype in FLOATING else []
        if not self.spec.exact and (dtype == "float64" or _nears_overflow(self)):
            changes.append(
                {p: x.astype(np.result_type(x, np.longdouble)) for p, x in self.point.items()}
            )
        for change in filter(None, changes):
            with contextlib.suppress(OracleError):
                yield Expectation(self.contract, self.case, substitute(self.args, change))


def _nears_overflow(expectation: Expectation) -> bool:
    """Whether a user's reference has an exponential whose square overflows even in float64."""
    if expectation.spec.policy.trusts_reference:
        return False
    overflows: list[str] = []
    with np.errstate(all="ignore", over="call", call=lambda kind, _: overflows.append(kind)):
        expectation.evaluate({path: 2 * values for path, values in expectation.point.items()})
    return bool(overflows)


def _misreadings(expectation: Expectation, dtype: str) -> list[dict[str, Any]]:
    """Scalars rounded to the dtype or to float32, and subnormals flushed."""
    changes: list[dict[str, Any]] = []
    # In an elementwise op a large integer is an operand, and no axis or size.
    scalars = {
        name: value
        for name, value in expectation.args.items()
        if isinstance(value, float)
        or (expectation.spec.elementwise and isinstance(value, int) and abs(value) > 256)
    }
    for narrow in dict.fromkeys([dtype, "float64" if dtype == "float64" else "float32"]):
        rounded = {name: float(cast(float(value), narrow)) for name, value in scalars.items()}
        if any(rounded[name] != value for name, value in scalars.items() if value == value):
            changes.append(dict(rounded))
    if expectation.spec.policy.part_of_framework:
        # A 0-d tensor that does not widen the result is converted first, as a Python scalar is.
        lone = {p: x for p, x in expectation.point.items() if x.ndim == 0 and x.dtype.kind == "f"}
        changes.append({p: y for p, x in lone.items() if (y := widen(cast(x, dtype))) != x})
    if expectation.contract.flushes_subnormals and dtype != "float16":
        operands = expectation.point | {name: np.float64(v) for name, v in scalars.items()}
        flushed = {path: _flushed(x, float_info(dtype).tiny) for path, x in operands.items()}
        changes.append(
            {p: x for p, x in flushed.items() if not np.array_equal(x, operands[p], True)}
        )
    return changes


def _flushed(values: Any, tiny: float) -> Any:
    if np.iscomplexobj(values):
        return np.asarray(_flushed(values.real, tiny) + 1j * _flushed(values.imag, tiny))
    return np.where(np.abs(values) < tiny, np.copysign(0, values), values)


def _arrays(result: Any) -> tuple[Array, ...]:
    return tuple(map(np.asarray, result if isinstance(result, tuple | list) else (result,)))
