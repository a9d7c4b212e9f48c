"""Tying a device's errors to the call that caused them. Imports NumPy and the standard library.

Kernels run asynchronously, so an error may surface in a later call. Some errors are sticky: they
leave the device unusable until the process ends, and the device is then said to be lost.
"""

from __future__ import annotations

import numpy as np

from tensorfuzz.backends.device_errors import is_out_of_memory, sticky_error
from tensorfuzz.model.target import is_accelerator
from tensorfuzz.workers.execute import Executor, Message
from tensorfuzz.workers.messages import cause

# An exception's type and message.
Error = tuple[str, str]
_PROBE_DTYPES = ("float32", "float16", "int32")


class DeviceWatch:
    """Runs an executor's calls, and after each checks that its accelerator still works."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        # For each accelerator that has started, a dtype that it can hold.
        self._dtypes: dict[str, str] = {}

    def start(self, device: str) -> Error | None:
        """Initialises an accelerator. Gives the error if it does not work; a full one does."""
        if device in self._dtypes or not is_accelerator(device):
            return None
        first = None
        for dtype in _PROBE_DTYPES:
            error = self._probe(device, dtype)
            if error is None or is_out_of_memory(error[1], True):
                self._dtypes[device] = dtype
                return None
            first = first or error
        return first

    def run(self, call: Message) -> Message:
        """The executor's reply, or the error that came late, or the one that "lost" the device."""
        device = call["device"]
        try:
            reply = self._executor.run(call)
        except Exception as error:
            # The guards use the device after the call, and fail if it is lost or full.
            is_lost = device in self._dtypes and self._failure(device)
            if not (is_lost or is_out_of_memory(str(error), is_accelerator(device))):
                raise
            reply = {"raised": (type(error).__name__, cause(str(error)), False, "call")}
        errors: list[Error] = [reply["raised"][:2]] if "raised" in reply else []
        persists = False
        if device in self._dtypes and (late := self._failure(device)):
            errors.append(late)
            persists = self._failure(device) is not None
        # A library may report a sticky error in words of its own, so the driver's are preferred.
        sticky = [error for error in errors if sticky_error(error[1])]
        if sticky or persists:
            return {"lost": _headline((sticky or errors)[0])}
        return (
            {"raised": (*errors[0], False, "call")} if errors and "raised" not in reply else reply
        )

    def _failure(self, device: str) -> Error | None:
        error = self._probe(device, self._dtypes[device])
        return None if error and is_out_of_memory(error[1], True) else error

    def _probe(self, device: str, dtype: str) -> Error | None:
        """Waits for the device's kernels, and copies one element there and back."""
        runtime = self._executor.runtime
        try:
            runtime.get("synchronize", lambda device: None)(device)
            runtime["to_numpy"](runtime["to_tensor"](np.ones(1, dtype), dtype, device))
        except Exception as error:
            return type(error).__name__, cause(str(error))
        return None


def _headline(error: Error) -> Error:
    """The error with only the line that names its cause. The others advise on debugging."""
    lines = error[1].splitlines() or [""]
    return error[0], next(filter(sticky_error, lines), lines[0]).strip()[:400]
