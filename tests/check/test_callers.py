"""`check` from elsewhere than a plain pytest test, and on a platform that has less."""

import re
import shlex
import subprocess
import sys

import hypothesis
import pytest
from hypothesis import strategies as st

import tensorfuzz

_CHECK = 'tensorfuzz.check(lambda x: {} * x, lambda x: 2 * x, "(n)->(n)", max_abs=9, seed=0{})'
WRONG, RIGHT = _CHECK.format(3, ""), _CHECK.format(2, "")
UNITTEST = f"""
import unittest, tensorfuzz
class Tests(unittest.TestCase):
    def test_it(self):
        {WRONG}
"""
# Hides what only POSIX has, after the dependencies have seen the real platform.
WITHOUT_POSIX = """
import hypothesis, numpy, psutil, scipy.special, os, signal, socket, sys
for name in ("resource", "fcntl", "termios", "pwd"):
    sys.modules[name] = None
for name in ("fork", "killpg", "setsid", "O_NOFOLLOW", "O_NONBLOCK", "sched_getaffinity", "getuid"):
    delattr(os, name)
del signal.SIGKILL, signal.SIGHUP, socket.send_fds, socket.recv_fds
import tensorfuzz
"""


def python(folder, *words):
    return subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"test_a.py": UNITTEST}, ["-m", "unittest"]),
        ({"tests/test_a.py": UNITTEST}, ["-m", "unittest", "discover", "tests"]),
        (
            {"main.py": "import lib; lib.go()", "lib.py": f"import tensorfuzz\ndef go(): {WRONG}"},
            ["main.py"],
        ),
    ],
)
@pytest.mark.sampled(3)
def test_the_printed_command_replays_the_failure(tmp_path, files, words):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    first = python(tmp_path, *words)
    line = re.search(r"^  python (.*)    tensorfuzz repro (\S+)$", first.stderr, re.MULTILINE)
    again = python(tmp_path, *shlex.split(line[1]))
    assert again.returncode == 1
    assert line[2] in again.stderr


def test_a_notebook_is_given_no_command(tmp_path):
    cell = f"exec(compile({f'import tensorfuzz; {WRONG}'!r}, 'ipykernel_7/123.py', 'exec'))"
    result = python(tmp_path, "-c", cell)
    assert "To replay it, run the check again." in result.stderr


def test_notes_are_printed_without_pytest(tmp_path):
    result = python(tmp_path, "-c", "import tensorfuzz;" + _CHECK.format(2, ', dtypes="half"'))
    assert result.returncode == 0
    assert "Nothing was judged for bfloat16" in result.stderr


def test_a_check_inside_given(check):
    @hypothesis.settings(max_examples=4, deadline=None, derandomize=True, database=None)
    @hypothesis.given(factor=st.integers(1, 5))
    def scaled(error, factor):
        check(lambda x: factor * x + error, lambda x: factor * x, "(n)->(n)")

    scaled(0)
    with pytest.raises(tensorfuzz.Failure) as caught:
        scaled(1)
    assert caught.value.finding.case.elements == 1
    assert "#" not in caught.value.finding.op


@pytest.mark.nightly
def test_a_check_needs_nothing_of_posix(tmp_path):
    assert python(tmp_path, "-c", WITHOUT_POSIX + RIGHT).stderr == ""
    for _ in ("found", "replayed"):
        assert "WRONG value" in python(tmp_path, "-c", WITHOUT_POSIX + WRONG).stderr
    isolated = python(tmp_path, "-c", WITHOUT_POSIX + _CHECK.format(2, ", isolate=True"))
    assert "UsageError: Worker processes need a POSIX system" in isolated.stderr


@pytest.mark.needs("torch")
@pytest.mark.filterwarnings("error", "ignore:.*torch.jit.script.*")
def test_a_check_of_every_derivative_warns_of_nothing(check):
    """Python warns of `~` on a bool from 3.12, which `tox -e newest` runs."""
    kinds = ["reverse", "forward", "second"]
    check(
        lambda x: x.cumsum(0) ** 2,
        lambda x: x.cumsum() ** 2,
        "(n)->(n)",
        target="torch",
        gradients=kinds,
    )


@pytest.mark.parametrize("seed", range(4))
def test_even_a_short_check_tries_a_long_dim(failure, seed):
    few = hypothesis.settings(max_examples=3)
    found = failure(
        lambda x: x[:1024].sum(), lambda x: x.sum(), "(n)->()", seed=seed, settings=few, max_abs=10
    )
    assert found.finding.case.elements > 1024
