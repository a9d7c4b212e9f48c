"""The Triton benchmark, compiled for the device and not interpreted."""

import importlib.util
import os
from concurrent.futures import ThreadPoolExecutor

import pytest


def test_planted_faults_are_caught_and_right_kernels_pass(scenario, device):
    if importlib.util.find_spec("triton") is None:
        pytest.skip("it needs Triton")
    from benchmarks.triton_score import KERNELS

    kernels = [kernel for kernel in KERNELS if device == "cpu" or not kernel.needs_interpreter]
    print(f"{len(KERNELS) - len(kernels)} faults show only in the interpreter, and are left out.")
    # A fault may leave the device unusable, so each kernel has a process. Compiling takes longest.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 12)) as pool:
        failures = list(pool.map(lambda kernel: scenario("triton_kernel", kernel.name), kernels))
    results = list(zip(kernels, failures))
    false_alarms = {
        kernel.name: failure for kernel, failure in results if failure and not kernel.buggy
    }
    missed = [k.name for k, failure in results if k.buggy and (failure or [None])[0] != "Failure"]
    assert {kernel.buggy for kernel in kernels} == {False, True}
    assert (false_alarms, missed) == ({}, [])
