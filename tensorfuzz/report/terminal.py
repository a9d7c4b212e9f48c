"""Progress and the closing summary: live on a terminal, plain lines in a log."""

from __future__ import annotations

import textwrap
import time
from collections import Counter, defaultdict
from types import TracebackType

from rich.console import Console
from rich.live import Live
from rich.text import Text

from tensorfuzz.model.finding import SEVERITIES
from tensorfuzz.model.run import Failed, Run
from tensorfuzz.model.tally import Tally
from tensorfuzz.report.failure import describe, printable

_COLOURS = {"crash": "bold red", "wrong": "bold red", "edge": "yellow", "imprecise": "cyan"}
_LOG_SECONDS = 15.0
# An op that is inconclusive more often than this was checked too weakly.
_WEAK_SHARE = 0.1


class TerminalReporter:
    def __init__(self, show_all: bool = False) -> None:
        """Findings that fail the run are shown in full, and with `show_all` the others too."""
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._live = Live(console=self._console, transient=True, auto_refresh=False)
        self._show_all, self._shown = show_all, time.monotonic()

    def __enter__(self) -> TerminalReporter:
        if self._console.is_terminal:
            self._live.start()
            self._live.update(Text("Starting the frameworks..."), refresh=True)
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._live.stop()

    def _say(self, text: str = "") -> None:
        self._console.print(printable(text))

    def __call__(self, run: Run, failed: Failed | None) -> None:
        if failed is not None and (self._show_all or failed.finding.fails(run.fail_on)):
            head, _, body = describe(failed.finding, failed.path).partition("\n")
            self._console.print(
                Text.assemble((head, _COLOURS[failed.finding.severity]), f"\n{body}\n")
            )
        if time.monotonic() - self._shown > (0.2 if self._live.is_started else _LOG_SECONDS):
            self._shown = time.monotonic()
            if self._live.is_started:
                self._live.update(
                    Text("\n".join([*_target_lines(run), _progress(run)])), refresh=True
                )
            else:
                self._say(_progress(run))

    def summarise(self, run: Run) -> None:
        self._live.stop()
        if not self._show_all:
            self._list_quiet_findings(run)
        for entry in run.now_pass:
            then = entry.finding.versions.get(entry.finding.target.backend, "?")
            self._say(
                f"Now passes: {entry.finding.id} failed on {then}, passes on {entry.version}."
            )
        by_reason = defaultdict(list)
        for skipped in run.skipped:
            by_reason[skipped.reason].append(skipped.what)
        for reason, names in by_reason.items():
            self._paragraph(f"Skipped ({reason}): {', '.join(names)}")
        self._list_unchecked(run)
        for line in (*_target_lines(run), *run.faults):
            self._say(line)
        failing = sum(failed.finding.fails(run.fail_on) for failed in run.failed.values())
        outcome = (
            f"{failing} at or above {run.fail_on} and not known"
            if failing
            else "none fails the run"
        )
        self._say(f"{_progress(run)}{f'; {outcome}' if run.failed else ''}. Seed {run.seed}.")
        if not run.total().cases:
            self._say("Nothing was judged, so this is not a pass.")

    def _paragraph(self, text: str) -> None:
        self._say(
            textwrap.fill(
                text, min(self._console.width, 120), subsequent_indent="  ", break_on_hyphens=False
            )
        )

    def _list_quiet_findings(self, run: Run) -> None:
        """Known and edge findings get a line each; imprecise ones only their id."""
        quiet = [failed.finding for failed in run.findings if not failed.finding.fails(run.fail_on)]
        for finding in (finding for finding in quiet if finding.severity != "imprecise"):
            known = "known " * (finding.status == "known")
            summary = textwrap.shorten(finding.mismatch.summary, 70, placeholder="...")
            self._say(
                f"{known}{finding.severity} {finding.kind}  {finding.id}  {finding.target}  {summary}"
            )
        if imprecise := [finding.id for finding in quiet if finding.severity == "imprecise"]:
            self._paragraph(f"Imprecise: {' '.join(imprecise)}")
        if quiet:
            self._say("`tensorfuzz replay ID` shows any of these in full.\n")

    def _list_unchecked(self, run: Run) -> None:
        by_op: dict[str, Tally] = defaultdict(Tally)
        for (op, _), tally in run.tallies.items():
            by_op[op].add(tally)
        shares = sorted(
            ((t.inconclusive_share, op) for op, t in by_op.items() if t.inconclusive), reverse=True
        )
        if shares:
            listed = ", ".join(
                f"{op} {share:.1%}{' (!)' * (share > _WEAK_SHARE)}" for share, op in shares
            )
            self._paragraph(f"Inconclusive share by op, where it is not 0: {listed}")
        for target in run.versions:
            if idle := [
                op for (op, t), tally in run.tallies.items() if t == target and not tally.cases
            ]:
                self._paragraph(f"Nothing judged on {target} for: {', '.join(idle)}")


def _target_lines(run: Run) -> list[str]:
    lines = []
    for target, version in run.versions.items():
        total = run.total(target)
        ops = sum(tally.cases > 0 for (_, where), tally in run.tallies.items() if where == target)
        lines.append(
            f"{target} {version}: {total.cases:,} cases judged in {ops} ops, "
            f"{total.derivatives:,} with derivatives; {total.inconclusive.total():,} inconclusive, "
            f"{total.unsupported.total():,} unsupported"
            + f"; {total.graphs:,} graphs"
            * (total.graphs > 0)
        )
    return lines


def _progress(run: Run) -> str:
    counts = Counter(failed.finding.severity for failed in run.failed.values())
    found = ", ".join(f"{counts[name]} {name}" for name in reversed(SEVERITIES) if counts[name])
    cases = sum(tally.cases for tally in run.tallies.values())
    return (
        f"{run.seconds:.0f} s, {cases:,} cases, {f'findings: {found}' if found else 'no findings'}"
    )
