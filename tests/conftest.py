import pytest

from tensorfuzz.backends.registry import get_backend, is_available, missing_message
from tensorfuzz.campaign.job import Job
from tests.support import COMPILER, PYTHONS, lacking

pytest_plugins = ["pytester"]


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for backend in map(get_backend, marker.args):
            if not is_available(backend, PYTHONS):
                lacking(missing_message(backend))
    compiles = "torch:compile" in item.name or item.get_closest_marker("needs_compiler")
    if compiles and COMPILER is None:
        lacking("it needs a C++ compiler")


@pytest.fixture(scope="session")
def job():
    """Workers that all tests share, since importing a framework takes seconds."""
    shared = Job(PYTHONS)
    yield shared
    shared.close()
