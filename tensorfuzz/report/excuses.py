"""How much of a run the known findings have excused."""

from __future__ import annotations

from tensorfuzz.model.run import Run
from tensorfuzz.report.phrases import counted, some

# Of fewer cases than this, a share says little.
_ENOUGH = 10


def masked_cases(run: Run) -> list[str]:
    """Each known finding's count, the largest first."""
    counts = [f"{name} {count:,}" for name, count in run.total().excused_by.most_common()]
    return [f"Cases masked by known findings: {some(counts)}."] if counts else []


def mostly_masked(run: Run) -> list[str]:
    """A warning for each op whose cases mostly failed in a known way."""
    lines = []
    for (op, target), tally in sorted(run.tallies.items()):
        if tally.cases >= _ENOUGH and 2 * tally.excused > tally.cases:
            names = some([name for name, _ in tally.excused_by.most_common()])
            share = f"{min(tally.excused, tally.cases):,} of its {counted(tally.cases, 'case')}"
            lines.append(f"Warning: {op} on {target} mostly fails. {names} masked {share}.")
    return lines
