"""Verdicts on one case, and the findings that they become."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple

from tensorfuzz.model.case import Case
from tensorfuzz.model.cause import Cause, Cost
from tensorfuzz.model.manner import ANY_MANNER, GROSS, Manner, manner_of
from tensorfuzz.model.tags import Need, Tag, read_tag
from tensorfuzz.model.target import Target

KINDS = (
    "value",
    "gradient",
    "shape",
    "dtype",
    "mutation",
    "alias",
    "memory",
    "error",
    "crash",
    "hang",
)
SEVERITIES = ("imprecise", "edge", "wrong", "crash")
# A note on a saved entry, by which a list sets it apart from those that need triage.
COVERED_UPSTREAM = "The curated corpus covered it when it was found."
STATUSES = ("new", "known", "fixed")
# The symptom of a mutation between or beside the elements of a view.
STRAY_WRITE = "a write outside the view"
# The symptom of a NaN or an infinity where the true result is finite.
NON_FINITE = "non-finite result"
# Starts the symptom of a call that should have been refused.
INVALID = "invalid: "
# Up to this relative error, a number is inaccurate and not wrong.
_SLIGHT = 1e-3


def rank(severity: str) -> int:
    return SEVERITIES.index(severity)


def id_stem(op: str) -> str:
    """The part of a finding's id, and so of its file's name, that comes from its op."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", op.rpartition("::")[2]).strip("_")[:60] or "op"


class Checked(NamedTuple):
    """How much of a case was compared, counting the elements of outputs and derivatives."""

    # Elements that were found right or wrong, and those of which neither could be said.
    judged: int = 0
    inconclusive: int = 0
    # For a single library function: its output's largest finite error on ordinary input, in ULPs.
    ulps: float | None = None
    # The reference could not be traced, so its derivative came from finite differences.
    by_differences: bool = False

    def plus(self, other: Checked) -> Checked:
        errors = [ulps for ulps in (self.ulps, other.ulps) if ulps is not None]
        return Checked(
            self.judged + other.judged,
            self.inconclusive + other.inconclusive,
            max(errors, default=None),
            self.by_differences or other.by_differences,
        )


NOTHING = Checked()


@dataclass(frozen=True)
class Passed:
    # The largest share of its bound that an output's error used. Campaigns steer by it.
    closeness: float = field(default=0.0, compare=False)
    checked: Checked = field(default=NOTHING, compare=False)


@dataclass(frozen=True)
class Inconclusive:
    reason: str
    checked: Checked = field(default=NOTHING, compare=False)


@dataclass(frozen=True)
class Unsupported:
    reason: str
    checked: Checked = field(default=NOTHING, compare=False)


@dataclass(frozen=True)
class Evidence:
    """The comparison that failed, in enough detail for a script to repeat it."""

    source: str  # "output", "derivative", "input", "shape", "dtype", "count", "alias" or "guard"
    position: int = 0
    # Flat indices, whose elements are summed. Complex derivatives count as pairs of reals.
    indices: tuple[int, ...] = ()
    got: int | float | complex | str | None = None
    expected: int | float | complex | str | None = None
    bound: float = 0.0


class Frequency(NamedTuple):
    """How often one call failed, of all the times that it was made."""

    failed: int
    calls: int


@dataclass(frozen=True)
class Mismatch:
    kind: str
    severity: str
    summary: str
    evidence: Evidence | None = None
    # How many times its bound the error is.
    excess: float = math.inf
    # Tells causes apart where the input cannot: an exception's type, a NaN, a known limit.
    symptom: str = ""
    # For a failure that does not happen every time.
    frequency: Frequency | None = None
    # How the call must be made for it to show: under guard, say, or with Triton's repairs.
    conditions: dict[str, Any] = field(default_factory=dict, compare=False)
    # For a memory fault: the failures that it causes. What excuses all of those excuses it too.
    explains: tuple[Mismatch, ...] = field(default=(), compare=False)
    # Its numbers say nothing of its cause, as when they are whatever memory held.
    is_arbitrary: bool = field(default=False, compare=False, kw_only=True)
    # The further checks that the same case failed. In a verdict, none is more severe.
    others: tuple[Mismatch, ...] = field(default=(), compare=False)
    # "value" and "gradient", where the case's own could not be judged.
    unjudged: frozenset[str] = field(default=frozenset(), compare=False)
    # For the whole case.
    checked: Checked = field(default=NOTHING, compare=False)

    @property
    def exception(self) -> str:
        """The class of the exception, if the failure is one."""
        raised = self.kind == "error" and not self.symptom.startswith(INVALID)
        return self.symptom.partition(":")[0] if raised else ""

    def manner(self, dtype: str) -> Manner | None:
        """For a wrong number in a case of this dtype: how wrong it is."""
        seen = self.evidence
        if seen is None or self.kind not in ("value", "gradient") or self.is_arbitrary:
            return None
        numbers = (seen.got, seen.expected, seen.bound)
        if not all(isinstance(number, int | float | complex) for number in numbers):
            return None
        return manner_of(seen.got, seen.expected, abs(seen.bound), dtype)

    @property
    def failures(self) -> tuple[Mismatch, ...]:
        """This failure and the others, each by itself."""
        return (replace(self, others=()), *self.others) if self.others else (self,)

    def each_first(self) -> list[Mismatch]:
        """Each failure in turn, with the rest as its `others`."""
        failures = self.failures
        return [
            replace(one, others=failures[:place] + failures[place + 1 :])
            for place, one in enumerate(failures)
        ]


Verdict = Passed | Inconclusive | Unsupported | Mismatch


def same_kind(one: str, other: str) -> bool:
    """A crash and a hang count as one kind, since heap corruption causes either."""
    return one == other or {one, other} == {"crash", "hang"}


def failure_like(verdict: Verdict | None, wanted: Mismatch) -> Mismatch | None:
    """The verdict's failure of the wanted kind; of several, one with the wanted symptom."""
    failures = verdict.failures if isinstance(verdict, Mismatch) else ()
    alike = [failure for failure in failures if failure.kind == wanted.kind]
    return min(alike, key=lambda failure: failure.symptom != wanted.symptom, default=None)


def combined(verdicts: Iterable[Verdict], unjudged: Iterable[str] = ()) -> Verdict:
    """One verdict for the checks of one case: all its failures, or else the first doubt."""
    verdicts = list(verdicts)
    if len(verdicts) == 1 and isinstance(verdicts[0], Passed):
        return verdicts[0]
    checked = reduce(Checked.plus, (verdict.checked for verdict in verdicts), NOTHING)
    failures = [one for v in verdicts if isinstance(v, Mismatch) for one in v.failures]
    if failures:
        first, *others = sorted(failures, key=lambda failure: -rank(failure.severity))
        return replace(first, others=tuple(others), unjudged=frozenset(unjudged), checked=checked)
    passed = Passed(max((v.closeness for v in verdicts if isinstance(v, Passed)), default=0.0))
    doubt = next((verdict for verdict in verdicts if not isinstance(verdict, Passed)), passed)
    return replace(doubt, checked=checked)


@dataclass(frozen=True)
class Finding:
    op: str
    target: Target
    mismatch: Mismatch
    # The last call fails; any before it set up the state that it needs.
    calls: tuple[Case, ...]
    trigger: tuple[Tag, ...]
    versions: dict[str, str] = field(default_factory=dict)
    status: str = "new"
    reason: str = ""
    link: str = ""
    notes: tuple[str, ...] = ()
    # For a finding of `check`: the command that replays it.
    command: str = ""
    # For a user's function: "file:name". A repro script imports it; nothing else does.
    function: str = ""
    # How that function is called, if not with the tensors alone: the arguments of `wrapped`.
    wrapping: str = ""
    # Once saved, an entry keeps its id, whatever a replay finds.
    saved_id: str = ""
    # The errors that its defect was seen to make on other inputs too.
    seen: Manner | None = None
    # For an entry in a cause's folder, and for a finding that such an entry labels.
    cause: Cause | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "trigger", tuple(map(read_tag, self.trigger)))

    @property
    def id(self) -> str:
        if self.saved_id:
            return self.saved_id
        identity = (self.op, str(self.target), self.kind, self.severity, *sorted(self.trigger))
        digest = hashlib.sha256("\n".join(identity).encode()).hexdigest()
        return f"{id_stem(self.op)}-{digest[:6]}"

    @property
    def case(self) -> Case:
        return self.calls[-1]

    @property
    def kind(self) -> str:
        return self.mismatch.kind

    @property
    def severity(self) -> str:
        return self.mismatch.severity

    @property
    def scope(self) -> str:
        """The op whose cases it may speak for, or the tag that stands for all."""
        return Need.ANY_OP if Need.ANY_OP in self.trigger else self.op

    @property
    def reach(self) -> Manner | None:
        """For a wrong number: the errors on other inputs that count as the same defect."""
        if (own := self.mismatch.manner(self.case.dtype)) is None or self.seen is not None:
            return own and self.seen
        return own if own.error < GROSS else ANY_MANNER

    @property
    def cost(self) -> Cost:
        """That of its cause. Without one, it is told from the failure."""
        if self.cause is not None:
            return self.cause.cost
        if self.kind == "error":
            return Cost.REFUSAL if self.mismatch.exception else Cost.ACCEPTANCE
        if self.severity == "imprecise" or (self.reach and self.reach.error < _SLIGHT):
            return Cost.LOST_ACCURACY
        if self.severity == "edge":
            return Cost.CORNER
        if self.severity == "crash":
            return Cost.CRASH
        return Cost.WRONG_GRADIENT if self.kind == "gradient" else Cost.WRONG_RESULT

    def was_seen_on(self, version: str) -> bool:
        """Builds of one version, such as 2.13.0+cpu and 2.13.0+cu128, count as one."""
        own = self.versions.get(self.target.backend, "")
        return own.partition("+")[0] == version.partition("+")[0]

    def fails(self, fail_on: str) -> bool:
        """The one rule that `run`, `replay` and `check` share."""
        return self.status != "known" and rank(self.severity) >= rank(fail_on)
