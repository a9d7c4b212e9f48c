"""Recognising a device's errors by their text. Imports only the standard library."""

from __future__ import annotations

import re

_ASSERTS = ("device-side assert triggered", "CUDA_ERROR_ASSERT")
# CUDA's sticky errors, in the runtime's words and by the driver's names. After one, every call
# on the device fails until the process ends.
_STICKY = (
    *_ASSERTS,
    *("an illegal memory access was encountered", "CUDA_ERROR_ILLEGAL_ADDRESS"),
    *("an illegal instruction was encountered", "CUDA_ERROR_ILLEGAL_INSTRUCTION"),
    *("misaligned address", "CUDA_ERROR_MISALIGNED_ADDRESS"),
    *("not supported on global/shared address space", "CUDA_ERROR_INVALID_ADDRESS_SPACE"),
    *("invalid program counter", "CUDA_ERROR_INVALID_PC"),
    *("hardware stack error", "CUDA_ERROR_HARDWARE_STACK_ERROR"),
    *("unspecified launch failure", "CUDA_ERROR_LAUNCH_FAILED"),
    *("the launch timed out and was terminated", "CUDA_ERROR_LAUNCH_TIMEOUT"),
    *("uncorrectable ECC error encountered", "CUDA_ERROR_ECC_UNCORRECTABLE"),
)
_DRIVER = re.compile(r"(?i:cuda)|\bHIP\b")
_GPU_IS_FULL = re.compile(
    r"(CUDA|HIP|XPU|MPS backend)( error)?\W+out of memory|Out of memory error on GPU"
    r"|CUDA_ERROR_OUT_OF_MEMORY|CU[A-Z]+(_STATUS)?_ALLOC_FAILED|_DEVICE_ALLOCATION_FAILED"
)
# A host runs out of memory in these words too.
_IS_FULL = re.compile(
    r"(?i)out of memory|OOM when allocating|failed to allocate (memory|request)"
    r"|Dst tensor is not initialized"
)


def sticky_error(text: str) -> str | None:
    """The words in an error's text that say that the device is now unusable, if there are any."""
    phrase = next((phrase for phrase in _STICKY if phrase in text), None)
    return phrase if _DRIVER.search(text) else None


def is_device_assert(text: str) -> bool:
    """True for a failed check in a kernel, which is how a GPU refuses an index out of range."""
    return sticky_error(text) in _ASSERTS


def is_out_of_memory(text: str, on_accelerator: bool) -> bool:
    """True if an accelerator's memory ran out. The host's running out may be the op's fault."""
    return bool(_GPU_IS_FULL.search(text) or (on_accelerator and _IS_FULL.search(text)))
