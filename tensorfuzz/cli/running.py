"""The commands that run cases or quote them."""

from __future__ import annotations

import contextlib
import json
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensorfuzz.campaign.config import merged_values, parse_pythons
from tensorfuzz.campaign.fuzzing import fuzz
from tensorfuzz.campaign.ledger import Listener
from tensorfuzz.campaign.replaying import replay_corpus
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.cli.config import build_options
from tensorfuzz.cli.files import check_writable, write_text
from tensorfuzz.cli.output import dispensable_output
from tensorfuzz.corpus.store import Corpus, Unreadable
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.run import Run
from tensorfuzz.ops import loading
from tensorfuzz.report.html import as_html
from tensorfuzz.report.junit import as_junit
from tensorfuzz.report.markdown import as_markdown
from tensorfuzz.report.summary import as_json
from tensorfuzz.report.terminal import TerminalReporter

# JSON comes last, so that it tells of any report that could not be written.
_REPORTS: dict[str, Callable[[Run], str]] = {
    "html": as_html,
    "markdown": as_markdown,
    "junit": as_junit,
    "json": lambda run: json.dumps(as_json(run), indent=2) + "\n",
}


@contextlib.contextmanager
def _stop_on_signals() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM ends a run in order. Supervisors often send several."""
    stop, numbers = threading.Event(), (signal.SIGINT, signal.SIGTERM)

    def handle(*_: object) -> None:
        if not stop.is_set():
            stop.set()

    before = [signal.signal(number, handle) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before):
            signal.signal(number, handler)


def _reported(
    work: Callable[[Listener, threading.Event], Run],
    flags: Mapping[str, Any],
    reporter: TerminalReporter,
) -> int:
    values = merged_values(flags)
    paths = {name: Path(values[name]) for name in _REPORTS if name in values}
    for path in paths.values():
        check_writable(path)
    with dispensable_output(), _stop_on_signals() as stop, reporter:
        result = work(reporter, stop)
        for name, path in paths.items():
            try:
                write_text(path, _REPORTS[name](result))
            except UsageError as error:
                result.faults.append(str(error))
        reporter.summarise(result)
    return result.exit_status


def run(flags: Mapping[str, Any]) -> int:
    options = build_options(**flags)
    reporter = TerminalReporter(budget=options.seconds if options.examples is None else None)
    return _reported(lambda listener, stop: fuzz(options, listener, stop), flags, reporter)


def replay(names: Sequence[str], baseline: list[str], flags: Mapping[str, Any]) -> int:
    options = replace(build_options(**flags), scheduler=None)
    earlier = parse_pythons(baseline, "--baseline")
    return _reported(
        lambda listener, stop: replay_corpus(options, names, listener, stop, earlier),
        flags,
        TerminalReporter(show_all=bool(names)),
    )


def repro(name: str, form: str, flags: Mapping[str, Any]) -> str:
    options = build_options(**flags)
    loading.load(options.load)
    entry = Corpus(options.corpus).find(name)
    if isinstance(entry, Unreadable):
        raise UsageError(str(entry))
    return script_for(entry.finding, options.modes, entry.path.parent, form)
