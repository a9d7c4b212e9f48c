"""A user's model as a function: its outputs, then those of chosen layers inside it."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.user_code import as_outputs
from tensorfuzz_strategies.spelling import unknown_name


def _is_keras(model: Any) -> bool:
    return hasattr(model, "_flatten_layers")


def _named_layers(model: Any) -> dict[str, Any]:
    """By the names that the framework itself lists. Nothing here imports one."""
    if _is_keras(model):
        return {layer.name: layer for layer in model._flatten_layers(include_self=False)}
    for method in ("named_modules", "named_sublayers"):
        if hasattr(model, method):
            return {name: layer for name, layer in getattr(model, method)() if name}
    raise UsageError(f"layers= needs a PyTorch, Keras, Paddle or OneFlow model, not {model!r}.")


@contextlib.contextmanager
def _recording(layer: Any, outputs: list[Any]) -> Iterator[None]:
    # Keras has no hooks, and an instance attribute serves all four frameworks alike.
    method = "call" if _is_keras(layer) else "forward"
    original, was_own = getattr(layer, method), method in vars(layer)

    def recorded(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        # A copy, since the next layer may work in place.
        outputs.append([y.clone() if hasattr(y, "clone") else y for y in as_outputs(result)])
        return result

    vars(layer)[method] = recorded
    try:
        yield
    finally:
        del vars(layer)[method]
        if was_own:
            vars(layer)[method] = original


def as_function(model: Any, layers: Sequence[str]) -> Callable[..., Any]:
    """`model` itself, unless it needs more than to be called."""
    takes_a_list = _is_keras(model) and len(getattr(model, "inputs", None) or ()) > 1
    if not layers and not takes_a_list:
        return model
    names = [layers] if isinstance(layers, str) else list(layers)
    known = _named_layers(model)
    for name in names:
        if name not in known:
            raise UsageError(unknown_name("layer", str(name), known))

    def run(*inputs: Any, **attributes: Any) -> tuple[Any, ...]:
        calls: list[list[Any]] = [[] for _ in names]
        with contextlib.ExitStack() as stack:
            for name, outputs in zip(names, calls):
                stack.enter_context(_recording(known[name], outputs))
            result = model(*([list(inputs)] if takes_a_list else inputs), **attributes)
        for name, outputs in zip(names, calls):
            if not outputs:
                raise RuntimeError(f"the model did not call its layer {name!r}")
        return as_outputs([result, calls])

    return run


def has_trainable_weights(fn: Any) -> bool:
    """Whether `fn` is a model with parameters to train, or a method or a partial of one."""
    if isinstance(fn, functools.partial):
        return any(map(has_trainable_weights, (fn.func, *fn.args, *fn.keywords.values())))
    model = getattr(fn, "__self__", fn)
    if _is_keras(model):
        return bool(model.trainable_weights)
    if not any(hasattr(model, method) for method in ("named_modules", "named_sublayers")):
        return False
    return any(
        getattr(weight, "requires_grad", None) or not getattr(weight, "stop_gradient", True)
        for weight in model.parameters()
    )
