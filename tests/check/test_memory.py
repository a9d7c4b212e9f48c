"""Saved failures, waivers, and functions that remember earlier calls."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import cli

SAME = "(...,d)->(...,d)"


def double(x):
    return 2 * x


def wrong_when_long(x):
    return 2 * x + (x.shape[-1] > 20)


def test_a_failure_is_saved_and_tried_first(check, failure):
    first = failure(wrong_when_long, double, SAME, name="long").finding
    assert Path(f".tensorfuzz/corpus/{first.id}.json").exists()
    shapes = []

    def watched(x):
        shapes.append(x.shape)
        return wrong_when_long(x)

    assert failure(watched, double, SAME, name="long", seed=5).finding.id == first.id
    assert set(shapes) == {(21,)}
    check(double, double, SAME, name="long")


def test_a_saved_case_outside_the_new_contract_is_not_held_against_it(check, failure):
    failure(wrong_when_long, double, SAME, name="long")
    check(wrong_when_long, double, SAME, name="long", dims={"d": [4, 16]})


def test_a_waiver_covers_one_finding_and_no_other(check, failure):
    waive = {failure(wrong_when_long, double, SAME, name="w").finding.id: "tracked elsewhere"}
    check(wrong_when_long, double, SAME, name="w", waive=waive)
    check(wrong_when_long, double, SAME, name="w", waive=waive, corpus=False)
    other = failure(lambda x: np.abs(wrong_when_long(x)), double, SAME, name="w", waive=waive)
    assert "has negative" in other.finding.trigger


def test_a_waiver_covers_its_bug_where_that_shrinks_less_far(check, failure):
    waive = {failure(wrong_when_long, double, SAME, name="w").finding.id: "tracked elsewhere"}

    def wrong_when_longer(x):
        return wrong_when_long(x) if x.size > 70 else 2 * x

    assert failure(wrong_when_longer, double, SAME, name="w", corpus=False).finding.id not in waive
    check(wrong_when_longer, double, SAME, name="w", waive=waive, corpus=False)


def test_the_command_line_skips_a_checks_entry_and_its_script_calls_the_function(failure, tmp_path):
    finding = failure(wrong_when_long, double, SAME).finding
    assert "pytest tests/check/test_memory.py::" in " ".join(
        cli("replay", cwd=tmp_path).stdout.split()
    )
    (tmp_path / "repro.py").write_text(cli("repro", finding.id, cwd=tmp_path).stdout)
    script = subprocess.run([sys.executable, "repro.py"], capture_output=True, text=True)
    assert (script.returncode, script.stdout.strip()) == (1, "got 3.0 expected 2.0")


def cached_by_shape():
    cache = {}
    return lambda x: 2 * cache.setdefault(x.shape, x.copy())


def buffer_never_cleared():
    total = np.zeros(1, np.float32)
    return lambda x: 2 * x + np.add(total, x.size > 0, out=total) - (x.size > 0)


def stale_after_a_longer_call():
    sizes = [0]

    def fn(x):
        sizes.append(x.size)
        return 2 * x + (sizes[-2] > x.size)

    return fn


@pytest.mark.parametrize("make", [cached_by_shape, buffer_never_cleared, stale_after_a_longer_call])
def test_a_finding_keeps_the_earlier_call_that_it_needs(failure, make):
    raised = failure(make(), double, SAME, name="stateful")
    earlier, last = (case.tensors["x"].values for case in raised.finding.calls)
    assert "depend on earlier calls" in str(raised)
    assert np.array_equal(make()(last), 2 * last) or make is buffer_never_cleared
    fn = make()
    fn(earlier)
    assert not np.allclose(fn(last), 2 * last)
    assert failure(make(), double, SAME, name="stateful").finding.id == raised.finding.id
