"""Source for numbers, arrays and a framework's tensors, exact and as short as can be read."""

from __future__ import annotations

import base64
import itertools
import math
import textwrap
import zlib
from typing import Any

import numpy as np

from tensorfuzz.backends.source import literal
from tensorfuzz.backends.spelling import Spelling, Unspelled
from tensorfuzz_strategies.layouts import View
from tensorfuzz_strategies.numerics import DTYPES, Array, dtype_name, in_plain_numpy

_WIDTH = 88
# More numbers than this are compressed.
_LISTED = 300
_LONG_RUN = 5
# Every framework's `ones` and `zeros` take these.
_FILLABLE = ("float32", "float64", "int32", "int64")


def number(value: Any) -> str:
    """A Python or NumPy number, in the fewest digits that give the same value in its dtype."""
    if isinstance(value, complex | np.complexfloating):
        real, imag = number(value.real), number(value.imag)
        # Arithmetic would lose the sign of a zero, and spread a NaN.
        if not np.isfinite(value) or "-0.0" in (real, imag):
            return f"complex({real}, {imag})"
        return f"{real}{'' if imag.startswith('-') else '+'}{imag}j"
    if isinstance(value, float | np.floating):
        sign = "-" * bool(math.isnan(value) and np.signbit(value))
        return sign + literal(float(str(value))).replace('"', "'")
    return literal(value.item() if isinstance(value, np.generic) else value)


def nested(values: Array) -> str:
    if values.ndim == 0:
        return number(values[()])
    return f"[{', '.join(nested(values[index, ...]) for index in range(len(values)))}]"


def _runs(values: Array) -> str:
    """The flat values, with repeats multiplied out: `[1.0] * 15 + [0.0]`."""
    runs = [(word, len(list(same))) for word, same in itertools.groupby(map(number, values.flat))]
    parts = []
    for is_long, some in itertools.groupby(runs, lambda run: run[1] >= _LONG_RUN):
        if is_long:
            parts += [f"[{word}] * {count}" for word, count in some]
        else:
            parts.append(f"[{', '.join(word for word, count in some for _ in range(count))}]")
    return " + ".join(parts)


def compressed(values: Array) -> str:
    """A flat NumPy array."""
    data = base64.b64encode(zlib.compress(values.tobytes())).decode()
    unpacked = f"zlib.decompress(base64.b64decode({data!r}))"
    return f"np.frombuffer({unpacked}, {values.dtype.name!r}).copy()"


def tensor_source(values: Array, spelling: Spelling, copies: int = 1, may_fill: bool = True) -> str:
    """A contiguous tensor with these values, repeated `copies` times along the first dim.

    It is written with `ones` or `zeros` only if `may_fill`: in a graph those are ops, not data.
    """
    dtype, plain = dtype_name(values.dtype), in_plain_numpy(values)
    if dtype not in DTYPES:
        raise Unspelled
    shape = (copies * len(values), *values.shape[1:]) if values.ndim else ()
    typed = f", dtype={spelling.dtype(dtype)}"
    is_long = values.size == 0 or math.prod(shape) > 4 or values.ndim > 2
    if may_fill and is_long and dtype in _FILLABLE:
        for name, fill in (("zeros", np.zeros_like), ("ones", np.ones_like)):
            if plain.tobytes() == fill(plain).tobytes():
                is_default = dtype == "float32" and dtype in spelling.inferred
                return f"{spelling.namespace}.{name}({shape}{'' if is_default else typed})"
    if values.size == 0:
        return f"{spelling.constructor}(np.zeros({shape}, {plain.dtype.name!r}){typed})"
    data, is_flat = _runs(plain), True
    if data.count(",") + data.count("*") > _LISTED:
        data = compressed(plain) if copies == 1 else f"np.tile({compressed(plain)}, {copies})"
    else:
        if values.size <= _LISTED and len(full := nested(plain)) <= len(data) + 20:
            data, is_flat = full, False
        if copies > 1:
            data = f"({data}) * {copies}" if " + " in data else f"{data} * {copies}"
        if len(data) > _WIDTH:
            lines = textwrap.wrap(data, _WIDTH, break_long_words=False, break_on_hyphens=False)
            data = "".join(f"\n    {line}" for line in lines)
        if dtype == "uint64" and not spelling.takes_uint64 and int(plain.max()) >= 2**63:
            data = f"np.array({data}, 'uint64')"
    source = f"{spelling.constructor}({data}{'' if dtype in spelling.inferred else typed})"
    if is_flat and values.ndim != 1:
        return spelling.reshape.format(tensor=source, shape=shape)
    return source


def view_source(storage: str, view: View, spelling: Spelling) -> str:
    """The view, of a tensor that `storage` is the source of."""
    source, spans = storage, []
    if view.axes != tuple(sorted(view.axes)):
        source = spelling.permute.format(tensor=source, axes=literal(list(view.axes)))
    arranged = view.storage.transpose(view.axes)
    for (start, stop, step), side in zip(view.slices, arranged.shape):
        span = f"{start:d}" * (start != 0) + ":" + f"{stop:d}" * (stop != side)
        spans.append(span + f":{step:d}" * (step != 1))
    while spans and spans[-1] == ":":
        spans.pop()
    source += f"[{', '.join(spans)}]" * bool(spans)
    if is_expanded(view):
        if spelling.expand is None:
            raise Unspelled
        source = spelling.expand.format(tensor=source, shape=literal(view.shape))
    return source


def is_expanded(view: View) -> bool:
    index = tuple(slice(*span) for span in view.slices)
    return bool(view.storage.transpose(view.axes)[index].shape != view.shape)
