"""The shapes that a problem has with given constants, found without allocating its tensors."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from tensorfuzz.model.errors import UsageError
from tensorfuzz.verifying.brief import brief
from tensorfuzz.verifying.problem import Problem, Values, tensors_in
from tensorfuzz_strategies.numerics import Shape

_META = torch.device("meta")
_NUMBERS = {torch.Tensor.item: 1, torch.Tensor.__int__: 1, torch.Tensor.__float__: 1.0}
_NEEDS_VALUES = re.compile(r"(?i)\bmeta\b|data-(in)?dependent")


@dataclass
class Measure:
    """What was seen of a problem, up to its `error` if it raised one."""

    inputs: list[Shape] = field(default_factory=list)
    # The constructor's arguments, and the module-level values that the model reads.
    arguments: str = ""
    globals: dict[str, str] = field(default_factory=dict)
    # In elements: all weights, the largest tensor of any kind, and all results of the forward pass.
    weights: int = 0
    largest: int = 0
    computed: int = 0
    # Each function of the forward pass, with the axes of its result that have one element.
    flat_axes: set[tuple[Any, int]] = field(default_factory=set)
    # False if the forward pass needs values, and so was not followed to its end.
    is_complete: bool = True
    error: BaseException | None = None


class _ShapesOnly(TorchFunctionMode):
    """Keeps tensors on the meta device, even where the code names another."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func in _NUMBERS and args[0].is_meta:
            return _NUMBERS[func]
        if func is torch.Tensor.cpu:
            return args[0]
        if func is torch.Tensor.to:
            args = [_META if isinstance(value, str | torch.device) else value for value in args]
        if "device" in kwargs:
            kwargs["device"] = _META
        if any(x.ndim and not x.is_meta for x in tensors_in([args, kwargs])):
            # `torch.Tensor(n, m)` reserves memory, which is only taken once it is written to.
            args, kwargs = tree_map_only(torch.Tensor, lambda x: x.to(_META), (args, kwargs))
        return func(*args, **kwargs)


class _Watching(TorchFunctionMode):
    def __init__(self, measure: Measure) -> None:
        super().__init__()
        self._measure = measure

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, seen = func(*args, **kwargs or {}), self._measure
        for y in tensors_in(result):
            seen.largest, seen.computed = max(seen.largest, y.numel()), seen.computed + y.numel()
            seen.flat_axes |= {(func, axis) for axis, side in enumerate(y.shape) if side <= 1}
        return result


def measure(problem: Problem, values: Values, real: bool = False, forward: bool = True) -> Measure:
    """With `real` tensors, which is quicker where they are known to be small, and checks more."""
    seen = Measure()
    with contextlib.ExitStack() as stack:
        for context in [torch.no_grad()] if real else [torch.no_grad(), _META, _ShapesOnly()]:
            stack.enter_context(context)
        try:
            _run(problem, values, seen, forward)
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            needs_values = isinstance(error, NotImplementedError) or _NEEDS_VALUES.search(
                str(error)
            )
            seen.is_complete = False
            seen.error = None if needs_values and seen.inputs and not real else error
    return seen


def _run(problem: Problem, values: Values, seen: Measure, forward: bool) -> None:
    instance = problem.at(values)
    seen.globals = {name: brief([v]) for name, v in problem.globals_of(instance).items()}
    inputs = instance.inputs(0)
    seen.inputs = [tuple(x.shape) for x in tensors_in(inputs)]
    seen.largest = max((x.numel() for x in tensors_in(inputs)), default=0)
    seen.arguments = brief(instance.init_inputs(0))
    model = instance.model(0)
    if not isinstance(model, torch.nn.Module):
        raise UsageError(f"In the problem {problem.path}, Model is not a torch.nn.Module.")
    weights = [
        x.numel()
        for x in (*model.parameters(), *model.buffers())
        if not torch.nn.parameter.is_lazy(x)
    ]
    seen.weights, seen.largest = sum(weights), max([seen.largest, *weights])
    if forward:
        with _Watching(seen):
            model(*inputs)
