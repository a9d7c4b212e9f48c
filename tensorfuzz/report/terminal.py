"""Progress and the closing summary: live on a terminal, plain lines in a log."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from itertools import groupby
from types import TracebackType

from rich.console import Console
from rich.live import Live
from rich.text import Text

from tensorfuzz.model.finding import Finding
from tensorfuzz.model.run import Failed, Run
from tensorfuzz.report import accuracy, excuses, phrases
from tensorfuzz.report.failure import describe
from tensorfuzz.report.grouping import by_cause
from tensorfuzz.report.phrases import one_line, plain

_COLOURS = {"crash": "bold red", "wrong": "bold red", "edge": "yellow", "imprecise": "cyan"}
_LIVE_SECONDS, _LOG_SECONDS = 0.25, 15.0
# More findings than this that fail nothing are counted, not listed.
_LISTED = 15


def finding_line(finding: Finding) -> str:
    summary = textwrap.shorten(finding.mismatch.summary, 70, placeholder="...")
    status = "" if finding.status == "new" else f"{finding.status} "
    what = f"{status}{finding.severity} {finding.kind}"
    return plain(f"{what}  {finding.id}  {finding.target}  {summary}")


class TerminalReporter:
    def __init__(self, show_all: bool = False, budget: float | None = None) -> None:
        """Findings that fail the run are shown in full, and with `show_all` the others too."""
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._live = Live(console=self._console, transient=True, auto_refresh=False)
        self._show_all, self._budget, self._shown = show_all, budget, 0.0

    def __enter__(self) -> TerminalReporter:
        if self._console.is_terminal and not self._console.is_dumb_terminal:
            self._live.start()
            self._live.update(Text("Starting the frameworks..."), refresh=True)
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._live.stop()

    def _say(self, text: str = "") -> None:
        self._console.print(plain(text))

    def _paragraph(self, text: str) -> None:
        width = min(self._console.width, 120) if self._console.is_terminal else 120
        self._say(
            textwrap.fill(
                text, width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
            )
        )

    def __call__(self, run: Run, failed: Failed | None) -> None:
        if failed is not None and (self._show_all or failed.finding.fails(run.fail_on)):
            head, _, body = plain(describe(failed.finding, failed.path)).partition("\n")
            self._console.print(
                Text.assemble((head, _COLOURS[failed.finding.severity]), f"\n{body}\n")
            )
        live = self._live.is_started
        # A night's log gets a line every few minutes.
        apart = _LIVE_SECONDS if live else max(_LOG_SECONDS, run.seconds / 50)
        if run.seconds - self._shown > apart or (live and not self._shown):
            self._shown = run.seconds
            if live:
                self._live.update(
                    Text("\n".join([*_targets(run), self._status(run)])), refresh=True
                )
            else:
                self._say(self._status(run))

    def _status(self, run: Run) -> str:
        parts = [phrases.progress(run)]
        if run.waiting:
            parts.append(f"{len(run.waiting):,} of {len(run.tallies):,} wait for a first turn")
        if self._budget is not None:
            parts.append(f"{max(self._budget - run.seconds, 0):.0f} s left")
        return "; ".join(parts)

    def summarise(self, run: Run) -> None:
        self._live.stop()
        if not self._show_all:
            self._list_quiet_findings(run)
        for line in (*phrases.gaps(run), *excuses.masked_cases(run), *excuses.mostly_masked(run)):
            self._say(one_line(line))  # Unwrapped, since it may hold a command to copy.
        paragraphs = (phrases.inconclusive_shares(run), accuracy.worst(run), *phrases.rewrites(run))
        for paragraph in filter(None, paragraphs):
            self._paragraph(paragraph)
        counts = (*_targets(run), *_elements(run))
        for line in (*counts, *phrases.changes(run), *phrases.remarks(run), *run.faults):
            self._say(one_line(line))
        if not self._show_all:
            self._list(run.failing)
        self._say(f"{phrases.progress(run)}. {phrases.verdict(run)}{phrases.seed(run)}")

    def _list(self, findings: list[Failed]) -> None:
        for cost, groups in groupby(by_cause(findings), lambda group: group[0].finding.cost):
            self._say(f"{cost.capitalize()}:")
            for first, *others in groups:
                self._say(finding_line(first.finding))
                for other in others:
                    self._say(f"  likely the same cause: {finding_line(other.finding)}")

    def _list_quiet_findings(self, run: Run) -> None:
        quiet = [failed for failed in run.findings if not failed.finding.fails(run.fail_on)]
        if not quiet:
            return
        if len(quiet) <= _LISTED:
            self._list(quiet)
        else:
            by_target = defaultdict(list)
            for failed in quiet:
                by_target[failed.finding.target].append(failed.finding)
            self._say(f"{len(quiet):,} findings do not fail the run:")
            for target, findings in sorted(by_target.items()):
                ops = phrases.counted(len({finding.op for finding in findings}), "op")
                self._say(f"  {target}: {phrases.census(findings)}, in {ops}")
        self._say(
            "`tensorfuzz corpus list` lists findings; `tensorfuzz corpus show ID` shows one.\n"
        )


def _elements(run: Run) -> list[str]:
    total = run.total()
    counts = total.judged_elements, total.inconclusive_elements
    return [f"In outputs and derivatives: {phrases.elements(*counts)}."] if any(counts) else []


def _targets(run: Run) -> list[str]:
    lines = []
    for target, tallies in run.by_target().items():
        counts = phrases.target_counts(tallies)
        covered = [phrases.counted(counts["ops"], "op")] * bool(
            counts["ops"] or not counts["programs"]
        )
        covered += [phrases.counted(counts["programs"], "program")] * bool(counts["programs"])
        line = (
            f"{target} {run.versions.get(target, '?')}: {counts['cases']:,} cases judged in "
            f"{' and '.join(covered)}, {counts['derivatives']:,} with derivatives; "
            f"{counts['inconclusive']:,} inconclusive, {counts['unsupported']:,} unsupported"
        )
        lines.append(one_line(line + f"; {counts['graphs']:,} graphs" * (counts["graphs"] > 0)))
    return lines
