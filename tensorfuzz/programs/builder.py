"""A program under construction. Hypothesis makes each choice, and each statement is run at once.

So every choice can depend on the shapes and values so far, and no solver is needed.
"""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.case import FUNCTION, Ref, Statement, Tensor
from tensorfuzz.ops.drawing import pick
from tensorfuzz.ops.spec import Slot
from tensorfuzz.programs.dialect import Invalid, demand
from tensorfuzz.programs.memory import Variable
from tensorfuzz.programs.repertoire import Repertoire
from tensorfuzz.programs.walk import Walk
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import FLOATING, Array, Shape
from tensorfuzz_strategies.recipes import Recipe, cook

_T = TypeVar("_T")
Domains = Mapping[str, Domain | Array]
_USUAL_ELEMENTS = 8192
_SMALL = Domain(min=-6, max=6)


class Builder:
    """A method that adds a statement raises Invalid if that has no defined result."""

    def __init__(self, draw: st.DrawFn, repertoire: Repertoire, seed: int) -> None:
        self.draw, self.repertoire = draw, repertoire
        self.dialect, self.rng = repertoire.dialect, np.random.default_rng(seed)
        self.walk = Walk(self.dialect)
        self.inputs: dict[str, Tensor] = {}
        self.slots: dict[str, Slot] = {}
        # Inputs that a model would keep as parameters, and values that must be among the outputs.
        self.weights: list[str] = []
        self.exposed: list[str] = []
        self.fragments: list[str] = []
        # These are set before the first statement.
        self.recipe, self.most_elements = Recipe(), _USUAL_ELEMENTS
        self.writes = self.writes_inputs = self.dialect.writes
        self.allows_empty = False
        self.dtypes = repertoire.dtypes

    def pick(self, *options: _T) -> _T:
        """One of the options, shrinking to the first. Repeats make one likelier."""
        demand(options, "there is nothing to choose from")
        return pick(self.draw, *options) if len(options) > 1 else options[0]

    def one_in(self, count: int) -> bool:
        return self.pick(*range(count)) == count - 1

    @property
    def statements(self) -> list[Statement]:
        return [step.statement for step in self.walk.steps]

    @property
    def variables(self) -> list[Variable]:
        return list(self.walk.variables.values())

    def fill(self, slot: Slot, recipe: Recipe | None = None) -> Tensor:
        if slot.values is not None:
            return Tensor(slot.values)
        domain = slot.prefer or slot.domain
        if slot.dtype not in FLOATING and domain == ANY and recipe is None:
            domain = _SMALL
        with np.errstate(all="ignore"):
            return Tensor(cook(recipe or self.recipe, self.rng, slot.shape, slot.dtype, domain))

    def input(self, slot: Slot, tensor: Tensor | None = None) -> Variable:
        self._check_size(slot.shape)
        name, tensor = next(_free_names("x", self.inputs)), tensor or self.fill(slot)
        self.walk.add_input(name, tensor)
        self.inputs[name], self.slots[name] = tensor, slot
        return self.walk.variables[name]

    def like(self, variable: Variable, shape: Shape | None = None) -> Variable:
        """A new input with the dtype of a tensor, and with its shape unless another is given."""
        return self.input(Slot(variable.shape if shape is None else shape, variable.dtype))

    def call(self, op: str, *given: Any, **named: Any) -> Any:
        """Adds a call, and gives its result or results. Other attributes are the op's simplest."""
        return self.add(op, self.arguments(op, given, named))

    def write(self, op: str, *given: Any, **named: Any) -> Variable:
        """Like `call`, but in place where that is possible."""
        args = self.arguments(op, given, named)
        with contextlib.suppress(Invalid):
            return self.add(op, args, in_place=True)
        return self.add(op, args)

    def arguments(self, op: str, given: tuple, named: dict[str, Any]) -> dict[str, Any]:
        usual = self.dialect.generator(op).usual.args
        return usual | dict(zip(usual, given)) | named

    def add(
        self, op: str, args: dict[str, Any], domains: Domains | None = None, in_place: bool = False
    ) -> Any:
        demand(self.repertoire.allows(op, in_place), f"{op} is not asked for")
        first = next(iter(args.values()))
        if in_place:
            is_input = isinstance(first, Variable) and first.storage.is_input
            demand(self.writes_inputs if is_input else self.writes, "it must not write")
        form = "inplace" if in_place else self._form(op, args)
        statement = Statement(op, {k: _refs(v) for k, v in args.items()}, form, domains=domains)
        expectation = self.walk.preview(statement)
        demand(self.repertoire.has_kernel(op, expectation.case.dtype), "there is no such kernel")
        demand(len(expectation.outputs) <= 8, "it has too many results")
        for output, dtype in zip(expectation.outputs, expectation.dtypes):
            demand(dtype in self.dtypes or dtype not in FLOATING, "that dtype is not asked for")
            self._check_size(output.shape)
        if not in_place:
            names = itertools.islice(
                _free_names("v", self.walk.variables), len(expectation.outputs)
            )
            statement = replace(statement, results=tuple(names), unpacks=expectation.several)
        results = self.walk.add(statement, expectation).results
        return results if statement.unpacks else results[0]

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Where Invalid is raised inside, takes back what was added there, and goes on."""
        inputs, statements, exposed = list(self.inputs), self.statements, len(self.exposed)
        try:
            yield
        except Invalid:
            if (inputs, len(statements)) != (list(self.inputs), len(self.walk.steps)):
                self._take_back(inputs, len(statements))
                del self.exposed[exposed:]

    def _take_back(self, inputs: list[str], count: int) -> None:
        steps, self.walk = self.walk.steps[:count], Walk(self.dialect)
        self.inputs = {name: self.inputs[name] for name in inputs}
        self.weights = [name for name in self.weights if name in self.inputs]
        for name, tensor in self.inputs.items():
            self.walk.add_input(name, tensor)
        for step in steps:
            self.walk.add(step.statement, step.expectation)

    def _form(self, op: str, args: dict[str, Any]) -> str:
        forms = self.dialect.generator(op).binding.forms
        has_operator = "operator" in forms and op not in self.dialect.mode.programs.no_operators
        if has_operator and any(isinstance(value, Variable) for value in args.values()):
            return "operator"
        has_method = "method" in forms and isinstance(next(iter(args.values())), Variable)
        return "method" if has_method and not self.one_in(3) else FUNCTION

    def _check_size(self, shape: Shape) -> None:
        size = math.prod(shape)
        demand(size <= self.most_elements and len(shape) <= 8, "a tensor is too large")
        demand(size or self.allows_empty, "a tensor is empty")


def _free_names(letter: str, taken: Mapping[str, Any]) -> Iterator[str]:
    return (name for number in itertools.count() if (name := f"{letter}{number}") not in taken)


def _refs(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_refs, value))
    return Ref(value.name) if isinstance(value, Variable) else value
