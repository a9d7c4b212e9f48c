"""Whether a call may use Triton, and what its interpreter cannot be trusted with."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import sys

from tensorfuzz.guards.triton.arithmetic import SMALL_FLOATS
from tensorfuzz.guards.triton.patching import first_cause
from tensorfuzz.guards.triton.scope import TritonScope


def may_use_triton() -> bool:
    """A function may import its kernels on its first call, which must be repaired too."""
    is_asked_for = os.environ.get("TRITON_INTERPRET", "0") not in ("", "0")
    if is_asked_for and "triton.runtime.interpreter" not in sys.modules and _is_installed():
        importlib.import_module("triton.runtime.interpreter")
    return "triton.runtime.autotuner" in sys.modules


@functools.cache
def _is_installed() -> bool:
    return importlib.util.find_spec("triton") is not None


def triton_refusals() -> dict[str, str]:
    """By dtype, why kernels are not run in it. Where float32 is among them, none is run at all."""
    return _failed_proofs() if "triton.runtime.interpreter" in sys.modules else {}


@functools.cache
def _failed_proofs() -> dict[str, str]:
    version, failed = sys.modules["triton"].__version__, {}
    for dtype in ("float32", "float16", *SMALL_FLOATS.values()):
        try:
            reason = _flaw(dtype)
        except Exception as error:
            reason = f"fails a known {dtype} kernel with {first_cause(error)!r}"
        if reason:
            failed[dtype] = f"the interpreter of Triton {version} {reason}"
    return failed


def _flaw(dtype: str) -> str:
    from tensorfuzz.guards.triton.proof import known_kernel_is_right

    with TritonScope({}) as scope:
        assert scope.watch is not None
        if not known_kernel_is_right(dtype) or scope.watch.faults:
            return f"gets a known {dtype} kernel wrong"
        if dtype == "float32" and (known_kernel_is_right(dtype, 3) or not scope.watch.faults):
            return "cannot be watched for accesses out of bounds"
    return ""
