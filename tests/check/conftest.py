import functools

import hypothesis
import pytest

import tensorfuzz
from tensorfuzz.testing.journal import JOURNAL


@pytest.fixture
def check(tmp_path, monkeypatch):
    """A short, seeded `check` on NumPy, with a corpus of its own."""
    monkeypatch.chdir(tmp_path)
    short = hypothesis.settings(max_examples=40)
    return functools.partial(tensorfuzz.check, target="numpy", seed=0, max_abs=100, settings=short)


@pytest.fixture
def failure(check):
    def failing(*args, **options):
        with pytest.raises(tensorfuzz.Failure) as caught:
            check(*args, **options)
        return caught.value

    return failing


@pytest.fixture
def notes():
    """Gives what the summary will say about this test's checks."""
    return lambda: " ".join(note for record in JOURNAL.records for note in record["notes"])
