from collections import Counter

import pytest

from tensorfuzz.backends.registry import get_backend, is_available, missing_message
from tensorfuzz.campaign.job import Job
from tensorfuzz.engine import budget
from tensorfuzz.testing import session
from tests.support import COMPILER, EVERYTHING, PYTHONS, lacking

pytest_plugins = ["pytester"]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Leaves the tests marked `nightly`, and most cases of those marked `sampled`, to the night."""
    if EVERYTHING or config.option.keyword or any("::" in arg for arg in config.args):
        return
    seen, kept, left = Counter(), [], []
    for item in items:
        test, sampled = item.nodeid.partition("[")[0], item.get_closest_marker("sampled")
        waits = item.get_closest_marker("nightly") or (sampled and seen[test] % sampled.args[0])
        (left if waits else kept).append(item)
        seen[test] += 1
    items[:] = kept
    config.hook.pytest_deselected(items=left)


def pytest_report_header():
    return [] if EVERYTHING else ["The longest tests are sampled: tox -e all-tests runs them all."]


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for backend in map(get_backend, marker.args):
            if not is_available(backend, PYTHONS):
                lacking(missing_message(backend))
    compiles = ":compile" in item.name or item.get_closest_marker("needs_compiler")
    if compiles and COMPILER is None:
        lacking("it needs a C++ compiler")


@pytest.fixture
def hasty(monkeypatch):
    """A check gives the same verdict, but ends at its first failure and hardly shrinks it."""
    monkeypatch.setattr(session, "_MOMENT", 0)
    monkeypatch.setitem(budget.SHRINK_LIMITS, "wrong", (8, 1.0))


@pytest.fixture(scope="session")
def job():
    """Workers that all tests share, since importing a framework takes seconds."""
    shared = Job(PYTHONS)
    yield shared
    shared.close()
