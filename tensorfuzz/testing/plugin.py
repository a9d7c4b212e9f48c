"""The pytest plugin. It loads in every suite, so it imports neither NumPy nor Hypothesis."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest

from tensorfuzz.testing import profiles
from tensorfuzz.testing.journal import JOURNAL

_PROPERTY = "tensorfuzz"


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if str(config.getoption("--hypothesis-profile", "")).startswith("tensorfuzz-"):
        profiles.register()
    # The capture of output is suspended here, so this is the real one.
    if os.isatty(2) and not hasattr(config, "workerinput"):
        JOURNAL.terminal = os.fdopen(os.dup(2), "w")
        config.add_cleanup(_close_terminal)
    config.pluginmanager.register(_Summary(), "tensorfuzz-summary")


def _close_terminal() -> None:
    if JOURNAL.terminal is not None:
        JOURNAL.terminal.close()
    JOURNAL.terminal = None


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, None]:
    outer = vars(JOURNAL).copy()
    seed = item.config.getoption("--hypothesis-seed", None)
    vars(JOURNAL).update(node=item.nodeid, checks={}, seed=seed, records=[])
    yield
    vars(JOURNAL).update(outer)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> None:
    # Properties reach the controller under pytest-xdist, and the --junitxml file.
    item.user_properties += [(_PROPERTY, json.dumps(record)) for record in JOURNAL.records]
    JOURNAL.records.clear()


class _Summary:
    def __init__(self) -> None:
        self._records: list[tuple[str, dict[str, Any]]] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for name, value in report.user_properties if report.when == "teardown" else ():
            if name == _PROPERTY:
                self._records.append((report.nodeid, json.loads(str(value))))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._records:
            return
        terminalreporter.section("tensorfuzz")
        for node, record in self._records:
            notes = "".join(f"\n  {note}" for note in record["notes"])
            if notes or terminalreporter.verbosity > 0:
                terminalreporter.line(f"{node}: {_counts([record])}{notes}")
        records = [record for _, record in self._records]
        terminalreporter.line(f"{len(records)} check{'s' * (len(records) > 1)}: {_counts(records)}")


def _counts(records: list[dict[str, Any]]) -> str:
    def total(key: str) -> Counter[str]:
        return sum((Counter(record[key]) for record in records), Counter())

    cases, derivatives, elements, vague_elements = (
        sum(record[key] for record in records)
        for key in ("cases", "derivatives", "judged_elements", "inconclusive_elements")
    )
    vague, unsupported = total("inconclusive"), total("unsupported")
    text = f"{cases:,} cases judged"
    text += f" in {', '.join(sorted(total('by_dtype')))}" if cases else ""
    text += f", {derivatives:,} with gradients; {vague.total():,} inconclusive"
    if vague:
        share = vague.total() / (cases + vague.total())
        text += f" ({share:.1%}, mostly: {vague.most_common(1)[0][0]})"
    text += f"; {unsupported.total():,} unsupported" if unsupported else ""
    if elements or vague_elements:
        text += f"; {elements:,} elements judged, {vague_elements:,} inconclusive"
    if errors := [(ulps, dtype) for record in records for dtype, ulps in record["ulps"].items()]:
        text += "; largest error {:.3g} ULPs, in {}".format(*max(errors))
    return text
