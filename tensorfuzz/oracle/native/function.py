"""A reference in a framework, and what it says about a case."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from tensorfuzz.backends.backend import Backend
from tensorfuzz.model.case import FORWARD, Case, Derivative, Tensor
from tensorfuzz.oracle.expectation import Contract, Expectation, Point
from tensorfuzz.oracle.native import expansion
from tensorfuzz.oracle.native.replay import Replay, nudged
from tensorfuzz.oracle.native.tape import Kind, Recorder, Step, Tape
from tensorfuzz.oracle.opaque import OpaqueReference
from tensorfuzz.oracle.precision import Precision, precision_of
from tensorfuzz.oracle.reference import Reference
from tensorfuzz.oracle.rounding import Rounding
from tensorfuzz_strategies.numerics import (
    COMPLEX,
    DTYPES,
    FLOAT8,
    ROUNDED,
    Array,
    float_info,
    in_plain_numpy,
    widen,
)

_RECORDERS = {"torch": "torch_recorder", "jax": "jax_recorder"}
_TAPES_KEPT = 8
# The sample that is the reference itself, in its own dtypes.
_OWN_SAMPLE = 6


class FrameworkFunction:
    """`function` takes tensors and then attributes by keyword, and returns a tuple of tensors.

    `runtime` is that of its `backend`. Without a recorder the function is opaque: it is called
    with float64 tensors if it is `wide`, and otherwise in its own dtypes.
    """

    def __init__(
        self, function: Callable[..., Any], backend: Backend, runtime: Mapping[str, Any]
    ) -> None:
        self.function, self.runtime, self.wide = function, runtime, True
        self.recorder: Recorder | None = None
        if module := _RECORDERS.get(backend.name):
            self.recorder = cast(Recorder, importlib.import_module(f"{__package__}.{module}"))
        self._tapes: dict[object, Tape] = {}

    def expect(self, contract: Contract, case: Case) -> Expectation:
        return (TapedExpectation if self.recorder else OpaqueExpectation)(self, contract, case)

    def scope(self, case: Case) -> Any:
        """A context in which the framework can hold the case's tensors."""
        wide = any(DTYPES[tensor.dtype].bits == 64 for tensor in case.tensors.values())
        return self.runtime.get("borrowed", contextlib.nullcontext)(wide)

    def placed(self, case: Case, derivative: Derivative | None) -> list[Any]:
        place, tensors = self.runtime["to_tensor"], flat(case, derivative)
        return [place(np.array(in_plain_numpy(t.values)), t.dtype, case.device) for t in tensors]

    def _apply(self, case: Case, derivative: Derivative | None, tensors: list[Any]) -> Any:
        """The outputs, or else the derivative's results, from tensors in the order of `flat`."""
        paths, rest = list(case.tensors), iter(tensors[len(case.tensors) :])
        attributes = {name: value for name, value in case.args.items() if name not in paths}

        def op(*inputs: Any) -> Any:
            return self.function(*inputs, **attributes)

        if derivative is None:
            return op(*tensors)
        upstream = [tensor and next(rest) for tensor in derivative.upstream]
        wrt, seeds = list(map(paths.index, derivative.wrt)), filter(None, (upstream, list(rest)))
        return self.runtime[derivative.kind](op, tensors[: len(paths)], wrt, *seeds)[1]

    def run(
        self, case: Case, derivative: Derivative | None = None
    ) -> list[tuple[Array, str] | None]:
        """Each result and its dtype, as the framework itself computes them."""
        to_numpy, name_of = self.runtime["to_numpy"], self.runtime["dtype_name"]
        with self.scope(case):
            results = self._apply(case, derivative, self.placed(case, derivative))
            return [None if y is None else (widen(to_numpy(y)), name_of(y)) for y in results]

    def tape(self, case: Case, derivative: Derivative | None) -> Tape:
        tensors = flat(case, derivative)
        # Python code may read integers, as with `tolist`, where no recorder sees it.
        key = (
            *((t.shape, t.dtype, t.dtype in ROUNDED or t.values.tobytes()) for t in tensors),
            repr([value for value in case.args.values() if not isinstance(value, Tensor)]),
            derivative and (derivative.kind, derivative.wrt),
        )
        if (tape := self._tapes.get(key)) is None:
            assert self.recorder is not None
            with self.scope(case):
                tape = self.recorder.record(
                    lambda placed: self._apply(case, derivative, placed),
                    self.placed(case, derivative),
                    len(case.tensors),
                    derivative.kind if derivative else None,
                )
            if len(self._tapes) == _TAPES_KEPT:
                del self._tapes[next(iter(self._tapes))]
            if tape.is_static:
                self._tapes[key] = tape
        return tape


def flat(case: Case, derivative: Derivative | None) -> list[Tensor]:
    """The inputs, then the upstream gradients and the tangents."""
    if derivative is None:
        return list(case.tensors.values())
    tangents = [derivative.tangents[path] for path in derivative.wrt if derivative.tangents]
    return [*case.tensors.values(), *filter(None, derivative.upstream), *tangents]


def _float64(tensor: Tensor) -> Array:
    """Integers keep their dtype, in which they may wrap."""
    return widen(tensor.values) if tensor.dtype in ROUNDED else tensor.values.copy()


class _FrameworkExpectation(Expectation):
    """The outputs have the dtypes that the reference gives them, unless `returns=` names others."""

    adds_up_decisions = True
    _own_dtypes: Sequence[str]

    def __init__(self, function: FrameworkFunction, contract: Contract, case: Case) -> None:
        self.function = function
        super().__init__(contract, case)

    @cached_property
    def dtypes(self) -> tuple[str, ...]:
        rules = self.spec.returns
        # Whether indices have 32 bits or 64 is a kernel's own choice.
        own = ["integer" if dtype in ("int32", "int64") else dtype for dtype in self._own_dtypes]
        rules = [rules] * len(own) if isinstance(rules, str) else [*rules, *own[len(rules) :]]
        return tuple(dtype if rule == "like_reference" else rule for rule, dtype in zip(rules, own))

    def other_readings(self) -> Iterator[Expectation]:
        return iter(())


class OpaqueExpectation(_FrameworkExpectation):
    def _result(self) -> Any:
        own = [result for result in self.function.run(self.case) if result]
        self._own_dtypes = [dtype for _, dtype in own]
        return self.call(self.point)

    def own_reference(self, derivative: Derivative | None) -> Reference:
        return OpaqueReference(self, derivative)

    def call(self, point: Point) -> tuple[Any, ...]:
        tensors = {
            path: Tensor(
                x if self.function.wide else x.astype(self.case.tensors[path].values.dtype)
            )
            for path, x in {**self.point, **point}.items()
        }
        results = self.function.run(self.case.with_tensors(tensors))
        return tuple(result[0] for result in results if result)


class TapedExpectation(_FrameworkExpectation):
    def __init__(
        self, function: FrameworkFunction, contract: Contract, case: Case, quantises: bool = True
    ) -> None:
        self.quantises = quantises
        super().__init__(function, contract, case)

    def _result(self) -> Any:
        self._forward = TapedReference(self, None)
        tape = self._forward.tape
        self._own_dtypes = [tape.dtypes[number] for number in tape.results if number is not None]
        return self._forward.exact

    def own_reference(self, derivative: Derivative | None) -> Reference:
        return TapedReference(self, derivative) if derivative else self._forward

    def precision(self, dtype: str) -> Precision:
        """The tape says where narrower dtypes are allowed, so the operands' have no say."""
        spec, steps = self.spec, "float32" if dtype in FLOAT8 else dtype
        return precision_of(dtype, steps, spec.policy, None if spec.exact else spec.ulps)

    def other_readings(self) -> Iterator[Expectation]:
        """A kernel may round less than its reference, and so may skip a cast to float8."""
        if self.quantises and self._forward.tape.has(Kind.QUANTISE):
            yield TapedExpectation(self.function, self.contract, self.case, quantises=False)


class TapedReference(Reference):
    """Derivatives are the framework's own: the tape holds the steps of its backward pass."""

    expectation: TapedExpectation

    def __init__(self, expectation: TapedExpectation, derivative: Derivative | None) -> None:
        super().__init__(expectation, derivative)
        recorded, self._chosen = derivative, None
        if derivative is not None and derivative.kind == "reverse":
            # One tape with every gradient serves all choices of inputs.
            every = expectation.spec.differentiable_inputs(expectation.case)
            recorded = replace(derivative, wrt=tuple(every))
            self._chosen = list(map(every.index, derivative.wrt))
        self.tape = expectation.function.tape(expectation.case, recorded)
        self._inputs = list(map(_float64, flat(expectation.case, derivative)))
        replay = Replay(self.tape, None, expectation.quantises)
        self.exact = self._filled(replay.results(self._inputs))
        self.open_ties, self.formulas = replay.ties, self.tape.has_formulas
        self.near_ties = replay.near_ties
        self.saturates = any(step.name == "exp" for step in self.tape.steps)
        jumps = self.tape.has(Kind.JUMP) or self.tape.has(Kind.QUANTISE)
        self.is_stepped = jumps or "float64" in self.tape.dtypes

    def _filled(self, results: Sequence[Array | None]) -> list[Array]:
        results = results if self._chosen is None else [results[p] for p in self._chosen]
        return [self._zeros(p) if x is None else widen(x) for p, x in enumerate(results)]

    def _zeros(self, position: int) -> Array:
        derivative, expectation = self.derivative, self.expectation
        assert derivative is not None
        if derivative.kind in FORWARD:
            return np.zeros(expectation.outputs[position].shape)
        tensor = expectation.case.tensors[derivative.wrt[position]]
        return np.zeros(tensor.shape, complex if tensor.dtype in COMPLEX else float)

    def _rounded(self, rounding: Rounding) -> Sequence[Array]:
        expectation, inputs = self.expectation, list(self._inputs)
        if rounding.sample == _OWN_SAMPLE and not rounding.arithmetic.limits:
            return self._own_results()
        if self.derivative and not rounding.arithmetic.limits and rounding.sample:
            for position, path in enumerate(expectation.case.tensors):
                if path in self.derivative.wrt:
                    inputs[position] = nudged(inputs[position], rounding)
        errors = None
        if not rounding.arithmetic.limits and rounding.uses(expansion.FORMULA):
            unit = min(rounding.arithmetic.addition, float_info("float32").eps)
            errors = {step: unit * terms for step, terms in self._products_of_terms.items()}
        replay = Replay(self.tape, rounding, expectation.quantises, errors)
        return self._filled(replay.results(inputs))

    @cached_property
    def _products_of_terms(self) -> dict[Step, Array]:
        return expansion.products_of_terms(self.tape, self._inputs, self.expectation.quantises)

    def _own_results(self) -> list[Array]:
        """Where they are only the exact ones in their dtype, they add nothing to the spread."""
        expectation, results = self.expectation, []
        own = expectation.function.run(expectation.case, self.derivative)
        for result, exact in zip(own, self.exact):
            values, dtype = result or (exact, "")
            if dtype in ROUNDED:
                precision = expectation.precision(dtype)
                near = precision.rounding * np.abs(exact) + precision.underflow
                overflows = np.isinf(values) & (np.abs(exact) > precision.largest)
                values = np.where((np.abs(values - exact) <= near) | overflows, exact, values)
            results.append(values)
        return results
