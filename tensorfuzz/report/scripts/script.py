"""A script in parts, and the text around its statements: a header, imports and a supervisor."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tensorfuzz.backends.backend import Mode
from tensorfuzz.model.finding import Finding
from tensorfuzz.report.failure import headline, needs, printable

_MODULES = "base64 faulthandler io math os signal subprocess sys tempfile zlib"
STANDARD_IMPORTS = {"np": "import numpy as np"} | {n: f"import {n}" for n in _MODULES.split()}
# It forks before the framework is imported, since some frameworks do not survive a fork.
_SUPERVISOR = """\
import os

if os.fork():  # The bug may kill the process, so a child runs the rest.
    status = os.waitstatus_to_exitcode(os.wait()[1])
    raise SystemExit(f'It ended with status {status}.' if status else 0)
"""
_SUMMARY_LINES = 3


def time_limit(finding: Finding, mode: Mode) -> int:
    """The seconds that a script gives a call that hung or crashed, with any graph's building."""
    seconds = max(10, int(mode.patience / 3)) if mode.function else 5
    # A crash is only given a limit since heap corruption may hang the process instead.
    return seconds if finding.kind == "hang" else 6 * seconds


def comments(texts: Iterable[str], most: int | None = None) -> list[str]:
    """Comment lines for text from a framework or a corpus, which cannot end the comment."""
    flat = (printable(" ".join(text.split())) for text in texts)
    wrapper = textwrap.TextWrapper(98, break_on_hyphens=False, max_lines=most)
    return [f"# {line}" for text in flat for line in wrapper.wrap(text)]


def header(finding: Finding) -> list[str]:
    about = [headline(finding), finding.mismatch.summary, needs(finding)]
    return [
        *comments(about, _SUMMARY_LINES),
        *comments([f"{finding.reason} {finding.link}"], 2 * _SUMMARY_LINES),
    ]


def sorted_imports(imports: Iterable[str]) -> list[str]:
    return sorted(set(imports), key=lambda line: (line.startswith("from"), line))


@dataclass(frozen=True)
class Script:
    header: Sequence[str]
    imports: Sequence[str]
    # Paragraphs that run once, and then the statements that show the failure.
    definitions: Sequence[str]
    body: Sequence[str]
    # The failure kills or hangs the process.
    dies: bool

    def text(self, first_line: str, body: str) -> str:
        # The first two lines are ours, since Python reads an encoding from them.
        top = [f"# {first_line}", "#", *self.header, *[_SUPERVISOR] * self.dies, *self.imports]
        return "\n\n".join(["\n".join(top), *self.definitions, body]) + "\n"

    @property
    def statements(self) -> str:
        """The body, with blank lines around its functions and classes."""
        lines = (f"\n{s}\n" if s.startswith(("def ", "class ")) else s for s in self.body)
        return "\n".join(lines).replace("\n\n\n", "\n\n").strip()

    def __str__(self) -> str:
        first_line = "Found by tensorfuzz. Exits with status 1 while the bug is there."
        return self.text(first_line, self.statements)
