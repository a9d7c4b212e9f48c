import os

import pytest

from tensorfuzz.backends.registry import get_backend, is_available, missing_message
from tensorfuzz.campaign.job import Job
from tests.support import PYTHONS

pytest_plugins = ["pytester"]


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for backend in map(get_backend, marker.args):
            if not is_available(backend, PYTHONS):
                (pytest.fail if os.environ.get("CI") else pytest.skip)(missing_message(backend))


@pytest.fixture(scope="session")
def job():
    """Workers that all tests share, since importing a framework takes seconds."""
    shared = Job(PYTHONS)
    yield shared
    shared.close()
