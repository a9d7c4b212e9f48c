"""Pairing the parameters and buffers of two PyTorch modules, so that both get the same ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.errors import UsageError
from tensorfuzz.testing.inputs import Input
from tensorfuzz.testing.models import as_function
from tensorfuzz_strategies.numerics import ROUNDED, Array, dtype_name, widen


class Shared(NamedTuple):
    # Its name in the function under test, and in the reference.
    own: str
    key: str
    tensor: Any
    is_buffer: bool


def is_module(fn: Any) -> bool:
    return any(kind.__module__ == "torch.nn.modules.module" for kind in type(fn).__mro__)


def with_layers(model: Any, layers: Sequence[str]) -> Any:
    """Like `as_function`, but a module stays one, so that its parameters can still be drawn."""
    function = as_function(model, layers)
    if function is model or not is_module(model):
        return function
    import torch

    outer = torch.nn.Module()
    outer.model, outer.forward = model, function
    return outer


def _state(module: Any) -> dict[str, Any]:
    """A buffer that is not saved with a module is a constant that it has derived for itself."""
    saved = module.state_dict()
    buffers = {name: buffer for name, buffer in module.named_buffers() if name in saved}
    return dict(module.named_parameters()) | buffers


def shared_state(fn: Any, reference: Any) -> list[Shared]:
    """By name, and else by order and shape. Nothing unless both are modules."""
    if not (is_module(fn) and is_module(reference)):
        return []
    own, theirs = _state(fn), _state(reference)
    weights = [dict(module.named_parameters()) for module in (fn, reference)]
    pairs = {key: key for key in theirs if key in own and own[key].shape == theirs[key].shape}
    for key, tensor in theirs.items():
        alike = (
            name
            for name, other in own.items()
            if name not in pairs.values()
            and other.shape == tensor.shape
            and (name in weights[0]) == (key in weights[1])
        )
        if key not in pairs and (name := next(alike, None)) is not None:
            pairs[key] = name
    sides = zip(("function under test", "reference"), weights, (pairs.values(), pairs))
    if unpaired := [
        f"the {role}'s {name} {list(weight.shape)}"
        for role, parameters, paired in sides
        for name, weight in parameters.items()
        if name not in paired
    ]:
        raise UsageError(
            "The modules' parameters cannot be matched by name, or by order and shape. Left over: "
            f"{', '.join(unpaired)}. Compare functions that take the weights as arguments instead."
        )
    return [Shared(pairs[k], k, x, k not in weights[1]) for k, x in theirs.items() if k in pairs]


def input_for(shared: Shared, values: Array) -> Input:
    """Counters, indices and masks keep their values. All else is drawn."""
    is_float = dtype_name(values.dtype) in ROUNDED
    if is_float and not (
        shared.is_buffer and values.ndim > 1 and np.unique(widen(values)).size == 2
    ):
        return Input(gradient=bool(shared.tensor.requires_grad))
    fill = (widen(values).max(), widen(values).min()) if is_float else None
    return Input(strategy=st.just(values), gradient=False, fill=fill)
