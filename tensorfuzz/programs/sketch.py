"""Writing a fragment of a model as one would in a framework, and mutating it on the way.

A rewrite is most often wrong on a graph that nearly matches its pattern.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partialmethod
from typing import Any

from hypothesis import strategies as st

from tensorfuzz.ops.spec import Slot
from tensorfuzz.programs import views
from tensorfuzz.programs.builder import Builder
from tensorfuzz.programs.dialect import Invalid, demand
from tensorfuzz.programs.memory import Variable
from tensorfuzz.programs.operands import plain_scalar
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import FLOATING, Shape

Fragment = Callable[["Sketch"], Any]
FRAGMENTS: dict[str, Fragment] = {}
# Ops that take the same arguments.
_SIBLINGS = [
    names.split()
    for names in (
        "add subtract multiply divide maximum",
        "relu sigmoid tanh silu exp abs negative square erf",
        "sqrt rsqrt",
        "softmax log_softmax",
        "concat stack",
    )
]


def fragment(function: Fragment) -> Fragment:
    FRAGMENTS[function.__name__] = function
    return function


class Term:
    """A tensor of a sketch. Any op of the catalogue is a method, as in `x.softmax(-1)`."""

    def __init__(self, sketch: Sketch, name: str) -> None:
        self._sketch, self.name = sketch, name

    @property
    def variable(self) -> Variable:
        return self._sketch.builder.walk.variables[self.name]

    @property
    def shape(self) -> Shape:
        return self.variable.shape

    def __getattr__(self, op: str) -> Callable[..., Any]:
        return lambda *given, **named: self._sketch.call(op, self, *given, **named)

    def __getitem__(self, index: Any) -> Any:
        return self.getitem(_key(index))

    def assign(self, index: Any, values: Any) -> Any:
        return self._sketch.call("setitem", self, _key(index), values, in_place=True)

    def update(self, op: str, *given: Any, **named: Any) -> Any:
        """The op in place, where that is possible."""
        return self._sketch.call(op, self, *given, in_place=True, **named)

    def _operator(self, op: str, other: Any, is_reflected: bool = False) -> Any:
        return self._sketch.call(op, *((other, self) if is_reflected else (self, other)))

    def __add__(self, other: Any) -> Any:
        return self._operator("add", other)

    def __sub__(self, other: Any) -> Any:
        return self._operator("subtract", other)

    def __mul__(self, other: Any) -> Any:
        return self._operator("multiply", other)

    def __truediv__(self, other: Any) -> Any:
        return self._operator("divide", other)

    def __matmul__(self, other: Any) -> Any:
        return self._operator("matmul", other)

    __radd__ = partialmethod(_operator, "add", is_reflected=True)
    __rsub__ = partialmethod(_operator, "subtract", is_reflected=True)
    __rmul__ = partialmethod(_operator, "multiply", is_reflected=True)


def _key(index: Any) -> tuple[Any, ...]:
    parts = index if isinstance(index, tuple) else (index,)
    spans = ((k.start, k.stop, k.step) if isinstance(k, slice) else k for k in parts)
    return tuple("..." if part is ... else part for part in spans)


class Sketch:
    """What a fragment is written with. The calls whose numbers are in `mutated` are changed."""

    def __init__(
        self, builder: Builder, dtype: str, start: str | None, mutated: Collection[int]
    ) -> None:
        """`start` names a tensor that the fragment may take as its first."""
        self.builder, self.dtype, self.pick = builder, dtype, builder.pick
        self._start, self._mutated, self._calls = start, mutated, 0
        # Where all dims are equal, a wrong permutation or axis still gives a valid program.
        self._side = builder.pick(4, 2, 3, 4, 8, 0, 0, 0, 0)

    def side(self) -> int:
        return self._side or self.pick(2, 3, 4, 8, 1, 5, 16, 6)

    def sides(self, count: int) -> Shape:
        return tuple(self.side() for _ in range(count))

    def input(self, *shape: int, dtype: str | None = None, domain: Domain = ANY) -> Any:
        return Term(self, self.builder.input(Slot(shape, dtype or self.dtype, domain)).name)

    def first(self, *ranks: int) -> Any:
        """The fragment's main operand, with one of these ranks."""
        start, self._start = self.builder.walk.variables.get(self._start or ""), None
        if start and start.dtype == self.dtype and len(start.shape) in ranks:
            return Term(self, start.name)
        shape = self.sides(self.pick(*ranks))
        return self.input(self.pick(shape[0], 1), *shape[1:])

    def weight(self, *shape: int, domain: Domain = ANY) -> Any:
        term = self.input(*shape, domain=domain)
        self.builder.weights.append(term.name)
        return term

    def scale(self, *shape: int) -> Any:
        """A weight that is broadcast. Now and then it has another shape that broadcasts too."""
        if self._mutated and self.builder.one_in(2):
            wider = tuple(self.pick(side, 3) if side == 1 else side for side in shape)
            shape = self.pick(
                (), (1,), wider, wider, (*shape, 1), (1, *shape), (self.side(), *shape)
            )
        return self.weight(*shape)

    def call(self, op: str, *given: Any, in_place: bool = False, **named: Any) -> Any:
        builder, number = self.builder, self._calls
        self._calls += 1
        args = builder.arguments(op, given, named)
        operand = next((value for value in args.values() if isinstance(value, Term)), None)
        if number in self._mutated and operand is not None:
            with builder.attempt():
                return self._terms(self._mutant(op, self._variables(args), operand.variable))
        try:
            return self._terms(
                (builder.write if in_place else builder.call)(op, **self._variables(args))
            )
        except Invalid:
            # A run that is narrowed to a few ops gets the fragment without its other activations.
            is_optional = builder.dialect.generator(op).spec.elementwise or op == "astype"
            if builder.repertoire.allows(op) or not is_optional or operand is None:
                raise
            return operand

    def _mutant(self, op: str, args: dict[str, Any], x: Variable) -> Any:
        builder, changes = self.builder, list(self._changes(op, args, x))
        way = self.pick(*["change"] * 4 * bool(changes), "skip", "expose", "identity", "cast")
        if way == "skip":
            demand(builder.dialect.generator(op).spec.elementwise or "axes" in args, "it is needed")
            return x
        if way == "change":
            op, changed = self.pick(*changes)
            args = builder.arguments(op, (), args | changed)
        result = builder.add(op, args)
        if isinstance(result, Variable) and way == "expose":
            builder.exposed.append(result.name)
        if isinstance(result, Variable) and way == "identity":
            result = views.identity(builder, result)
        if isinstance(result, Variable) and way == "cast":
            narrow = builder.call("astype", result, self.pick(*FLOATING))
            result = builder.call("astype", narrow, result.dtype)
        return result

    def _changes(self, op: str, args: dict[str, Any], x: Variable) -> list[tuple[str, dict]]:
        """Other ops, each with arguments to change."""
        builder, rank = self.builder, len(x.shape)
        found: list[tuple[str, dict]] = [(self.pick(*ops), {}) for ops in _SIBLINGS if op in ops]
        if "y" in args:
            found.append((op, {"x": args["y"], "y": args["x"]}))
        for name, value in args.items():
            if name.startswith("axis") and isinstance(value, int) and rank:
                found += [(op, {name: self.pick(*range(-rank, rank))})] * 2
            elif name == "axes":
                found += [(op, {name: tuple(builder.draw(st.permutations(range(rank))))})] * 4
            elif isinstance(value, bool):
                found.append((op, {name: not value}))
            elif isinstance(value, float) and name != "eps":
                found.append((op, {name: plain_scalar(builder, "float32")}))
        return found

    def _variables(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._variables(one) for name, one in value.items()}
        if isinstance(value, list):
            return list(map(self._variables, value))
        return value.variable if isinstance(value, Term) else value

    def _terms(self, results: Any) -> Any:
        if isinstance(results, tuple):
            return [Term(self, result.name) for result in results]
        return Term(self, results.name)
