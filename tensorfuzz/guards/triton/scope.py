"""Triton as it is during one call: repaired, watched, and with a chosen configuration."""

from __future__ import annotations

import math
import mmap
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tensorfuzz.guards.arena import source_line
from tensorfuzz.guards.triton.arithmetic import repair_arithmetic
from tensorfuzz.guards.triton.language import repair_language
from tensorfuzz.guards.triton.patching import CannotRun, Patches, first_cause, is_kernel_frame
from tensorfuzz.guards.triton.schedule import Schedule
from tensorfuzz.guards.triton.tuning import Tuning
from tensorfuzz.guards.triton.watch import Watch

_INTERPRETER = "triton.runtime.interpreter"
_NO_GPU = "Triton finds no GPU, so set TRITON_INTERPRET=1 before it is imported (0 active drivers)"


class TritonScope(Patches):
    """`gaps` is for the `Watch`. A launch with a dtype that `refusals` explains is not run."""

    def __init__(
        self,
        gaps: Mapping[int, np.ndarray],
        config: int = 0,
        order: str | None = None,
        tracks: bool = False,
        refusals: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        self._settings = gaps, config, order, tracks
        self._refusals = refusals or {}
        self.watch: Watch | None = None
        self.has_compiled_launch = False

    def __enter__(self) -> TritonScope:
        gaps, config, order, tracks = self._settings
        with Patches() as patches:
            self.tuning = Tuning(patches, config)
            patches.wrap(sys.modules["triton.runtime.jit"].JITFunction, "run", self._compiled)
            if (interpreter := sys.modules.get(_INTERPRETER)) is not None:
                if "float32" not in self._refusals:
                    repair_arithmetic(patches)
                    repair_language(patches)
                    # The watch comes last, so that the schedule sees only what it allows.
                    if order is not None:
                        Schedule(patches, order)
                    self.watch = Watch(patches, gaps, tracks)
                patches.wrap(interpreter.GridExecutor, "__call__", self._launch)
            self.push(patches.pop_all())
        return self

    def _compiled(self, launch: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self.has_compiled_launch = True
        try:
            return launch(*args, **kwargs)
        except RuntimeError as error:
            if str(error).startswith("0 active drivers"):
                raise CannotRun(_NO_GPU) from None
            raise

    def _launch(self, launch: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        dtypes = (str(getattr(x, "dtype", "")) for x in (*args, *kwargs.values()))
        for dtype in ("float32", *(name.removeprefix("torch.") for name in dtypes)):
            if dtype in self._refusals:
                raise CannotRun(self._refusals[dtype])
        try:
            with warnings.catch_warnings():
                # NumPy warns of what a GPU does silently, and a suite may make warnings errors.
                warnings.simplefilter("ignore", RuntimeWarning)
                return launch(*args, **kwargs)
        except Exception as error:
            cause = first_cause(error)
            if isinstance(cause, NotImplementedError):
                raise CannotRun(f"Triton's interpreter: {cause}") from cause
            if isinstance(cause, CannotRun):
                raise cause from None
            if cause is not error:
                error.error_message = f"{cause!r}{_raised_where(cause)}"  # type: ignore[attr-defined]
            raise


def _raised_where(error: BaseException) -> str:
    words, traceback = "", error.__traceback__
    while traceback is not None:
        if is_kernel_frame(traceback.tb_frame):
            words = " at {}: {}".format(*source_line(traceback.tb_frame))
        traceback = traceback.tb_next
    return words


def spread_out(tensor: Any) -> Any:
    """A copy whose rows lie so far apart that the last is past 2**31 elements, if one can be made.

    Only the pages that hold its rows take memory.
    """
    import torch

    *outer, length = tensor.shape if tensor.ndim > 1 else (*tensor.shape, 1)
    rows = math.prod(outer)
    if not 3 <= rows <= 64 or 0 in tensor.stride() or not tensor.is_cpu or sys.platform != "linux":
        return tensor
    pitch = (2**31 // (rows - 1) // 128 + 1) * 128
    no_reserve = 0x4000
    size = ((rows - 1) * pitch + length) * tensor.itemsize
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | no_reserve)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    strides = [pitch * math.prod(outer[dim + 1 :]) for dim in range(len(outer))] + [1]
    whole = torch.frombuffer(memory, dtype=tensor.dtype)
    return whole.as_strided(tensor.shape, strides[: tensor.ndim]).copy_(tensor)
