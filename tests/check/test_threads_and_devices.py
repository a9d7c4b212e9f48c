"""A fork is no safe copy of a process with threads or a device, and `isolate` must not mind."""

import ctypes
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import COMPILER

SIGNATURE = "(n)->(n)"
_POOL = """
import os
from concurrent.futures import ThreadPoolExecutor
import hypothesis, tensorfuzz

POOL = ThreadPoolExecutor(1)
POOL.submit(int).result()

def kernel(x):
    if x.size > LONGEST:
        os.abort()
    return POOL.submit(lambda: 2 * x).result()
"""
_CHECK = """
import hypothesis, tensorfuzz
tensorfuzz.check(kernel, lambda x: 2 * x, "(n)->(n)", isolate=True, seed=0, max_abs=100,
                 settings=hypothesis.settings(max_examples=15))
"""
_DEVICE = """
import torch
torch.utils.backend_registration._setup_privateuseone_for_python_backend()
torch.ones(1, requires_grad=True).sum().backward()

def kernel(x):
    return 2 * x
"""
_OPENMP = """
void twice(const float *x, float *y, long n) {
    #pragma omp parallel for num_threads(2)
    for (long i = 0; i < n; i++) y[i] = 2 * x[i];
}
"""


def double(x):
    return 2 * x


def script(folder, text):
    (folder / "script.py").write_text(text)
    return subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)


def test_a_kernel_with_a_modules_thread_pool_passes(tmp_path):
    (tmp_path / "kernels.py").write_text(_POOL + "LONGEST = 10**9")
    result = script(tmp_path, "from kernels import kernel" + _CHECK)
    assert result.returncode == 0, result.stderr
    assert "run in a new process" in result.stderr


def test_and_its_crash_is_still_only_a_finding(tmp_path):
    (tmp_path / "kernels.py").write_text(_POOL + "LONGEST = 3")
    result = script(tmp_path, "from kernels import kernel" + _CHECK)
    assert result.returncode == 1
    assert "CRASH crash" in result.stderr


def test_a_closure_over_a_thread_pool_passes_and_is_said_not_to_be_isolated(check, notes):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        check(lambda x: pool.submit(double, x).result(), double, SIGNATURE, isolate=True)
    assert "NOT isolated" in notes()


@pytest.mark.needs_compiler
def test_a_kernel_with_openmp_threads_passes_in_a_fork(check, notes, tmp_path):
    import numpy as np

    (tmp_path / "twice.c").write_text(_OPENMP)
    build = [COMPILER, "-x", "c", "-shared", "-fPIC", "-fopenmp", "twice.c", "-o", "twice.so"]
    subprocess.run(build, check=True)
    library, home = ctypes.CDLL(str(tmp_path / "twice.so")), set()

    def kernel(x):
        home.add(os.getpid())
        x, y = np.ascontiguousarray(x), np.empty(x.shape, x.dtype)
        library.twice(x.ctypes, y.ctypes, ctypes.c_long(x.size))
        return y

    kernel(np.ones(100, np.float32))
    home.clear()
    check(kernel, double, SIGNATURE, isolate=True)
    assert (home, notes()) == (set(), "")


@pytest.mark.needs("torch")
def test_gradients_pass_once_a_device_has_started_autograds_threads(tmp_path):
    result = script(tmp_path, _DEVICE + _CHECK)
    assert result.returncode == 0, result.stderr
    assert "run in a new process" in result.stderr
