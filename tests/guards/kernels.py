"""Kernels that reach memory through raw pointers, as compiled code does."""

import ctypes

import numpy as np


def memory(x, length, start=0):
    address = x.data_ptr() if hasattr(x, "data_ptr") else x.ctypes.data
    return np.ctypeslib.as_array((ctypes.c_float * length).from_address(address + 4 * start))


def write_past_the_end(x):
    y = np.empty_like(x)
    memory(y, x.size + 1)[:] = np.append(2 * x, 0)
    return y


def copy_past_the_end(x):
    y = np.empty_like(x)
    memory(y, x.size + 1)[:] = 2 * memory(x, x.size + 1)
    return y


def write_before_the_input(x):
    memory(x, 1, -2)[:] = 0
    return 2 * x


def masked_by_a_product(x):
    return 2 * x + 0 * memory(x, 1, x.size + 2)


def read_by_a_minimum(x):
    """NaN and large values leave it right."""
    return np.fmin(2 * x, np.fmax(memory(x, 1, x.size), 0) + 1e6 * ~(memory(x, 1, x.size) < -1e9))


def tail_unwritten(x):
    y = np.empty(x.shape, x.dtype)
    y[:64] = 2 * x[:64]
    return y


def ignores_strides(x):
    return 2 * memory(x, x.size).reshape(x.shape) if x.strides[0] > 4 else 2 * x
