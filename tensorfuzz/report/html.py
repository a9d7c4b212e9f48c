"""A run as one HTML page that needs no other file and no network."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from importlib import resources

import jinja2
from markupsafe import Markup

from tensorfuzz.model.finding import Finding
from tensorfuzz.model.run import Run
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target
from tensorfuzz.report import accuracy, excuses, phrases, plot
from tensorfuzz.report.failure import describe_call, needs
from tensorfuzz.report.grouping import by_cause

_SHADES = 5


@dataclass(frozen=True)
class _Cell:
    label: str
    title: str
    # 0 for nothing judged, and up to _SHADES for the most cases.
    shade: int
    # Percentages of all the cell's cases.
    inconclusive: int
    unsupported: int
    # The first finding of the op on the target.
    finding: Finding | None


def _cell(tally: Tally, waiting: bool, most: int, finding: Finding | None) -> _Cell:
    inconclusive, unsupported = tally.inconclusive.total(), tally.unsupported.total()
    every = max(tally.cases + inconclusive + unsupported, 1)
    counts = f"{tally.cases:,} judged, {inconclusive:,} inconclusive, {unsupported:,} unsupported"
    elements = phrases.elements(tally.judged_elements, tally.inconclusive_elements)
    reasons = (tally.inconclusive + tally.unsupported).most_common(4)
    return _Cell(
        label="no turn" if waiting and not tally.cases else f"{tally.cases:,}",
        title="\n".join([counts, elements, *(f"{count:,}: {reason}" for reason, count in reasons)]),
        shade=math.ceil(_SHADES * math.log1p(tally.cases) / math.log1p(most)),
        inconclusive=math.ceil(100 * inconclusive / every),
        unsupported=math.ceil(100 * unsupported / every),
        finding=finding,
    )


def _cells(run: Run) -> dict[tuple[str, Target], _Cell]:
    first = {(f.finding.op, f.finding.target): f.finding for f in reversed(run.findings)}
    most = max([1, *(tally.cases for tally in run.tallies.values())])
    return {
        key: _cell(tally, key in run.waiting, most, first.get(key))
        for key, tally in run.tallies.items()
    }


def _shown(value: object) -> object:
    return value if isinstance(value, Markup) else phrases.plain(value)


def as_html(run: Run) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["grouped"] = "{:,}".format
    environment.tests["web_address"] = lambda link: bool(re.match(r"https?://", link))
    files = resources.files(__package__)
    return environment.from_string((files / "page.html").read_text("utf-8")).render(
        run=run,
        style=Markup((files / "page.css").read_text("utf-8")),
        cells=_cells(run),
        accuracy=accuracy,
        by_cause=by_cause,
        excuses=excuses,
        masked=run.total().excused_by,
        phrases=phrases,
        plot=plot,
        describe_call=describe_call,
        needs=needs,
    )
