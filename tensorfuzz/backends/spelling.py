"""How a person writes a framework's tensors, derivatives and graphs, for short repro scripts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tensorfuzz.model.case import Tensor


class Unspelled(Exception):
    """The case has no plain spelling, so it gets the general script."""


@dataclass(frozen=True, kw_only=True)
class Differentiation:
    """A derivative to be written. Its parts are source text."""

    kind: str
    # The statements that make the call, and then its outputs that have a derivative.
    statements: Sequence[str]
    outputs: Sequence[str]
    # The names of the inputs that it is taken for, and of the vectors that it is multiplied with.
    leaves: Sequence[str]
    upstream: Sequence[str]
    tangents: Sequence[str]
    is_complex: bool
    is_elementwise: bool
    # The framework may give None for a derivative, and the script must get past that.
    may_be_none: bool

    def names(self, prefix: str) -> list[str]:
        """A name for each leaf's derivative, such as `dx`."""
        return [prefix + leaf for leaf in self.leaves]


class Differentiated(NamedTuple):
    lines: list[str]
    # Source for each leaf's derivative, or in forward mode for each output's.
    derivatives: Sequence[str]
    # Source for each of the outputs, if `lines` leave them under other names than they had.
    outputs: Sequence[str] | None = None


@dataclass(frozen=True)
class Graph:
    """The function `f`, to be compiled or exported."""

    # Its arguments by name. Variables with those names hold them.
    inputs: Mapping[str, Tensor]
    free: Sequence[str]
    options: Mapping[str, Any]
    # A call may write to its inputs, so a call that only builds the graph would change them.
    writes: bool
    differentiated: bool
    # It has a statement like `x[i] = v`.
    assigns: bool

    @property
    def arguments(self) -> str:
        return ", ".join(self.inputs)

    def shape(self, name: str, free: int | None) -> list[int | None]:
        """An input's shape, with `free` for a batch size that the graph leaves open."""
        shape = self.inputs[name].shape
        return [free, *shape[1:]] if name in self.free else list(shape)

    def require(self, *, options: Iterable[str] = (), free: bool = False) -> None:
        """Raises Unspelled unless the graph has only these options, and `free` allows its dims."""
        if self.options.keys() - set(options) or (self.free and not free):
            raise Unspelled


class Staged(NamedTuple):
    # Source for the function that runs the graph, and the statements that must come first.
    function: str
    lines: Sequence[str] = ()
    # It returns a sequence, even where `f` returns one tensor.
    gives_sequence: bool = False


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """Strings with braces are templates of source text."""

    # The name under which a script has the dtypes, `ones` and `zeros`.
    namespace: str
    # The function that makes a tensor of nested lists or a NumPy array. It takes `dtype`.
    constructor: str
    # The dtypes that it gives to Python's numbers by itself.
    inferred: tuple[str, ...] = ()
    # The dtypes that have another name in the namespace.
    dtype_names: Mapping[str, str] = field(default_factory=dict)
    # The constructor takes Python integers beyond int64. If not, they come in a NumPy array.
    takes_uint64: bool = True
    reshape: str = "{tensor}.reshape({shape})"
    # For a backend with strides. Without `expand`, an expanded input is written out in full.
    permute: str = "{tensor}.transpose({axes})"
    expand: str | None = None
    # A tensor as something with NumPy's `ravel`, `item` and `tolist`, and the same for a dtype
    # that NumPy lacks.
    readable: str = "{}"
    readable_foreign: str | None = None
    # A value that is equal for two tensors if they share a storage.
    address: str | None = None
    # Statements that come before the first tensor, and imports that the runtime does not make.
    setup: tuple[str, ...] = ()
    imports: Mapping[str, str] = field(default_factory=dict)
    # The statements that define an input for reverse mode.
    leaf: str = "{name} = {tensor}"
    # Both raise Unspelled for what they cannot write.
    differentiate: Callable[[Differentiation], Differentiated] | None = None
    modes: Mapping[str, Callable[[Graph], Staged]] = field(default_factory=dict)
    # The modes whose graphs hold as a constant a tensor that `f` makes, or one that it closes over.
    inner_constants: tuple[str, ...] = ()
    outer_constants: tuple[str, ...] = ()

    def dtype(self, name: str) -> str:
        return f"{self.namespace}.{self.dtype_names.get(name, name)}"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {part}" if part else "" for line in lines for part in line.split("\n")]


def one_or_list(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"


def as_tuple(items: Iterable[str]) -> str:
    items = list(items)
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def unpacked(names: Sequence[str]) -> str:
    """The left side of an assignment that takes a sequence apart."""
    return as_tuple(names) if len(names) == 1 else ", ".join(names)


def function_of_leaves(asked: Differentiation) -> tuple[list[str], str]:
    """Statements that define the call as a function of the leaves, and source for that function."""
    leaves, returned = ", ".join(asked.leaves), one_or_list(asked.outputs)
    if len(asked.statements) == 1 and asked.statements[0].startswith(f"{returned} = "):
        return [], f"lambda {leaves}: {asked.statements[0].partition(' = ')[2]}"
    body = indented([*asked.statements, f"return {returned}"])
    return ["\n".join([f"def call({leaves}):", *body])], "call"
