"""What the reference says about one case."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.model.case import Case, leaves, substitute
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.ops.spec import OpSpec
from tensorfuzz.oracle.noise import Noisy, jittered, rounding_noise
from tensorfuzz.oracle.precision import Precision, accumulation_dtype, finite_size, precision_of
from tensorfuzz_strategies.numerics import INEXACT, Array, edge_masks, float_info, widen

Point = Mapping[str, Array]


@dataclass(frozen=True)
class Contract:
    """A spec as one backend documents it."""

    spec: OpSpec
    rules: DtypeRules
    flushes_subnormals: bool = False
    sums_in_half: bool = False


class Expectation:
    def __init__(self, contract: Contract, case: Case, args: dict[str, Any] | None = None) -> None:
        """`args` stands in for the case's own, where a target may read them differently."""
        self.contract, self.spec, self.case = contract, contract.spec, case
        self.args = case.arrays(widen) if args is None else args
        arrays = leaves(self.args, np.ndarray)
        self.point: Point = {p: a for p, a in arrays.items() if a.dtype.kind in "fc"}
        try:
            with np.errstate(all="ignore"):
                result = self._call(self.spec.reference, {})
            self.several = isinstance(result, tuple | list)
            self.outputs = _arrays(result)
        except Exception as error:
            raise OracleError(f"raised {type(error).__name__}: {error}", case) from error
        if self.spec.verify is not None:
            self.spec.verify(case, self.outputs)

    def _call(self, function: Callable[..., Any], point: Point) -> Any:
        return function(**substitute(self.args, point))

    @cached_property
    def dtypes(self) -> tuple[str, ...]:
        """For each output its dtype, or "integer" where any integer dtype will do."""
        rules = self.spec.returns
        if callable(rules):
            rules = rules(self.case.view)
        elif isinstance(rules, str) and self.spec.catalogue and self.args.get("dtype"):
            rules = self.args["dtype"]
        if isinstance(rules, str):
            rules = [rules] * len(self.outputs)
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

    def evaluate(
        self,
        point: Point,
        noise: tuple[int, Precision] | None = None,
        function: Callable[..., Any] | None = None,
    ) -> tuple[Array, ...]:
        """The outputs at a nearby point; NaN where the reference refuses it."""
        function = function or self.spec.reference
        if noise is not None and not self.is_one_call:
            try:
                with rounding_noise(*noise):
                    noisy = {
                        p: np.asarray(a).view(Noisy) for p, a in {**self.point, **point}.items()
                    }
                    return self._alike(self._call(function, noisy))
            except Exception:
                pass  # Some code cannot take array subclasses; jitter alone must do for it.
        try:
            return self._alike(self._call(function, point))
        except Exception:
            return tuple(np.full(output.shape, np.nan) for output in self.outputs)

    @property
    def is_one_call(self) -> bool:
        """A built-in elementwise op is one library function, with no steps of its own."""
        return self.spec.elementwise and self.spec.catalogue

    @cached_property
    def flushed(self) -> Any:
        """For an elementwise op, where the framework may have read a subnormal input as 0."""
        flushes = self.contract.flushes_subnormals and self.case.dtype != "float16"
        if not (flushes and self.is_one_call and self.point):
            return np.False_
        tiny = float_info(self.case.dtype).tiny
        return reduce(np.logical_or, ((np.abs(a) < tiny) & (a != 0) for a in self.point.values()))

    def at_edges(self) -> Any:
        """For an elementwise op, where an input is an edge value. A failure elsewhere is graver."""
        masks = [
            mask
            for path, values in self.point.items()
            if self.spec.elementwise and values.dtype.kind == "f"
            for mask in edge_masks(values, self.case.tensors[path].dtype).values()
        ]
        return reduce(np.logical_or, masks, np.zeros(self.outputs[0].shape if masks else (), bool))

    def wraps_at(self, mismatch: Mismatch) -> bool:
        """Whether the failing element is an integer whose true value its dtype cannot hold."""
        evidence = mismatch.evidence
        if not (self.is_one_call and mismatch.kind == "value" and evidence and evidence.indices):
            return False
        exact = self.outputs[evidence.position].flat[evidence.indices[0]]
        return exact.dtype.kind in "iu" and exact.item() != evidence.expected

    def own_error(self, sample: int, precision: Precision, position: int) -> Array:
        """The reference's error in float32, scaled to this precision.

        This reaches into library code, such as SciPy's, that `Noisy` arrays do not survive.
        """
        # Small inputs must move far to be rounded differently inside exp or log.
        far = replace(precision, jitter=max(precision.jitter, 2.0 ** -(5, 10, 20)[sample % 3]))
        try:
            with np.errstate(over="raise"):
                narrow = {
                    path: values.astype("F" if values.dtype.kind == "c" else "f")
                    for path, values in self.jitter(sample, far).items()
                }
                rounded = self._alike(self._call(self.spec.reference, narrow))[position]
        except Exception:
            return np.zeros(())
        exact = self.evaluate({path: widen(values) for path, values in narrow.items()})[position]
        return finite_size(rounded - exact) * (precision.step_noise / float_info("float32").eps)

    def _alike(self, result: Any) -> tuple[Array, ...]:
        arrays = _arrays(result)
        return tuple(
            array if array.shape == like.shape else np.broadcast_to(array, like.shape)
            for array, like in zip(arrays, self.outputs, strict=True)
        )

    def jitter(self, sample: int, precision: Precision) -> dict[str, Array]:
        """The float inputs, moved about as far as rounding inside a kernel amounts to."""
        if sample == 3:
            # All one way, which bounds the error of a sum whose terms cancel.
            amount = max(precision.sum_noise, precision.jitter)
            return {p: np.asarray(a + amount * finite_size(a)) for p, a in self.point.items()}
        rng = np.random.default_rng([sample, 1])
        normwise = self.spec.normwise and sample % 2 == 0
        return {p: jittered(a, rng, precision.jitter, normwise) for p, a in self.point.items()}

    @cached_property
    def input_sizes(self) -> dict[str, float]:
        return {path: float(finite_size(a).max(initial=0)) for path, a in self.point.items()}

    @property
    def largest_input(self) -> float:
        return max(self.input_sizes.values(), default=0)

    @cached_property
    def narrowest(self) -> str | None:
        """The least precise float dtype among the operands and the results."""
        operands = [self.case.tensors[path].dtype for path in self.spec.operands(self.case)]
        floats = [dtype for dtype in (*operands, *self.dtypes) if dtype in INEXACT]
        return max(floats, key=lambda dtype: float_info(dtype).eps, default=None)

    def precision(self, dtype: str, size: int, accumulate: str | None = None) -> Precision:
        """For a result or a gradient of this dtype with `size` elements."""
        spec = self.spec
        inner = accumulation_dtype(self.narrowest or dtype, accumulate or spec.policy.accumulate)
        terms = max([self.case.elements, *(output.size for output in self.outputs)]) // max(size, 1)
        if not spec.elementwise:
            sides = [side for tensor in self.case.tensors.values() for side in tensor.shape]
            terms = (
                max(terms, *sides, 1)
                if spec.terms is None
                else max(terms, spec.terms(self.case.view))
            )
        return precision_of(dtype, inner, max(terms, 1), None if spec.exact else spec.ulps)


def _arrays(result: Any) -> tuple[Array, ...]:
    return tuple(map(np.asarray, result if isinstance(result, tuple | list) else (result,)))
