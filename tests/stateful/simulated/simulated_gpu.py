"""A runtime that keeps NumPy's arrays on "GPUs" which start slowly and fail as CUDA's do."""

import time
from pathlib import Path

import numpy as np

_ADVICE = """
CUDA kernel errors might be asynchronously reported at some other API call, so the stacktrace \
below might be incorrect.
For debugging consider passing CUDA_LAUNCH_BLOCKING=1"""
ASSERT = f"CUDA error: device-side assert triggered{_ADVICE}"
ILLEGAL = f"CUDA error: an illegal memory access was encountered{_ADVICE}"
FULL = "CUDA out of memory. Tried to allocate 2.00 MiB. GPU 0 has a total capacity of 79.10 GiB"
# `error` is sticky, `full` has the dtypes that find no room, and `context` is the driver's memory.
STATE = {"error": None, "full": (), "context": None}


class OnDevice(np.ndarray):
    def __array_finalize__(self, source):
        self.place = getattr(source, "place", "cpu")

    def __array_wrap__(self, array, context=None, return_scalar=False):
        return moved(array, self.place)


def moved(array, device):
    result = np.asarray(array).view(OnDevice)
    result.place = device
    return result


def version():
    return np.__version__


def dtype_name(tensor):
    return tensor.dtype.name


def to_numpy(tensor):
    """Reading waits for the kernels of cuda:1. Those of cuda:0 run on a stream of their own."""
    if tensor.place == "cuda:1":
        synchronize(tensor.place)
    return np.asarray(tensor)


def devices():
    return ["cpu", "cuda:0", "cuda:1", "slow:0", "broken:0"]


def resolve_device(device):
    return "cuda:1" if device == "cuda" else device


def device_name(tensor):
    return tensor.place


def synchronize(device):
    if STATE["error"]:
        raise RuntimeError(STATE["error"])


def to_tensor(array, dtype, device):
    if device.startswith("broken"):
        raise RuntimeError("The NVIDIA driver on your system is too old")
    if device.startswith("slow") and STATE["context"] is None:
        STATE["context"], end = np.ones(2**26, np.uint8), time.process_time() + 0.8
        while time.process_time() < end:
            pass
    if device != "cpu":
        synchronize(device)
        if dtype in STATE["full"]:
            raise RuntimeError(FULL)
    return moved(array.astype(dtype), resolve_device(device))


def launch(result, error=None):
    """Returns at once, as a kernel's launch does. Its error shows only later."""
    STATE["error"] = STATE["error"] or error
    return result


def gather(x, indices, axis, error=ASSERT):
    try:
        return moved(np.take(x, indices, axis), x.place)
    except IndexError:
        return launch(x, error)


def unless_negative(x):
    """Asserts on a negative element, and leaves a file to show that it has."""
    if not (x < 0).any():
        return abs(x)
    Path("asserted").touch()
    return launch(x, ASSERT)


def fill_up(result, *dtypes):
    STATE["full"] = dtypes
    return result


def fail(message):
    raise RuntimeError(message)


def poll_for_ever():
    """Waits as a host does for a stuck kernel: with a little CPU time now and then."""
    while True:
        end = time.process_time() + 0.002
        while time.process_time() < end:
            pass
        time.sleep(0.02)
