"""Asking a reference what it does with an example, and with variations of it."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tensorfuzz.backends.device_errors import sticky_error
from tensorfuzz.model.case import Case, Derivative, Tensor
from tensorfuzz.model.errors import OracleError
from tensorfuzz.oracle.native.function import FrameworkFunction
from tensorfuzz.oracle.native.tape import RandomReference, Unrecordable
from tensorfuzz.testing import structured
from tensorfuzz.testing.inputs import Input
from tensorfuzz_strategies.numerics import INEXACT, ROUNDED, Array, Shape, cast, dtype_name, widen
from tensorfuzz_strategies.recipes import Recipe

# A tensor's name, and the position of one of its dims.
Axis = tuple[str, int]


def axis_name(axis: Axis) -> str:
    """Stands for a dim in an `Input` until the signature is known."""
    return f"{axis[0]}__{axis[1]}"


class Probe:
    """`inputs` says how to make the values for other shapes. Without, the example's are reused."""

    def __init__(
        self,
        function: FrameworkFunction,
        example: Mapping[str, Array],
        attributes: Mapping[str, Any],
        device: str,
    ) -> None:
        self.function, self.example = function, example
        self._attributes, self._device = attributes, device
        self.inputs: dict[str, Input] = {}

    def case(self, arrays: Mapping[str, Array]) -> Case:
        """With the example's tensors for those that are not given."""
        tensors = {name: Tensor(values) for name, values in {**self.example, **arrays}.items()}
        return Case.of("", {**tensors, **self._attributes}).with_staging(device=self._device)

    @cached_property
    def _safe_device(self) -> str:
        """The CPU, if the reference runs there: on a GPU, one bad index ends all later calls."""
        runs_on_cpu = self._device == "cpu" or self.outputs({}, "cpu") is not None
        return "cpu" if runs_on_cpu else self._device

    def outputs(self, arrays: Mapping[str, Array], device: str = "") -> list[Array] | None:
        """None if the reference refuses them."""
        case = self.case(arrays).with_staging(device=device or self._safe_device)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return [result[0] for result in self.function.run(case) if result]
        except Exception as error:  # A framework refuses bad shapes and values with any exception.
            if lost := sticky_error(str(error)):
                problem = (
                    f"was tried on other inputs, and CUDA said: {lost}. Let it run on the CPU too"
                )
                raise OracleError(problem, case) from error
            return None

    def effects(self) -> tuple[list[str], bool]:
        """The inputs that the reference writes to, and whether it returns a tensor.

        The function must give every input's final value. Raises OracleError if it fails.
        """
        case, function = self.case({}), self.function
        try:
            with function.scope(case):
                tensors = function.placed(case, None)
                results = function.function(*tensors, **self._attributes)
            dtypes = [function.runtime["dtype_name"](y) for y in results]
            arrays = [cast(function.runtime["to_numpy"](y), d) for y, d in zip(results, dtypes)]
        except Exception as error:
            problem = f"raised {type(error).__name__} on the example: {error}"
            raise OracleError(problem, case) from error
        finals = zip(self.example.items(), tensors, arrays[-len(tensors) :])
        # A write may leave the values as they were, as that of relu_ does positive ones.
        written = [
            name
            for (name, before), tensor, after in finals
            if getattr(tensor, "_version", 0) or before.tobytes() != after.tobytes()
        ]
        return written, len(results) > len(tensors)

    def choose_route(self, small: Mapping[str, Array]) -> list[str]:
        """Has the reference treated as opaque if it must be. Gives what the summary should say."""
        case, function, why = self.case(small), self.function, "there is no recorder for them"
        if function.recorder is not None:
            try:
                function.tape(case, None)
                return []
            except RandomReference as error:
                problem = f"draws random numbers ({error}). Turn that off, as eval() does dropout"
                raise OracleError(problem, case) from None
            except Unrecordable as error:
                function.recorder, why = None, str(error)
        floats = {n: widen(x) for n, x in small.items() if dtype_name(x.dtype) in ROUNDED}
        function.wide = self.outputs({**small, **floats}, self._device) is not None
        return [f"The reference's steps cannot be followed, as {why}, so bounds are wider."]

    def gradients(
        self, small: Mapping[str, Array], wrt: Sequence[str], finals: int
    ) -> tuple[str, list[str]]:
        """Why the reference has no gradient, if so; and the inputs for which one is not 0."""
        case, function = self.case(small), self.function
        if function.recorder is None:
            return "" if function.wide else "the reference does not run in float64", list(wrt)
        outputs = [result for result in function.run(case) if result]
        upstream = [
            Tensor(Recipe(seed=1).fill(values.shape, dtype)) if dtype in INEXACT else None
            for values, dtype in outputs[: len(outputs) - finals]
        ]
        if not any(upstream):
            return "", list(wrt)
        try:
            results = function.run(
                case, Derivative("reverse", tuple(wrt), (*upstream, *[None] * finals))
            )
        except Exception as error:
            return f"the reference's own raised {type(error).__name__}: {error}".strip(". "), []
        lack = "" if any(results) else "the reference has none"
        return lack, [name for name, result in zip(wrt, results) if result and result[0].any()]

    def overwrites(self) -> bool:
        """Whether the reference stores at given indices, where repeats would leave a race."""
        try:
            return (
                bool(self.function.recorder) and self.function.tape(self.case({}), None).overwrites
            )
        except (RandomReference, Unrecordable):
            return False

    def is_defined(self, arrays: Mapping[str, Array]) -> bool:
        outputs = self.outputs(arrays)
        return outputs is not None and not any(np.isnan(y).any() for y in outputs)

    def resized(self, sizes: Mapping[Axis, int]) -> dict[str, Array]:
        """Valid tensors that have these sizes, and elsewhere the example's."""
        shapes = {
            name: tuple(sizes.get((name, axis), side) for axis, side in enumerate(values.shape))
            for name, values in self.example.items()
        }
        named = {
            axis_name((n, k)): side for n, shape in shapes.items() for k, side in enumerate(shape)
        }
        return {name: self._values(name, shape, named) for name, shape in shapes.items()}

    def _values(self, name: str, shape: Shape, sizes: Mapping[str, int]) -> Array:
        values, given = self.example[name], self.inputs.get(name, Input())
        if given.below is not None or structured.is_structured(given):
            rng = np.random.default_rng(0)
            return structured.make(given, shape, dtype_name(values.dtype), sizes, rng)
        return np.resize(values.ravel()[: math.prod(shape)], shape)
