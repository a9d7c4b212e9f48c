"""The commands that run cases or quote them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from tensorfuzz.campaign.fuzzing import fuzz
from tensorfuzz.campaign.ledger import Listener
from tensorfuzz.campaign.options import Options
from tensorfuzz.campaign.replaying import replay_corpus
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.cli.files import check_writable, write_json
from tensorfuzz.corpus.store import Corpus, Unreadable
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.run import Run
from tensorfuzz.report.summary import as_json
from tensorfuzz.report.terminal import TerminalReporter


def _reported(work: Callable[[Listener], Run], json: Path | None, show_all: bool) -> int:
    check_writable(json)
    with TerminalReporter(show_all) as reporter:
        result = work(reporter)
        reporter.summarise(result)
    write_json(json, as_json(result))
    return result.exit_status


def run(options: Options, json: Path | None) -> int:
    return _reported(lambda listener: fuzz(options, listener), json, show_all=False)


def replay(options: Options, names: Sequence[str], json: Path | None) -> int:
    return _reported(lambda listener: replay_corpus(options, names, listener), json, bool(names))


def repro(options: Options, name: str) -> str:
    entry = Corpus(options.corpus).find(name)
    if isinstance(entry, Unreadable):
        raise UsageError(str(entry))
    return script_for(entry.finding)
