"""Making calls to one candidate in its worker, and having them judged."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.finding import Inconclusive, Mismatch, Verdict, rank
from tensorfuzz.model.outcome import Died, Outcome, Raised, Returned
from tensorfuzz.verifying.reference import Drawn, Reference
from tensorfuzz.verifying.scaling import Size
from tensorfuzz.verifying.setup import BUILD, IMPORT, PAIR, Holder, Setup
from tensorfuzz.verifying.values import OWN
from tensorfuzz.workers.runner import Runner

# A call is given this many times as long as the calls before it suggest.
_SPARE = 4
# A call that takes less is always made again under other conditions, such as other poison.
_QUICK_SECONDS = 0.25
_UNREADABLE = "Its worker gave an answer that cannot be read."


class Broken(Exception):
    """The candidate failed outside a judged call."""

    def __init__(self, kind: str, reason: str, details: Sequence[str] = ()) -> None:
        self.kind, self.reason, self.details = kind, reason, list(details)


def fails(verdict: Verdict) -> bool:
    return isinstance(verdict, Mismatch) and rank(verdict.severity) >= rank("wrong")


class Caller:
    """`patience` is the CPU seconds after which a small call counts as hung."""

    def __init__(self, runner: Runner, candidate: Path, patience: float) -> None:
        self.runner, self._path, self._patience = runner, candidate.resolve(), patience
        self.pairing: dict[str, Holder] = {}
        # What the guards had to say, and whether Triton ran a kernel in its interpreter.
        self.remarks: dict[str, None] = {}
        self.ran_triton = False
        # The least seconds that a call has taken, by the elements of its largest tensor.
        self._timed: dict[int, float] = {}

    def imported(self, reference: Reference) -> dict[str, Any]:
        """What the worker found in the candidate's file."""
        found = self._ask(reference, IMPORT)
        if not found.get("has_model"):
            raise Broken("import", "The file does not define ModelNew.")
        return found

    def pairings(self, reference: Reference) -> tuple[list[dict[str, Holder]], list[str]]:
        """The ways in which it may hold the weights, and the other tensors that it holds."""
        if not reference.setup.weights:
            return [{}], []
        found = self._ask(reference, PAIR)
        try:
            pairings = [{n: Holder(*h) for n, h in one.items()} for one in found["pairings"]]
            return pairings or [{}], list(map(str, found["spare"]))
        except (LookupError, TypeError, AttributeError):
            raise Broken("error", _UNREADABLE) from None

    def built(self, reference: Reference) -> Harness:
        """Builds the candidate with the reference's weights, and gives a harness to call it."""
        self._ask(reference, BUILD)
        return reference.harness(self.without_gradient(reference))

    def setup(self, reference: Reference, **changes: Any) -> Setup:
        return replace(reference.setup, candidate=str(self._path), pairing=self.pairing, **changes)

    def without_gradient(self, reference: Reference) -> list[str]:
        """The weights that the candidate does not hold, or holds with something folded in."""
        holders = ((w.name, self.pairing.get(w.name)) for w in reference.setup.weights)
        return [name for name, one in holders if one is None or (one.early and not one.late)]

    def predicted(self, size: Size) -> float:
        """The seconds for a call, if they grow no faster than its largest tensor."""
        if not self._timed:
            return 0.0
        wanted = size.measure.largest
        known = max((n for n in self._timed if n <= wanted), default=min(self._timed))
        return self._timed[known] * max(1, wanted / max(known, 1))

    def judged(self, harness: Harness, drawn: Drawn, size: Size, thorough: bool) -> Verdict:
        """A `thorough` call is repeated under other conditions, even if it is slow."""
        trial, elements, predicted = drawn.trial, size.measure.largest, self.predicted(size)
        patience = max(self._patience * max(1, elements / 2**20), _SPARE * predicted)
        # The harness would scale the patience by the size again.
        patience /= harness.patience([trial], 1)
        rerun, began = [trial] * (thorough or predicted < _QUICK_SECONDS), time.monotonic()
        outcome = _answered(harness.execute, [trial], patience, rerun)
        if isinstance(outcome, Returned):
            seconds = time.monotonic() - began
            self._timed[elements] = min(seconds, self._timed.get(elements, math.inf))
            self.ran_triton |= "triton" in outcome.observed.conditions
        self.remarks |= harness.remarks
        verdict = harness.verdict(trial, outcome)
        if isinstance(verdict, Mismatch) and verdict.severity == "edge":
            # The problem's own inputs are no edge case, whatever they hold.
            if drawn.values == OWN or verdict.kind not in ("value", "gradient"):
                return replace(verdict, severity="wrong")
            return Inconclusive("it differs on inputs with huge or tiny values", verdict.checked)
        return verdict

    def _ask(self, reference: Reference, action: str) -> dict[str, Any]:
        harness = reference.harness()
        trial = reference.errand(harness, self.setup(reference, action=action))
        outcome = _answered(self.runner.run, [harness.call(trial)], self._patience)
        doing = "Importing it" if action == IMPORT else "Its constructor"
        details = [] if action == IMPORT else [f"call: {reference.call_text}"]
        if isinstance(outcome, Died):
            raise Broken(outcome.kind, f"{doing}: the process {outcome.message}.", details)
        if isinstance(outcome, Raised):
            kind = "import" if action == IMPORT else "error"
            reason = f"{doing} raised {outcome.exception}: {outcome.message[:400]}"
            raise Broken(kind, reason, details)
        try:
            return dict(json.loads(outcome.outputs[0].values.tobytes()))
        except (LookupError, TypeError, ValueError):
            raise Broken("error", _UNREADABLE) from None


def _answered(run: Any, *args: Any) -> Outcome:
    try:
        outcome: Outcome = run(*args)[0]
    except Exception as error:  # A candidate can write anything to its worker's socket.
        raise Broken("crash", f"{_UNREADABLE} {type(error).__name__}: {error}"[:200]) from None
    return outcome
