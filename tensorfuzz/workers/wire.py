"""Messages between the engine and a worker. Both sides import this, the worker maybe on 3.10.

Messages hold built-in types only, since arrays pickled by NumPy 2 do not load in NumPy 1.
"""

from __future__ import annotations

import io
import pickle
import socket
import struct
from typing import Any, TypeAlias

import numpy as np

# The dtype that the tensor has, the dtype of the bytes, the shape, and the bytes.
Packed: TypeAlias = tuple[str, str, tuple[int, ...], bytes]
_LENGTH = struct.Struct("<Q")
_FROM_ANOTHER_PACKAGE = 2


def pack(values: np.ndarray, dtype: str) -> Packed:
    """Values in a dtype of ml_dtypes travel as float32, since the other side may lack that."""
    if values.dtype.isbuiltin == _FROM_ANOTHER_PACKAGE:
        values = values.astype(np.float32)
    return dtype, values.dtype.str, values.shape, values.tobytes()


def unpack(packed: Packed) -> np.ndarray:
    _, stored, shape, data = packed
    return np.frombuffer(data, stored).reshape(shape)


def send(channel: socket.socket, message: Any) -> None:
    data = pickle.dumps(message, protocol=5)
    channel.sendall(_LENGTH.pack(len(data)) + data)


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"a message holds {module}.{name}, which is not plain data")


def receive(channel: socket.socket, trusted: bool = True) -> Any:
    """The next message; raises EOFError once the other side is gone.

    One that is not `trusted` can name no class or function, and so runs no code here.
    """
    (length,) = _LENGTH.unpack(_read(channel, _LENGTH.size))
    data = _read(channel, length)
    return pickle.loads(data) if trusted else _PlainData(io.BytesIO(data)).load()


def _read(channel: socket.socket, count: int) -> bytearray:
    buffer = bytearray(count)
    rest = memoryview(buffer)
    while rest:
        received = channel.recv_into(rest)
        if not received:
            raise EOFError
        rest = rest[received:]
    return buffer
