"""The ways to call a program. All programs of one graph share a style."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tensorfuzz.model.case import Case, Derivative, Ref, Tensor, substitute
from tensorfuzz.ops.spec import Slot
from tensorfuzz.programs.builder import Builder
from tensorfuzz.programs.dialect import Dialect
from tensorfuzz_strategies.numerics import FLOATING, HALF

_LARGEST_CONSTANT = 2048
_LONG_BATCHES = (32769, 10000, 16385, 65537)


@dataclass(frozen=True, kw_only=True)
class Style:
    themes: tuple[str, ...] = (*["memory", "hazards", "catalogue"] * 2, "hazards", "model")
    derivative: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    # The weights are constants of the graph.
    frozen: bool = False
    free: bool = False
    # The function is called twice before, with other shapes, strides and Python scalars.
    repeated: bool = False
    mapped: bool = False
    autocast: str | None = None

    @property
    def share_of_graph(self) -> float:
        """Programs that are dear to build, or differ little, get fewer places."""
        return (
            0.5
            if self.repeated or self.mapped or self.autocast or self.options.get("dynamic")
            else 1
        )

    @property
    def is_pure(self) -> bool:
        """True if the program must leave its inputs as they are."""
        return bool(self.derivative or self.mapped or self.autocast)


def styles(dialect: Dialect) -> list[Style]:
    """The styles that a target offers besides the plain one, with repeats for the likelier ones."""
    backend, mode = dialect.backend, dialect.mode
    traits, mixed = mode.programs, ("catalogue", "catalogue", "model", "memory")
    found = [Style(themes=("model",))] * 2 + [Style(themes=("catalogue", "memory"))] * 2
    for kind in dict.fromkeys((*mode.derivatives, *traits.nested)):
        found += [Style(themes=mixed, derivative=kind)] * (3 if kind == "reverse" else 1)
    if mode.function is not None:
        options = {traits.freezing: True} if traits.freezing else {}
        found += [Style(themes=("model",), frozen=True, options=options)] * 2
    others = (some for some in traits.options if traits.freezing not in some)
    found += [Style(options=dict(some)) for some in others if some != traits.recompiles]
    found += [Style(options={k: value}) for k, values in mode.choices.items() for value in values]
    found += [Style(themes=mixed, free=True)] * (2 * mode.dynamic * (traits.recompiles is None))
    if traits.recompiles is not None:
        found += [Style(themes=mixed, repeated=True, options=dict(traits.recompiles))] * 2
    if backend.vmap and not mode.exports:
        found += [Style(themes=mixed, mapped=True)] * (1 if backend.memory.writable else 3)
    if backend.no_autocast and not mode.exports and "reverse" in mode.derivatives:
        found += [Style(themes=("model", "catalogue"), derivative="reverse", autocast=HALF[0])]
    return found


def in_turn(dialect: Dialect, seed: int) -> list[Style]:
    """Each style comes once before any comes again, but every third is the plain one."""
    first: list[Style] = []
    repeats: list[Style] = []
    others = styles(dialect)
    for style in random.Random(seed).sample(others, len(others)):
        (repeats if style in first else first).append(style)
    others = first + repeats
    return [one for k in range(0, len(others), 2) for one in (Style(), *others[k : k + 2])]


def candidates(builder: Builder, case: Case, style: Style) -> Iterator[Case]:
    """The program in this style, in several ways. The first that is valid is taken."""
    dressers: list[tuple[object, Callable[[Builder, Case], Iterator[Case]]]] = [
        (style.repeated, _repeated),
        (style.mapped, _mapped),
        (style.free, _with_free_batch),
    ]
    case = case.with_staging(options=style.options | case.options)
    if style.autocast:
        case = case.with_calling(autocast=style.autocast, opts_out=builder.one_in(2))
    dress = next((dress for is_wanted, dress in dressers if is_wanted), None)
    if dress is not None:
        yield from dress(builder, case)
        return
    case = case.with_staging(constants=_constants(builder, case, style))
    floats = [name for name, tensor in case.tensors.items() if tensor.dtype in FLOATING]
    floats = [name for name in floats if name not in case.constants]
    if style.derivative is None:
        yield case
    elif floats:
        for wrt in (floats, [builder.pick(*floats)])[builder.one_in(4) :]:
            yield replace(case, derivative=Derivative(style.derivative, tuple(wrt)))


def _constants(builder: Builder, case: Case, style: Style) -> tuple[str, ...]:
    storages = {name: builder.walk.variables[name].storage for name in case.tensors}
    able = [
        name
        for name, tensor in case.tensors.items()
        if tensor.view is None and tensor.values.size <= _LARGEST_CONSTANT
        if not storages[name].is_written and name not in case.program.outputs
    ]
    if builder.dialect.mode.function is None:
        return ()
    if style.frozen:
        return tuple(name for name in able if name in builder.weights)
    # The first input stays, so that not all of the program is folded away.
    able = [name for name in able if name != next(iter(case.tensors))]
    return tuple(name for name in able if builder.one_in(2)) if builder.one_in(3) else ()


def _with_free_batch(builder: Builder, case: Case) -> Iterator[Case]:
    first = next(iter(case.tensors.values()), None)
    data = {name: t for name, t in case.tensors.items() if name not in builder.weights}
    alike = [name for name, t in data.items() if first and t.shape[:1] == first.shape[:1]]
    yield case.with_staging(free=tuple(alike))
    yield case.with_staging(free=tuple(alike[:1]))
    yield case


def _mapped(builder: Builder, case: Case) -> Iterator[Case]:
    names = list(case.tensors)
    mapped = [name for name in names if name not in builder.weights and not builder.one_in(3)]
    is_small = max(x.places.size for x in builder.variables) <= 16
    for length in [builder.pick(*_LONG_BATCHES)] * (is_small and builder.one_in(2)) + [0]:
        length = length or builder.pick(3, 2, 1, 4, 8)
        likes, batches = builder.rng.integers(4, size=length), {}
        for name in mapped or names[:1]:
            rows = [
                case.tensors[name].values,
                *(builder.fill(builder.slots[name]).values for _ in "abc"),
            ]
            batches[name] = Tensor(np.stack(rows)[likes])
        shared = tuple(name for name in names if name not in batches)
        yield case.with_tensors(batches).with_calling(mapped=True, shared=shared)


def _repeated(builder: Builder, case: Case) -> Iterator[Case]:
    """A compiler first builds for what it sees, then for what has changed, and then reuses that."""
    sides = sorted({side for tensor in case.tensors.values() for side in tensor.shape if side > 1})
    changed = builder.pick(0, *sides, *sides)
    layouts = [builder.pick("contiguous", "contiguous", "transposed", "sliced") for _ in "ab"]
    for dressed in (_with_scalar(builder, case), case):
        for side in dict.fromkeys((changed, 0)):
            earlier = tuple(
                _other_inputs(builder, dressed, turn, side, layouts[turn]) for turn in (0, 1)
            )
            yield dressed.with_calling(earlier=earlier)


def _other_inputs(
    builder: Builder, case: Case, turn: int, changed: int, layout: str
) -> dict[str, Tensor]:
    inputs = {}
    for name, tensor in case.tensors.items():
        if name in case.program.calling.scalars:
            inputs[name] = Tensor(np.asarray(tensor.values / (4, 2)[turn]))
        else:
            shape = [side + (2, 1)[turn] * (side == changed) for side in tensor.shape]
            inputs[name] = Tensor(np.resize(tensor.values, shape), layout)
    return inputs


def _with_scalar(builder: Builder, case: Case) -> Case:
    """The program with a Python scalar as an input, in place of literal operands and axes."""
    statements, name = [], "s0"
    for statement in case.program.statements:
        step = next(step for step in builder.walk.steps if step.statement.args == statement.args)
        rank = len(next(iter(step.operands.values())).shape) if step.operands else 0
        refs = {}
        is_float = step.expectation.case.dtype in FLOATING
        if step.expectation.spec.elementwise and is_float and "y" in statement.args:
            if not isinstance(statement.args["y"], Ref) or builder.one_in(3):
                refs["y"] = Ref(name)
        elif isinstance(statement.args.get("axis"), int) and rank > 1 and not builder.one_in(4):
            refs["axis"] = Ref(name, builder.pick(2, 1, 4), builder.pick(2, rank))
        statements.append(replace(statement, args=substitute(statement.args, refs)))
    if not any(ref.name == name for one in statements for ref in one.refs.values()):
        return case
    value = builder.fill(Slot((), "float64", values=np.asarray(builder.pick(1.0, 2.0, 3.0, 0.5))))
    case = case.with_program(statements=tuple(statements), inputs=case.tensors | {name: value})
    return case.with_calling(scalars=(name,))
