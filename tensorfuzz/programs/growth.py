"""Growing a program, one move at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorfuzz.model.case import Tensor
from tensorfuzz.ops.spec import Slot
from tensorfuzz.programs import fragments, views, writes  # noqa: F401
from tensorfuzz.programs.builder import Builder
from tensorfuzz.programs.dialect import demand
from tensorfuzz.programs.kinds import VIEWS
from tensorfuzz.programs.memory import Variable
from tensorfuzz.programs.operands import apply
from tensorfuzz.programs.sketch import FRAGMENTS, Sketch
from tensorfuzz_strategies.layouts import View
from tensorfuzz_strategies.numerics import FLOATING, Shape
from tensorfuzz_strategies.shapes import fit

MOST_STATEMENTS = 12
_LONG = (32769, 10000, 16385, 50001, 65537)
_TRIES = 4


def first_shape(builder: Builder) -> Shape:
    rank = builder.pick(2, 2, 2, 2, 1, 1, 3, 3, 4, builder.pick(5, 6, 8, 0))
    kind = builder.pick("small", "small", "small", "equal", "equal", "wide", "wide")
    if rank > 4:
        return tuple(builder.pick(2, 1, 2, 3) for _ in range(rank))
    if rank and builder.one_in(30):
        builder.most_elements = 2**18
        shape = [builder.pick(3, 2, 1), 1, 1][: rank - 1]
        shape.insert(builder.pick(0, len(shape)), builder.pick(*_LONG))
        return tuple(shape)
    if kind == "equal":
        return fit((builder.pick(4, 2, 3, 8, 16, 64),) * rank, 4096)
    sides = (4, 2, 3, 1, 5, 6, 8) if kind == "small" else (2, 16, 17, 3, 32, 64, 9, 67)
    return fit([builder.pick(*sides) for _ in range(rank)], 4096)


def _matrix(builder: Builder) -> Shape:
    """Loops are unrolled, vectorised or tiled by their length, and each kind has its own order."""
    rows = builder.pick(4, 64, 8, 3, 17, 32)
    return (rows, builder.pick(rows, rows, 2, 16))[: builder.pick(2, 2, 2, 1)]


def start(builder: Builder, dtype: str, theme: str, may_share: bool) -> None:
    """Adds a first input: plain, strided, or one of two that lie in one storage."""
    slot = Slot(_matrix(builder) if theme == "hazards" else first_shape(builder), dtype)
    takes_views = builder.dialect.passes_memory and builder.dialect.backend.strided and slot.shape
    if takes_views and may_share and builder.one_in(10):
        length, axes = slot.shape[0], tuple(range(len(slot.shape)))
        shift = builder.pick(1, 0, length)
        storage = builder.fill(Slot((length + shift, *slot.shape[1:]), dtype)).values
        for first in (0, shift):
            spans = ((first, first + length, 1), *((0, side, 1) for side in slot.shape[1:]))
            builder.input(slot, Tensor.viewing(View(storage, axes, spans, slot.shape)))
    elif takes_views and builder.one_in(8):
        layout = builder.pick("transposed", "sliced", "offset", "channels_last")
        builder.input(slot, Tensor(builder.fill(slot).values, layout))
    else:
        builder.input(slot)


def _any_op(builder: Builder, x: Variable) -> Any:
    ops = builder.repertoire.ops_for(x.dtype)
    demand(ops, "no op takes this dtype")
    op = builder.pick(*ops)
    result = apply(builder, op, x)
    if not builder.walk.steps[-1].operands and isinstance(result, Variable):
        # A constant by itself would be a single op.
        return _joined(builder, result)
    return result


def _same_op(builder: Builder, x: Variable) -> Any:
    """An op that is there already, once more: compilers merge such pairs."""
    demand(builder.statements, "there is none")
    return apply(builder, builder.pick(*reversed(builder.statements[-3:])).op, x)


def _joined(builder: Builder, x: Variable) -> Any:
    """A second use of an earlier tensor, so that the graph is no mere chain."""
    joining = ("add", "multiply", "subtract", "maximum", "minimum", "concat", "stack")
    ops = tuple(filter(builder.repertoire.allows, joining))
    demand(ops, "no op joins two tensors")
    op, other = builder.pick(*ops), writes.partner(builder, x, x.shape)
    pair = [builder.walk.variables[x.name], other][:: builder.pick(1, -1)]
    if op in ("concat", "stack"):
        return builder.call(op, pair, views.any_axis(builder, other))
    return builder.call(op, *pair)


def _cast(builder: Builder, x: Variable) -> Any:
    return builder.call("astype", x, builder.pick(*builder.dtypes))


def splice(builder: Builder, x: Variable | None, dtype: str) -> None:
    """Adds a fragment of a model, which starts from `x` if that suits it."""
    demand(dtype in FLOATING, "models are made of floats")
    worn = builder.repertoire.experience.worn
    name = min((builder.pick(*FRAGMENTS) for _ in range(3)), key=worn.__getitem__)
    mutated = {builder.pick(*range(8)) for _ in range(builder.pick(0, 1, 1, 2, 3))}
    before = len(builder.statements)
    FRAGMENTS[name](Sketch(builder, dtype, x.name if x else None, mutated))
    added = {statement.op for statement in builder.statements[before:]}
    demand(len(added - VIEWS) >= min(len(builder.repertoire.named), 2), "little of it is left")
    builder.fragments.append(name)


def _fragment(builder: Builder, x: Variable) -> None:
    demand(len(builder.statements) <= MOST_STATEMENTS // 2, "there is no room")
    splice(builder, x, x.dtype)


Move = Callable[[Builder, Variable], Any]
# The moves of each theme, with their weights.
THEMES: dict[str, dict[Move, int]] = {
    "hazards": {writes.hazard: 8, writes.write: 2, views.identity: 2, views.view: 1},
    "memory": {writes.write: 7, views.view: 4, views.identity: 3, _any_op: 3, _joined: 2},
    "catalogue": {
        _any_op: 14,
        _same_op: 2,
        _joined: 3,
        views.view: 5,
        views.identity: 2,
        writes.write: 2,
        _cast: 1,
        _fragment: 1,
    },
    "model": {_any_op: 3, views.view: 2, views.identity: 1, writes.write: 1, _fragment: 1},
}


def _operand(builder: Builder, move: Move) -> Variable:
    """Mostly the latest result. A write often goes to what was just read, which is a hazard."""
    steps, variables = builder.walk.steps, builder.variables
    if move is writes.hazard and not builder.one_in(4):
        return variables[0]
    read = [x for step in steps[-2:] for x in list(step.operands.values())[step.writes :]]
    if read and move is writes.write and builder.one_in(3):
        operand = builder.pick(*reversed(read))
        return builder.pick(operand.storage.variables[0], operand)
    if steps and not builder.one_in(2 if move is writes.write else 4):
        return builder.pick(*steps[-1].results)
    usable = [x for x in variables if builder.slots.get(x.name, Slot((), "")).values is None]
    return builder.pick(*usable or variables)


def grow(builder: Builder, theme: str, count: int) -> None:
    """Makes so many moves, unless the program gets too long or few moves are valid."""
    moves = [move for move, weight in THEMES[theme].items() for _ in range(weight)]
    for _ in range(_TRIES * count):
        if not count or len(builder.statements) >= MOST_STATEMENTS - 1:
            return
        with builder.attempt():
            move = builder.pick(*moves)
            move(builder, _operand(builder, move))
            count -= 1
