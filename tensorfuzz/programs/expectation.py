"""What the reference says about a program: its outputs, its inputs' final values, its sharing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.outcome import Returned
from tensorfuzz.oracle.expectation import Contract, Expectation
from tensorfuzz.oracle.tracing import Traced
from tensorfuzz.programs.dialect import Dialect, demand
from tensorfuzz.programs.interpreter import interpret, with_value
from tensorfuzz.programs.walk import MAX_ELEMENTS, Walk
from tensorfuzz_strategies.numerics import FLOATING, Array, float_info, widen

# A mapped program is walked once for each row. A longer batch must repeat so few rows.
MOST_ROWS = 8


class Course:
    """The walks through one call of a program: one, or if it is mapped, one for each row."""

    def __init__(self, dialect: Dialect, case: Case) -> None:
        """Raises Invalid."""
        self.case, program = case, case.program
        self.mapped = [
            n for n in program.inputs if program.calling.mapped and n not in program.calling.shared
        ]
        demand(self.mapped or not program.calling.mapped, "there is nothing to map over")
        # The rows that are walked, and for each row of the batch which of those it is like.
        self.rows, self.likes = self._distinct_rows()
        self.walks = [Walk.through(dialect, case, self._row(row)) for row in self.rows]
        self.walk = walk = self.walks[0]
        tensors = (name for name in program.inputs if name in walk.variables)
        self.finals = [name for name in tensors if walk.variables[name].storage.is_written]
        self.results = [walk.variables[name] for name in (*program.outputs, *self.finals)]
        size = max(result.places.size for result in self.results) * len(self.likes)
        demand(size <= MAX_ELEMENTS, "its results are too large")

    def _distinct_rows(self) -> tuple[Array, Array]:
        arrays = [self.case.tensors[name].values for name in self.mapped]
        lengths = {array.shape[0] if array.size and array.ndim else 0 for array in arrays} or {1}
        demand(len(lengths) == 1 and 0 not in lengths, "the mapped inputs have no common batch")
        if (length := lengths.pop()) <= MOST_ROWS:
            return np.arange(length), np.arange(length)
        rows = np.hstack([np.ascontiguousarray(a).reshape(length, -1).view("u1") for a in arrays])
        keys = rows.view(f"V{rows.shape[1]}").ravel()
        _, firsts, likes = np.unique(keys, return_index=True, return_inverse=True)
        demand(len(firsts) <= MOST_ROWS, "a long batch has too many different rows")
        return firsts, likes

    def _row(self, row: int) -> dict[str, Tensor]:
        inputs = self.case.program.inputs
        return inputs | {name: Tensor(np.array(inputs[name].values[row])) for name in self.mapped}

    def results_for(self, inputs: dict[str, Any], rounds: bool) -> tuple[Any, ...]:
        """The outputs, and then the final values of the inputs that are written."""
        # Each step jitters its own operands, unless it is exact.
        given = self.case.tensors
        inputs = {
            name: with_value(x, widen(given[name].values)) if isinstance(x, Traced) else x
            for name, x in inputs.items()
        }
        each = []
        for row, walk in zip(self.rows, self.walks):
            values = interpret(walk, inputs | {n: inputs[n][row, ...] for n in self.mapped}, rounds)
            each.append([values[result.name] for result in self.results])
        if not self.mapped:
            return tuple(each[0])
        return tuple(np.stack(rows)[self.likes] for rows in zip(*each))


class ProgramExpectation(Expectation):
    """The inputs that the program writes count as further outputs, after its own."""

    adds_up_decisions = True

    def __init__(self, contract: Contract, course: Course, rounds: bool = False) -> None:
        """Raises OracleError where the exact run leaves the domain that the walk stayed in."""
        self.course, self._general = course, contract
        spec = replace(
            contract.spec,
            reference=lambda **inputs: course.results_for(inputs, rounds),
            returns=tuple(result.dtype for result in course.results),
        )
        super().__init__(replace(contract, spec=spec), course.case)

    def output_name(self, position: int) -> str:
        return self.course.results[position].name

    @cached_property
    def narrowest(self) -> str | None:
        calling = self.case.program.calling
        dtypes = {variable.dtype for variable in self.course.walk.variables.values()}
        if calling.autocast and not calling.opts_out:
            dtypes.add(calling.autocast)
        floats = dtypes.intersection(FLOATING)
        return max(floats, key=lambda dtype: float_info(dtype).eps, default=None)

    @property
    def deciding_dtype(self) -> str | None:
        return self.narrowest

    def other_readings(self) -> Iterator[Expectation]:
        """The same program with every result rounded to its dtype, as eager code runs it."""
        try:
            yield ProgramExpectation(self._general, self.course, rounds=True)
        except OracleError:
            return

    def storages(self) -> list[object]:
        walk, calling = self.course.walk, self.case.program.calling
        is_known = walk.dialect.backend.memory.source and walk.dialect.passes_memory
        if not is_known or calling.mapped or calling.autocast:
            return []
        found = map(walk.variables.get, (*self.case.tensors, *self.case.program.outputs))
        return [x.storage if x and not x.storage.is_open else None for x in found]

    def with_finals(self, returned: Returned) -> Returned:
        """An outcome in which the inputs that may change are outputs, and no mutations."""
        mutated = (p for p in returned.mutated if p not in returned.finals or p in returned.strayed)
        outputs = (*returned.outputs, *returned.finals.values())
        return replace(returned, outputs=outputs, mutated=tuple(mutated))
