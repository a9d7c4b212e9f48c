"""The part of the backend that runs beside the framework. Bindings see every name here."""

import numpy as np
import planted


def version():
    return planted.__version__


def devices():
    return ["cpu"]


def to_tensor(array, dtype, device):
    if dtype == "bfloat16":
        raise TypeError("planted has no bfloat16")
    return array.astype(dtype)


def to_numpy(tensor):
    return np.asarray(tensor)


def dtype_name(tensor):
    return np.asarray(tensor).dtype.name
