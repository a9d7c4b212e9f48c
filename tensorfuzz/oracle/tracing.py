"""An array that records what NumPy does with it, so that a reference can be differentiated.

Each rule in `oracle.rules` is written in NumPy too. A backward pass is therefore rounded like any
other code, and can be differentiated again.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from tensorfuzz.ops.formulas import RUN
from tensorfuzz.oracle.rounding import Rounding
from tensorfuzz_strategies.numerics import Array

# From a result's gradient, the result, and an operand's position to that operand's gradient.
# For complex numbers it is the adjoint over the reals, which is PyTorch's convention.
Pull: TypeAlias = Callable[[Any, Any, int], Any]
# By NumPy function, ufunc, pair of a ufunc and its method's name, or name of an array's method.
RULES: dict[Any, Callable[..., Any]] = {}


class Untraceable(Exception):
    """The reference did something with a traced array for which there is no rule."""


@dataclass
class Run:
    """One run of a reference, exact if it has no `rounding`, and what it met on its way."""

    rounding: Rounding | None = None
    # The largest relative error that the inputs were given.
    jitter: float = 0.0
    # The reference is one library function of its inputs.
    single: bool = False
    # A slope that is infinite or undefined gives NaN, even where it is multiplied by 0.
    literal: bool = False
    # Points where a derivative has two sides; equal candidates of a maximum or a sort; and equal
    # candidates whose order went into indices, where the trace cannot follow it.
    kinks: bool = False
    ties: bool = False
    open_ties: bool = False
    # It lists a textbook formula, it calls `exp`, and it writes to an array.
    formulas: bool = False
    exponentials: bool = False
    wrote: bool = False
    backward: bool = False

    def uses(self, formula: str) -> bool:
        self.formulas = True
        return self.rounding is not None and self.rounding.uses(formula)

    def computed(self, values: Any) -> Any:
        if self.rounding:
            values = self.rounding.relative(np.asarray(values), self.rounding.arithmetic.addition)
        return traced(values)

    @contextmanager
    def active(self) -> Iterator[Run]:
        token = RUN.set(self)
        try:
            yield self
        finally:
            RUN.reset(token)


current: Callable[[], Run] = RUN.get
_order = itertools.count(0, -1)


class Node:
    """One value of a run. `wants` has a bit for each set of variables that it depends on."""

    __slots__ = ("depth", "operands", "order", "pull", "subtrahend", "value", "wants")

    def __init__(self, value: Array, wants: int = 0) -> None:
        self.value, self.wants, self.order = value, wants, next(_order)
        # The longest chain of inexact steps that leads here.
        self.depth = 0
        self.operands: Sequence[Node | None] = ()
        self.pull: Pull | None = None
        self.subtrahend: Any = None


def plain(value: Any) -> Any:
    """Without the trace, also inside lists and tuples."""
    if (kind := type(value)) is Traced:
        return value.node.value
    return kind(map(plain, value)) if kind is tuple or kind is list else value


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)([mapped(change, one) for one in value])
    return change(value)


def traced(values: Any, wants: int = 0) -> Any:
    return values if isinstance(values, Traced) else Traced(Node(np.asarray(values), wants))


def step(value: Any, operands: Sequence[Any], pull: Pull | None, inexact: bool = False) -> Any:
    """Records that `value` came from `operands`. Integers and booleans leave the trace."""
    node = Node(np.asarray(value))
    if node.value.dtype.kind not in "fc":
        return value
    nodes = [one.node if isinstance(one, Traced) else None for one in operands]
    wants = 0
    for operand in filter(None, nodes):
        node.depth = max(node.depth, operand.depth + inexact)
        wants |= operand.wants
    if wants and pull:
        node.wants, node.operands, node.pull = wants, nodes, pull
    return Traced(node)


def pull_back(outputs: Sequence[Any], seeds: Sequence[Any], variables: Sequence[Any]) -> list[Any]:
    """The gradient for each variable of the sum of the outputs, each weighted by its seed.

    Where a gradient goes two ways that meet again, as in exp(x - max(x)), its error may cancel.
    A kernel's own formula need not have that luck. So every other rounded run carries two
    copies of each gradient, rounded apart, and gives each way another blend of them.
    """
    run, wanted = current(), variables[0].node.wants
    run.backward = True
    twins = run.rounding if run.rounding and run.rounding.sample % 2 else None
    totals: dict[Node, list[Any]] = {}
    waiting: list[tuple[int, Node]] = []

    def add(node: Node, copies: list[Any]) -> None:
        copies = [_fitted(traced(gradient), node.value) for gradient in copies]
        if node in totals:
            copies = list(map(np.add, totals[node], copies))
        else:
            heapq.heappush(waiting, (node.order, node))
        totals[node] = copies

    for output, seed in zip(outputs, seeds, strict=True):
        if isinstance(output, Traced) and seed is not None and output.node.wants & wanted:
            add(output.node, [seed, traced(seed) * 1.0] if twins else [seed])
    while waiting:
        node = heapq.heappop(waiting)[1]
        given = totals[node]
        ways = [(k, x) for k, x in enumerate(node.operands) if x and x.wants & wanted]
        for position, operand in ways:
            if twins and position != ways[0][0]:
                share = abs(twins.scattered(()))
                given = [_blended(a, b, share) for a, b in (given, given[::-1])]
            copies = [node.pull(g, Traced(node), position) for g in given if node.pull]
            if copies[0] is not None:
                add(operand, copies)
    return [totals.get(x.node, [np.zeros_like(x.node.value)])[0] for x in variables]


def _blended(one: Any, other: Any, share: Array) -> Any:
    def times(g: Any, factor: Array) -> Any:
        return step(plain(g) * factor, (g,), lambda h, y, k: times(h, factor))

    gap = plain(other) - plain(one)
    blend = plain(one) + share * np.where(np.isfinite(gap), gap, 0)
    return step(blend, (one, other), lambda g, y, k: times(g, share if k else 1 - share))


def _fitted(gradient: Any, like: Array) -> Any:
    """Undoes broadcasting, and the promotion of a real operand to a complex one."""
    if gradient.dtype.kind == "c" and like.dtype.kind != "c":
        gradient = gradient.real
    if gradient.shape == like.shape:
        return gradient
    gradient = np.broadcast_to(gradient, np.broadcast_shapes(gradient.shape, like.shape))
    sides = (1,) * (gradient.ndim - like.ndim) + like.shape
    axes = tuple(axis for axis, side in enumerate(sides) if side != gradient.shape[axis])
    return np.reshape(np.sum(gradient, axes) if axes else gradient, like.shape)


def _pinned(value: Any) -> Any:
    """A rule keeps its operands for the backward pass, and the reference may write to them."""
    if (kind := type(value)) is Traced:
        return Traced(value.node)
    if kind is tuple or kind is list:
        return kind(map(_pinned, value))
    return value.copy() if isinstance(value, np.ndarray) else value


def _apply(key: Any, function: Any, args: tuple, options: dict[str, Any]) -> Any:
    if (rule := RULES.get(key)) is not None:
        return rule(*(args if current().backward else _pinned(args)), **options)
    result = function(*plain(args), **{name: plain(value) for name, value in options.items()})
    parts = result if isinstance(result, tuple | list) else [result]
    if result is None or any(np.asarray(part).dtype.kind in "fc" for part in parts):
        raise Untraceable(getattr(function, "__name__", key))
    return result


class Traced(NDArrayOperatorsMixin):
    """Stands in for a float or complex array. A write gives it a new node and reaches no view."""

    shape, ndim, size, dtype = (
        property(attrgetter(f"node.value.{name}")) for name in ("shape", "ndim", "size", "dtype")
    )

    def __init__(self, node: Node) -> None:
        self.node = node

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **options: Any) -> Any:
        (target,) = args[:1] if method == "at" else options.pop("out", (None,))
        key = ufunc if method == "__call__" else (ufunc, method)
        result = _apply(key, getattr(ufunc, method), args, options)
        return result if target is None else self._write(target, result)

    def __array_function__(self, function: Any, types: Any, args: tuple, options: Any) -> Any:
        return _apply(function, function, args, options)

    def __setitem__(self, index: Any, values: Any) -> None:
        self._write(self, _apply("__setitem__", None, (self, index, values), {}))

    @staticmethod
    def _write(target: Any, result: Any) -> Any:
        current().wrote = True
        if isinstance(target, Traced):
            target.node = traced(result).node
            return target
        return result

    def __getitem__(self, index: Any) -> Any:
        return _apply("__getitem__", None, (self, index), {})

    def __getattr__(self, name: str) -> Any:
        if name in ("T", "mT", "real", "imag"):
            return RULES[name](Traced(self.node))
        if name.startswith("_") or not (name in RULES or hasattr(np.ndarray, name)):
            raise AttributeError(name)
        function = RULES.get(name) or getattr(np, name)
        return lambda *args, **options: function(Traced(self.node), *args, **options)

    def __len__(self) -> int:
        return len(self.node.value)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.node.value)

    def __int__(self) -> int:
        return int(self.node.value)

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise Untraceable("a conversion to a plain array or number")

    __float__ = __complex__ = __array__
