"""A kernel that kills the process of its check."""

import signal
import subprocess
import sys

import pytest

_CHECK = """
import ctypes, hypothesis, os, tensorfuzz

def kernel(x):
    if x.size > 40 and not os.path.exists("mended"):
        ctypes.string_at(0)
    return 2 * x

settings = hypothesis.settings(max_examples=40)
tensorfuzz.check(kernel, lambda x: 2 * x, "(n)->(n)", target="numpy", seed=0, settings=settings)
"""


def run(folder):
    (folder / "dying.py").write_text(_CHECK)
    return subprocess.run([sys.executable, "dying.py"], cwd=folder, capture_output=True, text=True)


def test_the_next_run_says_so_and_replays_it_isolated(tmp_path):
    assert run(tmp_path).returncode == -signal.SIGSEGV
    assert len(list(tmp_path.glob(".tensorfuzz/corpus/*.running"))) == 1
    second = run(tmp_path)
    assert second.returncode == 1
    assert "An earlier run died during this check" in second.stderr
    assert "CRASH crash" in second.stderr
    assert "float32[41]" in second.stderr
    assert [path.suffix for path in tmp_path.glob(".tensorfuzz/corpus/*")] == [".json"]
    third = run(tmp_path)
    assert (third.returncode, "CRASH crash" in third.stderr) == (1, True)
    (tmp_path / "mended").touch()
    assert run(tmp_path).returncode == 0


@pytest.mark.nightly
def test_a_file_that_was_cut_short_still_isolates_the_next_run(tmp_path):
    run(tmp_path)
    (path,) = tmp_path.glob(".tensorfuzz/corpus/*.running")
    path.write_bytes(path.read_bytes()[:20])
    second = run(tmp_path)
    assert (second.returncode, "CRASH crash" in second.stderr) == (1, True)
