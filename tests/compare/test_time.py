"""Time is simulated, so nothing here depends on the machine's speed."""

import io
import time

import pytest

from tensorfuzz.testing.journal import JOURNAL

torch = pytest.importorskip("torch")


class Clock:
    def __init__(self):
        self.now, self.rows = 1.0, []

    def kernel(self, x):
        """It takes 10 ms for each row, however long."""
        self.now += 0.01 * len(x)
        self.rows.append(len(x))
        return x * 2


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    return clock


def test_time_is_a_budget_and_sizes_adapt(compare, clock, notes):
    compare(clock.kernel, lambda x: x + x, (torch.ones(4, 8),), time="20s", gradients=False)
    assert 20 <= clock.now - 1 < 23
    assert max(clock.rows) <= 100
    assert "draws were made smaller" in notes()
    assert "above 65,536" in notes()
    assert "too slow" in notes()


def test_a_huge_dim_is_left_out_if_the_work_grows_as_its_square(compare, clock, notes):
    def through_a_square(x):
        clock.now += 1e-3 + 1e-9 * len(x) ** 2
        clock.rows.append(len(x))
        return x * 2

    compare(through_a_square, lambda x: x + x, (torch.ones(5),), gradients=False)
    assert "above 65,536: the function is too slow for it" in notes()
    assert 8192 <= max(clock.rows) < 2**14


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_long_check_shows_progress_on_a_terminal(compare, clock, monkeypatch):
    monkeypatch.setattr(JOURNAL, "terminal", terminal := Terminal())
    compare(clock.kernel, lambda x: x + x, (torch.ones(4, 8),), time=5, gradients=False)
    assert " cases, 3 s" in terminal.getvalue()
    assert terminal.getvalue().endswith("\x1b[K")
