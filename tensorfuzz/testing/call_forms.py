"""How a function is called: where its tensors go among its arguments, and what they are named."""

from __future__ import annotations

import inspect
import keyword
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tensorfuzz.model.case import UPSTREAM
from tensorfuzz.model.errors import UsageError
from tensorfuzz_strategies.spelling import unknown_name

# By the package that defines a tensor's class.
_BACKENDS = {
    **{name: name for name in ("torch", "jax", "tensorflow", "paddle")},
    "jaxlib": "jax",
    "numpy": "numpy",
}


def backend_of(value: Any) -> str | None:
    """The backend whose tensor this is. None for anything else, a NumPy scalar included."""
    if not (hasattr(value, "shape") and hasattr(value, "dtype")) or isinstance(value, type):
        return None
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    backend = next(filter(None, map(_BACKENDS.get, packages)), None)
    return None if isinstance(value, np.generic) else backend


def positional_names(function: Any) -> list[str]:
    """As many as the function declares."""
    schema = getattr(getattr(function, "_opoverload", function), "_schema", None)
    if schema is not None:
        return [argument.name for argument in schema.arguments if not argument.kwarg_only]
    if isinstance(function, np.ufunc):
        return []
    try:
        found = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def default_names(count: int) -> list[str]:
    return list("xyz"[:count]) if count <= 3 else [f"x{index}" for index in range(count)]


class CallForm:
    """`args` and `kwargs` are the example's, with "<name>" in place of each of its `tensors`.

    An argument is named by the first of the `declared` lists of names that is long enough.
    """

    def __init__(
        self,
        declared: Sequence[Sequence[str]],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        is_tensor: Callable[[Any], Any] = backend_of,
    ) -> None:
        self.tensors: dict[str, Any] = {}
        # What `inputs=` and `mutates=` may call the tensors: also by either function's name for
        # an argument, or by its position.
        self._keys: defaultdict[str | int, list[str]] = defaultdict(list)
        # The arguments that hold no tensor, by name.
        self.others: dict[str, Any] = {}
        self._is_tensor = is_tensor
        declared = [*declared, default_names(len(args))]
        self.args = []
        for position, value in enumerate(args):
            names = [names[position] for names in declared if position < len(names)]
            self.args.append(self._argument(value, names[0], [*names[1:-1], position]))
        self.kwargs = {name: self._argument(value, name, []) for name, value in kwargs.items()}

    def _argument(self, value: Any, name: str, aliases: list[Any]) -> Any:
        before = len(self.tensors)
        template = self._template(value, name)
        if not (inside := list(self.tensors)[before:]):
            self.others[name] = value
        for key in (name, *aliases) if inside else ():
            self._keys.setdefault(key, inside)
        return template

    def _template(self, value: Any, name: str) -> Any:
        if self._is_tensor(value):
            return f"<{self.add(name, value)}>"
        if isinstance(value, dict):
            return {key: self._template(item, f"{name}_{key}") for key, item in value.items()}
        if type(value) in (list, tuple) or hasattr(value, "_make"):
            items = [self._template(item, f"{name}_{i}") for i, item in enumerate(value)]
            return getattr(value, "_make", type(value))(items)
        return value

    def add(self, key: str, tensor: Any) -> str:
        """Adds a tensor, and gives its name, which is an identifier that no other has."""
        name = re.sub(r"\W+", "_", key)
        name = name if name.isidentifier() else f"layer{name}"
        while name in self.tensors or keyword.iskeyword(name):
            name += "_"
        self.tensors[name], self._keys[name] = tensor, [name]
        self._keys.setdefault(key, [name])
        return name

    def named(self, key: str | int) -> list[str]:
        if key not in self._keys:
            raise UsageError(unknown_name("input", str(key), map(str, self._keys)))
        return self._keys[key]

    def mutated(self, mutates: Any) -> tuple[str, ...]:
        """The names that a `mutates=` option stands for."""
        keys: Iterable[Any] = [mutates] if isinstance(mutates, str | int) else mutates or ()
        groups = ([key] if key == UPSTREAM else self.named(key) for key in keys)
        return tuple(dict.fromkeys(name for group in groups for name in group))
