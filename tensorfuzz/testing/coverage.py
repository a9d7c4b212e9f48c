"""What a check was asked for, and what of that it has judged."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from tensorfuzz.backends.source import literal
from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import REFUSED_SIZE, Harness
from tensorfuzz.engine.plans import Choices
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported, Verdict
from tensorfuzz.model.tally import has_judged_derivative
from tensorfuzz.oracle.derivatives import differentiable_outputs
from tensorfuzz.testing.description import UserOp
from tensorfuzz.testing.errors import NotChecked
from tensorfuzz.testing.sizes import Extent, listed_sizes
from tensorfuzz_strategies.numerics import INEXACT

# A check in which less than this share of the cases could be judged has not passed.
_LEAST_JUDGED = 1 / 3
# Of a long list, only so many sizes or values that were missed get a search of their own.
_MOST_PINNED = 32
_EXCUSED = "it fails before it can be compared, in a way that does not fail the check"


class Ask(NamedTuple):
    # "dtype", "derivative", "gradients in", "dim", "long", "attribute" or "large".
    kind: str
    name: str
    value: Any = None

    @property
    def is_oversize(self) -> bool:
        """A large size that is tried although neither an example nor `dims` has it."""
        return self.kind == "large" and "example" not in self.name

    def __str__(self) -> str:
        if self.kind in ("dim", "attribute"):
            return f"{self.name}={self.value}"
        phrases = {"derivative": f"{self.name} derivatives", "dtype": self.name, "large": self.name}
        phrases["long"] = f"a long {self.name}"
        return phrases.get(self.kind, f"gradients in {self.name}")


class Coverage:
    def __init__(self, user_op: UserOp, harness: Harness, every_mode: bool) -> None:
        """`every_mode` says that the target was "*", where some modes offer less than others."""
        self._op, self._harness, self._every_mode = user_op, harness, every_mode
        self._judged: set[Ask] = set()
        # Why the cases of each ask were not judged, and the asks that were only ever refused.
        self._reasons: defaultdict[Ask, Counter[str]] = defaultdict(Counter)
        self._taken: set[Ask] = set()
        self._compared = self._differentiable = self._dtypes_apply = False

    @cached_property
    def large(self) -> dict[str, list[Extent]]:
        """Where each size costs a graph, only the examples."""
        found = self._op.sizes.large(self._op.examples)
        return {n: e for n, e in found.items() if not self._harness.graphs or "example" in n}

    def excuse(self, ask: Ask, reason: str) -> None:
        self._reasons[ask][reason] += 1

    def watch(self, trial: Trial, verdict: Verdict) -> None:
        case, spec, dims = trial.case, self._harness.spec, self._op.dims_of(trial.case)
        varying = {case.tensors[p.name].dtype for p in self._op.parameters if p.dtype is None}
        dtypes = varying & set(spec.dtypes)
        self._dtypes_apply |= bool(dtypes)
        if not self._differentiable and trial.expectation and spec.differentiable_inputs(case):
            self._differentiable = bool(differentiable_outputs(trial.expectation))
        asks = [Ask("dtype", dtype) for dtype in dtypes]
        asks += [Ask("dim", dim, size) for dim, size in dims.items()]
        if all(tensor.values.size for tensor in case.tensors.values()):
            long = self._op.sizes.long.items()
            asks += [Ask("long", dim) for dim, size in long if dims.get(dim, 0) >= size]
        extent = self._op.extent_of(case)
        asks += [Ask("large", name) for name, extents in self.large.items() if extent in extents]
        asks += [Ask("attribute", name, literal(case.args[name])) for name in self._op.attributes]
        ran = isinstance(verdict, Passed | Mismatch)
        compared = ran and "value" not in getattr(verdict, "unjudged", ())
        self._compared |= compared
        self._count(asks, verdict, compared)
        if case.derivative:
            asks = [
                Ask("derivative", case.derivative.kind),
                *(Ask("gradients in", d) for d in dtypes),
            ]
            self._count(asks, verdict, ran and has_judged_derivative(verdict, case))

    def _count(self, asks: list[Ask], verdict: Verdict, judged: bool) -> None:
        self._taken.update(() if isinstance(verdict, Unsupported) else asks)
        if judged:
            self._judged.update(asks)
            return
        for ask in asks:
            self._reasons[ask][getattr(verdict, "reason", _EXCUSED)] += 1

    def has(self, ask: Ask) -> bool:
        return ask in self._judged

    def _asks(self, choices: Choices) -> Iterator[tuple[Ask, dict[str, Any]]]:
        """Each with the choices that lead to it. It depends on what has been seen so far."""
        spec = self._harness.spec
        dtypes = (
            spec.dtypes if self._dtypes_apply or not self._reasons.keys() | self._judged else ()
        )
        for dtype in dtypes:
            yield Ask("dtype", dtype), {"dtypes": [dtype]}
        kinds = [kind for kind in dict.fromkeys(choices.derivatives) if kind]
        inexact = [dtype for dtype in spec.dtypes if dtype in INEXACT]
        if inexact and kinds and (self._differentiable or self._op.names_derivatives):
            for kind in kinds:
                yield Ask("derivative", kind), {"dtypes": inexact, "derivatives": [kind]}
            for dtype in inexact:
                if self.has(Ask("dtype", dtype)) and any(
                    self.has(Ask("derivative", k)) for k in kinds
                ):
                    yield Ask("gradients in", dtype), {"dtypes": [dtype], "derivatives": kinds}
        for dim, size in listed_sizes(self._op.signature):
            if (dim, size) not in self._op.sizes.left_out:
                yield Ask("dim", dim, size), {"pinned": ({dim: size}, {})}
        for dim, size in self._op.sizes.long.items():
            yield Ask("long", dim), {"pinned": ({dim: size}, {})}
        for name, attribute in self._op.attributes.items():
            for value in map(attribute.plain, attribute.listed):
                yield Ask("attribute", name, literal(value)), {"pinned": ({}, {name: value})}
        for name, extents in self.large.items():
            yield (
                Ask("large", name),
                {"arguments": self._op.at(extents), "derivatives": kinds[:1] or [None]},
            )

    def missing(self, choices: Choices) -> Iterator[tuple[Ask, Choices]]:
        """What has nothing judged, each with narrowed choices to search for it."""
        pinned = 0
        for ask, narrowing in self._asks(choices):
            if self.has(ask) or self.is_refused(ask):
                continue
            if "pinned" in narrowing:
                if (pinned := pinned + 1) > _MOST_PINNED:
                    continue
                narrowing = {"arguments": self._op.pinned(*narrowing["pinned"])}
            yield ask, replace(choices, **narrowing)

    def is_refused(self, ask: Ask) -> bool:
        if ask.is_oversize:
            return any(reason.startswith(REFUSED_SIZE) for reason in self._reasons.get(ask, ()))
        return ask.kind == "dtype" and ask in self._reasons and ask not in self._taken

    def conclude(self, choices: Choices, notes: list[str]) -> NotChecked | None:
        """Adds to `notes` what was not checked. Gives an error for what the pass depends on."""
        gaps: list[str] = []
        by_cause: defaultdict[tuple[str, bool], list[Ask]] = defaultdict(list)
        for ask in (ask for ask, _ in self._asks(choices) if not self.has(ask)):
            reasons = self._reasons.get(ask) or Counter(["no such case was drawn"])
            by_cause[reasons.most_common(1)[0][0], self._is_essential(ask, reasons)].append(ask)
        for (cause, essential), asks in by_cause.items():
            named = ", ".join(map(str, asks[:8])) + f" and {len(asks) - 8} more" * (len(asks) > 8)
            (gaps if essential else notes).append(f"Nothing was judged for {named}: {cause}.")
        if lack := self._lack_of_derivatives(choices):
            (gaps if self._op.names_derivatives and not self._every_mode else notes).append(lack)
        notes += self._op.caveats()
        if not self._compared:
            gaps.append("No output was compared with the reference's.")
        name = self._harness.spec.name
        return NotChecked(f"{name} has not passed. {' '.join(gaps)}") if gaps else None

    def _is_essential(self, ask: Ask, reasons: Counter[str]) -> bool:
        if _EXCUSED in reasons or self._is_optional(ask):
            return False
        if ask.kind == "derivative":
            refused = self._every_mode and ask not in self._taken
            return not refused and (self._op.names_derivatives or ask in self._reasons)
        return ask.kind == "dtype"

    def _is_optional(self, ask: Ask) -> bool:
        """A refused oversize, or a member of a group that the target lacks, such as "half"."""
        return self.is_refused(ask) and ask.name not in self._op.named_dtypes

    def _lack_of_derivatives(self, choices: Choices) -> str | None:
        harness, named = self._harness, self._op.names_derivatives
        wanted = harness.spec.derivatives if harness.spec.differentiable else ()
        has_any = any(mode.derivatives for mode in harness.backend.modes.values())
        if not wanted or not (named or (self._differentiable and has_any)):
            return None
        if absent := [kind for kind in wanted if kind not in choices.derivatives]:
            return f"No {' or '.join(absent)} derivatives were checked: {harness.target} has none."
        if not set(INEXACT).intersection(harness.spec.dtypes):
            return "No derivatives were checked: dtypes= names no floating or complex dtype."
        return None

    @property
    def optional_cases(self) -> Counter[str]:
        """The cases that were refused and that a pass does not depend on, by reason."""
        return sum((why for ask, why in self._reasons.items() if self._is_optional(ask)), Counter())


def too_little(name: str, judged: int, unjudged: Counter[str]) -> NotChecked | None:
    total = judged + unjudged.total()
    if judged > _LEAST_JUDGED * total:
        return None
    why = "; ".join(f"{reason} ({count})" for reason, count in unjudged.most_common(3))
    return NotChecked(
        f"Only {judged} of {total} cases of {name} could be judged, which is too few to pass: "
        f"{why or 'none was valid'}. If the function is only defined for some inputs, say which "
        "with inputs= or max_abs=."
    )
