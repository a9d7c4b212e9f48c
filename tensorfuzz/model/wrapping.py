"""A user's function or module as a function of tensors alone, which returns a tuple of them.

Workers run this and repro scripts quote it.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Any


def wrapped(
    fn: Any,
    names: Sequence[str],
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None = None,
    state: Mapping[str, str] | None = None,
    mutates: Sequence[str] = (),
    finals: Sequence[str] = (),
    returns: bool = True,
    opcheck: bool = False,
) -> Callable[..., tuple]:
    """The result takes the tensors `names`. Within `args` and `kwargs`, "<x>" stands for x.

    `state` names the tensor for each parameter and buffer of a PyTorch module. What `fn` returns
    is dropped unless it `returns`, and the final values of `finals` follow it.
    """
    checked: set[str] = set()

    def call(*tensors: Any, **attributes: Any) -> tuple:
        given = {f"<{name}>": x for name, x in zip(names, tensors)}
        for name in mutates:
            given[f"<{name}>"] = _writable(given[f"<{name}>"])
        positional, keywords = _placed(args, given), _placed(kwargs or {}, given) | attributes
        if opcheck:
            _opcheck(fn, tensors, positional, keywords, checked)
        if state:
            import torch

            held = {key: given[f"<{name}>"] for key, name in state.items()}
            result = torch.func.functional_call(fn, held, tuple(positional), keywords)
            given.update({f"<{name}>": held[key] for key, name in state.items()})
        else:
            result = fn(*positional, **keywords)
        if result is None and returns and (mutates or not finals):
            if not mutates:
                raise TypeError("the function returned None")
            buffers = [name for name in mutates if name not in finals] or mutates
            result = [given[f"<{name}>"] for name in buffers]
        return (*_flat(result if returns else None), *(_kept(given[f"<{n}>"]) for n in finals))

    # A function that is pickled for a worker takes its module with it.
    call.__module__ = getattr(fn, "__module__", None) or __name__
    return call


def wrapping_text(options: Mapping[str, Any]) -> str | None:
    """The arguments of `wrapped` as a Python literal, or None if they are not all plain data."""
    text = repr(dict(options)) if options else ""
    try:
        return text if not text or ast.literal_eval(text) == options else None
    except (ValueError, SyntaxError):
        return None


def _placed(value: Any, given: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _placed(item, given) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_placed(item, given) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(_placed(item, given) for item in value)
    return given.get(value, value) if isinstance(value, str) else value


def _flat(result: Any) -> list:
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, (tuple, list)):
        return [tensor for part in result for tensor in _flat(part)]
    return [] if result is None else [result]


def _writable(x: Any) -> Any:
    """PyTorch refuses a write to a leaf that needs a gradient."""
    if not getattr(x, "requires_grad", False):
        return x
    return x.new_empty_strided(x.shape, x.stride()).copy_(x)


def _kept(x: Any) -> Any:
    return x.detach().clone() if hasattr(x, "detach") else x


def _opcheck(op: Any, tensors: Any, args: Any, kwargs: Any, checked: set[str]) -> None:
    """Checks a custom op's schema and fake kernel, once for each layout of its inputs."""
    import torch
    from torch.utils._pytree import tree_map_only

    key = repr([(x.shape, x.stride(), x.dtype) for x in tensors])
    if key not in checked:
        args, kwargs = tree_map_only(torch.Tensor, torch.Tensor.detach, (tuple(args), kwargs))
        torch.library.opcheck(op, args, kwargs, test_utils=("test_schema", "test_faketensor"))
        checked.add(key)
