"""One call of one op, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from tensorfuzz_strategies.layouts import CONTIGUOUS
from tensorfuzz_strategies.numerics import Array, Shape, dtype_name

FUNCTION = "function"
# An "operator" with a Python scalar on its left is the reflected operator.
FORMS = (FUNCTION, "method", "operator", "module", "inplace", "out")
USUAL_DERIVATIVES = ("reverse", "forward", "second")
# "second" is reverse over reverse. Both give the same numbers, but from different formulas.
SECOND_ORDER = ("second", "reverse_over_forward")
DERIVATIVES = (*USUAL_DERIVATIVES, "reverse_over_forward")
# Inputs with these names steer an op. They have no say in its dtype, and no derivative.
AUXILIARY = ("condition", "mask", "indices")


@dataclass(frozen=True, eq=False)
class Tensor:
    values: Array
    layout: str = CONTIGUOUS

    @property
    def dtype(self) -> str:
        return dtype_name(self.values.dtype)

    @property
    def shape(self) -> Shape:
        return self.values.shape


def leaves(args: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The arguments of one type by path: "x", or "xs[0]" for those in a list."""
    found = {}
    for name, value in args.items():
        if isinstance(value, kind):
            found[name] = value
        elif isinstance(value, list):
            found |= {f"{name}[{i}]": v for i, v in enumerate(value) if isinstance(v, kind)}
    return found


def substitute(args: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """`args` with new values at some paths."""
    result = dict(args)
    for path, value in values.items():
        if path[-1] == "]":
            name, _, index = path[:-1].partition("[")
            result[name] = list(result[name])
            result[name][int(index)] = value
        else:
            result[path] = value
    return result


@dataclass(frozen=True, eq=False)
class Case:
    op: str
    # Tensors, lists of tensors, and attributes: None, numbers, strings and tuples of those.
    args: dict[str, Any]
    form: str = FUNCTION
    derivative: str | None = None
    wrt: tuple[str, ...] = ()
    # One for each output, None where an output has no derivative.
    upstream: tuple[Tensor | None, ...] = ()
    # One for each of `wrt`, in forward mode and for second derivatives.
    tangents: dict[str, Tensor] = field(default_factory=dict)
    # The buffer of the "out" form.
    out: Tensor | None = None
    # Inputs that a graph holds as constants, so that it may fold them.
    constants: tuple[str, ...] = ()
    # Inputs whose first dim a graph leaves free. It is built with twice their batch size.
    free: tuple[str, ...] = ()
    # Keyword arguments for the mode's compiler or converter.
    options: dict[str, Any] = field(default_factory=dict)
    # Why the call must be refused, if it must.
    invalid: str | None = None
    device: str = "cpu"

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        return leaves(self.args, Tensor)

    @cached_property
    def dtype(self) -> str:
        """The dtype that the case is about: that of its first input that is no mask or index."""
        dtypes = [tensor.dtype for tensor in self.tensors.values()]
        floats = [dtype for dtype in dtypes if "float" in dtype or "complex" in dtype]
        data = [t.dtype for name, t in self.tensors.items() if name not in AUXILIARY]
        return (floats or data or dtypes or [str(self.args.get("dtype") or "float32")])[0]

    @property
    def elements(self) -> int:
        return max((tensor.values.size for tensor in self.tensors.values()), default=0)

    def with_tensors(self, tensors: Mapping[str, Tensor]) -> Case:
        return replace(self, args=substitute(self.args, tensors))

    def with_args(self, args: dict[str, Any]) -> Case:
        """For arguments that may lack some of the tensors."""
        present = leaves(args, Tensor)
        kept: dict[str, Any] = {
            name: tuple(path for path in getattr(self, name) if path in present)
            for name in ("wrt", "constants", "free")
        }
        return replace(self, args=args, **kept)

    def arrays(self, convert: Callable[[Array], Any] = lambda values: values) -> dict[str, Any]:
        """The arguments, with a NumPy array for each tensor."""
        return substitute(self.args, {p: convert(t.values) for p, t in self.tensors.items()})

    @cached_property
    def view(self) -> Any:
        """What a spec's or a binding's predicate sees: the arguments, `form` and `derivative`."""
        return SimpleNamespace(**{"form": self.form, "derivative": self.derivative} | self.arrays())
