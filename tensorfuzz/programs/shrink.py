"""Making a failing program small, with as few graphs as possible.

Where a mode bundles calls, a round tries many edits in one graph. The next round then starts with
all those that kept the failure, made together.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tensorfuzz.engine.generator import MISFITS, Trial
from tensorfuzz.engine.shrink import Shrinker
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import Mismatch, failure_like
from tensorfuzz.model.tags import Tag
from tensorfuzz.programs import cuts, plainer
from tensorfuzz.programs.cuts import Edit
from tensorfuzz.programs.dialect import Invalid
from tensorfuzz.programs.editing import tidied
from tensorfuzz.programs.harness import ProgramGenerator, expected
from tensorfuzz.programs.identity import identity

_BUNDLED = 14
_Key = tuple[Any, ...]
_Variant = tuple[_Key, Trial]


def _size(trial: Trial) -> tuple[int, ...]:
    program = trial.case.program
    elements = sum(tensor.values.size for tensor in program.inputs.values())
    return len(program.statements), len(program.outputs), len(program.inputs), elements


class ProgramShrinker(Shrinker):
    """Without a `plan`, as for a saved entry, it only makes edits that keep every value."""

    generator: ProgramGenerator

    def revised(self, case: Case, from_spec: bool = False) -> Trial | None:
        return self.generator.revise(case) if case.program.statements else None

    def try_ordinary_values(self) -> None:
        with np.errstate(all="ignore"):
            self._adopt(self.revised(plainer.with_ordinary_values(self.case)), any_severity=True)

    def run_passes(self, is_known: Callable[[Case, Mismatch], bool] = lambda *_: False) -> None:
        """Stops early once the best program `is_known`."""
        self._seen = {identity(self.case)}
        # Edits that have lost the failure. Those that remove a statement get one more try.
        self._lost: set[_Key] = set()
        with np.errstate(all="ignore"):
            for is_last in (False, True):
                kept: list[_Key] = []
                while not (self.budget.spent or is_known(self.case, self.mismatch)):
                    if (kept := self._round(kept, is_last)) is None:  # type: ignore[assignment]
                        break
                self._lost.clear()

    def finish(self) -> None:
        """Plainer values, for a program that has its graph."""
        with np.errstate(all="ignore"):
            for change in plainer.plainer_values(self.case) if self.plan else ():
                self._adopt(self.revised(change(self.case)))

    def confirm(self) -> bool:
        """Numbers the names in order, and says whether it fails in a graph of its own."""
        self.trial = self.generator.prepare(tidied(self.case)) or self.trial
        again = failure_like(self._verdict(self.trial), self.mismatch)
        self.mismatch = again or self.mismatch
        return again is not None

    def needed_tags(self) -> list[Tag]:
        return []

    def other_failing_dtypes(self) -> list[str]:
        return []

    def _edits(self, trial: Trial, is_last: bool = False) -> Iterator[Edit]:
        course, device = expected(trial).course, self.generator.devices()[0]
        # Its evidence points at the results of the best program alone.
        mismatch = self.mismatch if trial is self.trial else replace(self.mismatch, evidence=None)
        groups: list[Iterable[Edit]] = [cuts.fewer_statements(course, mismatch)]
        if not is_last:
            groups.insert(0, plainer.plainer_callings(course, mismatch, device))
            groups += [
                plainer.plainer_dtypes(course, set(self.dtypes)),
                cuts.plainer_statements(course),
                plainer.smaller_shapes(course),
            ]
        return (edit for edit in itertools.chain(*groups) if self.plan or edit.keeps_values)

    def _applied(self, edit: Edit) -> Trial | None:
        with contextlib.suppress(Invalid, *MISFITS):
            trial = self.revised(edit.apply())
            if trial and (trial.case.derivative or self.mismatch.kind != "gradient"):
                return trial
        return None

    def _combined(self, keys: list[_Key]) -> Iterator[_Variant]:
        """The best program with all of these edits, and with the first half of them."""
        trial, chain = self.trial, []
        for key in keys:
            edit = next((edit for edit in self._edits(trial) if edit.key == key), None)
            if edit and (edited := self._applied(edit)):
                chain.append(trial := edited)
        for trial in chain[-1:] + chain[len(chain) // 2 :][:1]:
            yield ("together",), trial

    def _variants(self, kept: list[_Key], is_last: bool) -> Iterator[_Variant]:
        edits = [edit for edit in self._edits(self.trial, is_last) if edit.key not in self._lost]
        single = ((edit.key, trial) for edit in edits if (trial := self._applied(edit)))
        for key, trial in itertools.chain(self._combined(kept), single):
            if (name := identity(trial.case)) not in self._seen:
                self._seen.add(name)
                yield key, trial

    def _round(self, kept: list[_Key], is_last: bool) -> list[_Key] | None:
        """Gives the edits that kept the failure and are yet to be made; None if none was tried."""
        # A variant that raises takes its whole graph with it.
        shares = self.harness.mode.bundle > 1 and self.mismatch.kind not in (
            "error",
            "crash",
            "hang",
        )
        variants = list(itertools.islice(self._variants(kept, is_last), _BUNDLED if shares else 1))
        if not variants:
            return None
        failing = []
        for (key, trial), verdict in zip(variants, self._verdicts([t for _, t in variants])):
            if mismatch := self._still_fails(trial, verdict=verdict):
                failing.append((key, trial, mismatch))
            else:
                self._lost.add(key)
        failing.sort(key=lambda one: (one[0] != ("together",), _size(one[1])))
        if failing:
            _, self.trial, self.mismatch = failing[0]
        return [key for key, *_ in failing[1:]]
