import functools

import hypothesis
import pytest

import tensorfuzz
from tests.check.conftest import notes  # noqa: F401


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """A short, seeded `compare`, with a corpus of its own."""
    monkeypatch.chdir(tmp_path)
    short = hypothesis.settings(max_examples=12)
    return functools.partial(tensorfuzz.compare, seed=0, settings=short)


@pytest.fixture
def failure(compare):
    def failing(*args, **options):
        with pytest.raises(tensorfuzz.Failure) as caught:
            compare(*args, **options)
        assert caught.value.finding is not None, caught.value
        return caught.value

    return failing


@pytest.fixture(autouse=True)
def seeded_examples():
    pytest.importorskip("torch").manual_seed(0)
