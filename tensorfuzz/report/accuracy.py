"""The accuracy table: each single library function's largest error, by target and dtype."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tensorfuzz.model.run import Run
from tensorfuzz.model.target import Target
from tensorfuzz_strategies.numerics import ALL

_WORST_SHOWN = 5


class Row(NamedTuple):
    op: str
    target: Target
    # The largest error by dtype.
    ulps: Mapping[str, float]


def rows(run: Run) -> list[Row]:
    """One row for each op and target whose error was measured."""
    return [Row(*key, tally.ulps) for key, tally in sorted(run.tallies.items()) if tally.ulps]


def dtypes(table: list[Row]) -> list[str]:
    """The table's columns."""
    return [dtype for dtype in ALL if any(dtype in row.ulps for row in table)]


def figure(ulps: float | None) -> str:
    """An error as a cell shows it. One that was not measured is blank."""
    if ulps is None:
        return ""
    if ulps < 100:
        return f"{ulps:.2f}"
    return f"{ulps:,.0f}" if ulps < 1e6 else f"{ulps:.1e}"


def worst(run: Run) -> str | None:
    """A sentence with the least accurate few rows, each in its least accurate dtype."""
    peaks = [(*max(ulps.items(), key=lambda cell: cell[1]), op, on) for op, on, ulps in rows(run)]
    if not peaks:
        return None
    peaks.sort(key=lambda peak: -peak[1])
    listed = "; ".join(
        f"{op} {figure(ulps)} ({dtype}, {target})"
        for dtype, ulps, op, target in peaks[:_WORST_SHOWN]
    )
    more = len(peaks) - _WORST_SHOWN
    return f"Largest errors in ULPs: {listed}." + f" --html has {more:,} more." * (more > 0)
