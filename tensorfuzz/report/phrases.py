"""What every report says about a run, in the same words."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.finding import SEVERITIES, Finding
from tensorfuzz.model.run import Run, Upgrade
from tensorfuzz.model.tally import Tally
from tensorfuzz.report.coverage import unchecked
from tensorfuzz.report.failure import printable

# An op that is inconclusive more often than this was checked too weakly.
WEAK_SHARE = 0.1
_NAMES_SHOWN = 12
# These cannot be encoded, are not allowed in XML, or reorder the text around them.
_UNSAFE = re.compile("[\ud800-\udfff\ufffe\uffff\u2028-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """Text from a framework or a corpus, fit for any terminal or file."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", printable(str(text)))


def one_line(text: object) -> str:
    return plain(" ".join(str(text).split()))


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)


def census(findings: Iterable[Finding]) -> str:
    """Such as "2 wrong, 5 edge, 1 known"."""
    counts = Counter("known" if f.status == "known" else f.severity for f in findings)
    kinds = (*reversed(SEVERITIES), "known")
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind])


def progress(run: Run) -> str:
    found = census(failed.finding for failed in run.failed.values())
    outcome = f"findings: {found}" if found else "no findings"
    return f"{run.seconds:.0f} s, {counted(run.cases, 'case')}, {outcome}"


def seed(run: Run) -> str:
    """A replay draws nothing, so it has no seed to speak of."""
    return f" Seed {run.seed}." * any(tally.draws for tally in run.tallies.values())


def verdict(run: Run) -> str:
    """The closing sentences: whether the run fails, and what it did not check."""
    left = unchecked(run)
    parts = {
        f"{left.ops:,} of {counted(left.of_ops, 'op')}": left.ops,
        f"the derivatives of {left.derivatives:,} of the {left.of_derivatives:,} judged "
        "that have them": left.derivatives,
        f"programs on {some(left.programs)}": left.programs,
        some(left.dtypes): left.dtypes,
        f"{counted(left.entries, 'entry', 'entries')} that could fail it": left.entries,
    }
    listed = "; ".join(text for text, holds in parts.items() if holds and run.cases)
    return _outcome(run) + f" Not checked: {listed}." * bool(listed)


def _outcome(run: Run) -> str:
    if failing := len(run.failing):
        subject = counted(failing, "finding fails", "findings fail")
        return f"{subject} the run: {run.fail_on} or worse, and not known."
    if not run.cases:
        return "Nothing was judged, so this is not a pass."
    if run.faults:
        return f"No finding fails the run, but it had {counted(len(run.faults), 'fault')}."
    return "No finding fails the run."


def target_counts(tallies: Mapping[str, Tally]) -> dict[str, int]:
    each = tallies.values()
    return {
        "cases": sum(tally.cases for tally in each),
        "ops": sum(tally.cases > 0 for op, tally in tallies.items() if op != PROGRAM),
        "programs": sum(tally.programs for tally in each),
        "derivatives": sum(tally.derivatives for tally in each),
        "graphs": sum(tally.graphs for tally in each),
        "inconclusive": sum(tally.inconclusive.total() for tally in each),
        "unsupported": sum(tally.unsupported.total() for tally in each),
        "judged_elements": sum(tally.judged_elements for tally in each),
        "inconclusive_elements": sum(tally.inconclusive_elements for tally in each),
    }


def elements(judged: int, inconclusive: int) -> str:
    return f"{counted(judged, 'element')} judged, {inconclusive:,} inconclusive"


def inconclusive_shares(run: Run) -> str | None:
    """Every op's share, with those of one percentage together."""
    by_op, groups = run.by_op(), defaultdict(list)
    for op in sorted(by_op, key=lambda op: -by_op[op].inconclusive_share):
        if share := by_op[op].inconclusive_share:
            label = f"{share:.0%}" if share >= 0.01 else "under 1%"
            groups[label + " (!)" * (share > WEAK_SHARE)].append(op)
    if not groups:
        return None
    listed = "; ".join(f"{label} {' '.join(ops)}" for label, ops in groups.items())
    return f"Inconclusive share by op, where it is not 0: {listed}"


def gaps(run: Run) -> list[str]:
    """What was not checked."""
    by_reason = defaultdict(list)
    for skipped in run.skipped:
        by_reason[skipped.reason].append(skipped.what)
    lines = [f"Skipped ({reason}): {some(sorted(ids))}" for reason, ids in by_reason.items()]
    for target, tallies in run.by_target().items():
        if (PROGRAM, target) in run.waiting:
            lines.append(f"No turn on {target} for programs.")
            del tallies[PROGRAM]
        waiting = sorted(op for op in tallies if (op, target) in run.waiting)
        if waiting:
            share = f"{len(waiting):,} of {counted(len(tallies.keys() - {PROGRAM}), 'op')}"
            names = f": {some(waiting)}" if len(waiting) <= _NAMES_SHOWN else "; --json names them."
            lines.append(f"No turn on {target} for {share}{names}")
        if idle := sorted(op for op, t in tallies.items() if not t.cases and op not in waiting):
            reasons = sum(
                (tallies[op].unsupported + tallies[op].inconclusive for op in idle), Counter()
            )
            why = "".join(f" (mostly: {reason})" for reason, _ in reasons.most_common(1))
            lines.append(f"Nothing judged on {target} for: {some(idle)}{why}")
    return lines


def rewrites(run: Run) -> list[str]:
    """For each target that tells, the compiler's rewrites that ran, and how often."""
    lines = []
    for target in run.by_target():
        if ran := run.total(target).rewrites:
            listed = ", ".join(f"{name} {count:,}" for name, count in ran.most_common())
            lines.append(f"{counted(len(ran), 'rewrite')} ran on {target}: {listed}.")
    return lines


def changes(run: Run) -> list[str]:
    """Entries that pass now, and what an upgrade has fixed and broken."""
    lines = []
    for entry in run.now_pass:
        then = entry.finding.versions.get(entry.finding.target.backend, "?")
        lines.append(f"Now passes: {entry.finding.id} failed on {then}, passes on {entry.version}.")
    return lines + [line for upgrade in run.upgrades for line in _upgrade(upgrade)]


def _upgrade(upgrade: Upgrade) -> list[str]:
    head = (
        f"{upgrade.backend} {upgrade.before} to {upgrade.after}: {len(upgrade.fixed)} fixed, "
        f"{len(upgrade.broke)} broken, {upgrade.unchanged} unchanged."
    )
    lists = {
        "Fixed": upgrade.fixed,
        "Broken": upgrade.broke,
        "Not judged in both": upgrade.uncompared,
    }
    return [head, *(f"{label}: {', '.join(ids)}" for label, ids in lists.items() if ids)]


def remarks(run: Run) -> list[str]:
    return [*run.notes, *_untraced(run), *["The run was interrupted."] * run.interrupted]


def _untraced(run: Run) -> list[str]:
    ops = sorted({op for (op, _), tally in run.tallies.items() if tally.by_differences})
    sentence = (
        f"The reference could not be traced for {some(ops)}, so the gradients there were checked "
        "less closely, by finite differences."
    )
    return [sentence] if ops else []
