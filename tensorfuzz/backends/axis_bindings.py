"""Source fragments and notes that several backends share for the ops that work along axes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Binding, Convention, Lacks, Note, bind
from tensorfuzz.model.arguments import promoted, resized
from tensorfuzz_strategies.numerics import FLOATING, cast, dtype_name

# The subscript that the attribute `key` stands for.
KEY = 'tuple([slice(*k) if isinstance(k, tuple) else ... if k == "..." else k for k in key])'
# The same for a key that names tensors.
TENSOR_KEY = (
    'tuple([slice(*k) if isinstance(k, tuple) else ... if k == "..." else None if k is None'
    ' else indices if k == "indices" else mask if k == "mask" else more_indices for k in key])'
)
# The start of a subscript that reaches `axis`.
BEFORE_AXIS = "(slice(None),) * (axis % len(x.shape))"
ALL_AXES = "tuple(range(len(x.shape)))"
# The end points of linspace, as numbers or as tensors.
ENDS = "*((start, stop) if ends is None else ends)"
# Pairs of widths as one flat tuple, last dim first: for all dims, and for those of an image.
FLAT_WIDTHS = "sum(pad_width[::-1], ())"
SPATIAL_WIDTHS = "sum(pad_width[:1:-1], ())"
IMAGE_MODE = '{"reflect": "reflect", "edge": "replicate", "wrap": "circular"}[mode]'


def _pads_more_than_an_image(a: Any) -> bool:
    spatial = a.x.ndim > 2 and a.pad_width[:2] == ((0, 0), (0, 0))
    return bool(a.mode == "symmetric" or (a.mode != "constant" and not spatial))


def returning(reason: str, *rules: str, source: str) -> Convention:
    """Documented result dtypes, which a `dtype` attribute overrides."""
    return Convention(
        reason, returns=lambda a: (a.dtype,) if getattr(a, "dtype", None) else rules, source=source
    )


def rounded_step(default: str, *, source: str) -> Convention:
    """NumPy's rule for a floating `arange`, whose dtype is `default` unless one is given."""

    def reference(original: Any, start: Any, stop: Any, step: Any, dtype: str | None) -> Any:
        exact = original(start=start, stop=stop, step=step, dtype=dtype)
        dtype = dtype or (default if isinstance(step, float) else None)
        if dtype not in FLOATING:
            return exact
        first, second = cast([start, start + step], dtype)
        return float(first) + float(second - first) * np.arange(exact.size)

    return Convention("The step is dtype(start + step) - dtype(start).", reference, source=source)


def lower_median(quantile: Any, **args: Any) -> Any:
    return quantile(**args, method="lower")


ONE_AXIS = Lacks("several axes", lambda a: isinstance(a.axis, tuple))
NO_DTYPE = Lacks("a dtype argument", lambda a: a.dtype is not None)
NO_INITIAL = Lacks("an initial element", lambda a: a.include_initial)
NO_ENDS = Lacks("prepend and append", lambda a: a.prepend is not None or a.append is not None)
NO_KEEPDIMS_OF_ALL = Lacks("keepdims without an axis", lambda a: a.axis is None and a.keepdims)
NO_CORRECTION = Lacks("a correction other than 0 and 1", lambda a: a.correction not in (0, 1))
NO_STABLE = Lacks("a stable order", lambda a: a.stable)
NO_OFFSET = Lacks("a diagonal other than the main one", lambda a: a.k != 0)
NO_ALPHA = Lacks("a factor for the values", lambda a: a.alpha != 1)
NO_PERIODIC = Lacks("a periodic window", lambda a: a.periodic)
NO_OPEN_END = Lacks("leaving out the end point", lambda a: not a.endpoint)
NO_NEGATIVE_INDICES = Lacks("negative indices", lambda a: a.indices < 0)
NO_CROPPING = Lacks("negative widths", lambda a: np.less(a.pad_width, 0))
FULL_INDICES = Lacks(
    "indices that cover a part of the other dims, or of the values",
    lambda a: (
        a.values.shape != a.indices.shape
        or resized(a.indices.shape, a.axis, 1) != resized(a.x.shape, a.axis, 1)
    ),
)
VECTOR_OF_INDICES = Lacks("indices that are not a vector", lambda a: a.indices.ndim != 1)
IMAGE_PADDING = Lacks("this mode on these dims", _pads_more_than_an_image)
FLOAT_PADDING = Lacks(
    "an integer to pad with that a float cannot hold",
    lambda a: isinstance(a.value, int) and abs(a.value) > 2**53,
)
ONLY_VECTORS = Lacks("0-d inputs", lambda a: any(x.ndim != 1 for x in a.xs))
WINDOW_IN_DOUBLE = Lacks("a dtype argument", lambda a: a.dtype not in (None, "float64"))


def _rank_of_kind(array: Any) -> int:
    return {"b": 0, "i": 1, "u": 1, "c": 3}.get(array.dtype.kind, 2)


def _promoted_by_dims(a: Any) -> tuple[str]:
    if isinstance(a.y, np.ndarray) and (a.x.ndim == 0) != (a.y.ndim == 0):
        lone, full = (a.x, a.y) if a.x.ndim == 0 else (a.y, a.x)
        if _rank_of_kind(lone) <= _rank_of_kind(full):
            return (dtype_name(full.dtype),)
        if _rank_of_kind(full) == 2:
            return ("complex128" if full.dtype == np.float64 else "complex64",)
    return promoted(a)


ZERO_DIM_YIELDS = Convention(
    "A 0-d tensor does not widen one with dims, unless it is of a higher kind.",
    returns=_promoted_by_dims,
)

UNIQUES = ("unique_values", "unique_counts", "unique_inverse", "unique_all")
WINDOWS = {
    "hanning": "hann_window",
    "hamming": "hamming_window",
    "blackman": "blackman_window",
    "bartlett": "bartlett_window",
}
# Arguments in NumPy's order, which JAX and others follow. Those of the first table come after `x`.
NUMPY_MOVES = {
    "reshape": "shape",
    "swapaxes": "axis1, axis2",
    "moveaxis": "source, destination",
    "roll": "shift, axis",
    "rot90": "k, axes",
    "repeat": "repeats, axis",
    "tile": "repetitions",
    "broadcast_to": "shape",
    **dict.fromkeys(("expand_dims", "squeeze", "flip"), "axis"),
    **dict.fromkeys(("atleast_1d", "atleast_2d", "atleast_3d"), ""),
    **dict.fromkeys(("tril", "triu", "diag", "diagflat"), "k"),
}
NUMPY_JOINS = {
    **dict.fromkeys(("concat", "stack"), "xs, axis=axis"),
    **dict.fromkeys(("hstack", "vstack", "dstack", "column_stack"), "xs"),
    "unstack": "x, axis=axis",
    "array_split": "x, sections, axis",
    "broadcast_arrays": "*xs",
    "meshgrid": "*xs, indexing=indexing",
}
NUMPY_CREATION = {
    **dict.fromkeys(("zeros", "ones", "empty"), "shape"),
    **dict.fromkeys(("zeros_like", "ones_like", "empty_like"), "x"),
    "full": "shape, value",
    "full_like": "x, value",
    "asarray": "data",
    "eye": "n, m, k=k",
    "arange": "start, stop, step",
    "linspace": "start, stop, num, endpoint=endpoint",
    "logspace": "start, stop, num, base=base",
}
NUMPY_PAD = 'pad(x, pad_width, mode, **({} if value is None else {"constant_values": value}))'


@dataclass(frozen=True)
class Calls:
    """Binds the functions of one module that take `x` first, with their like-named forms."""

    module: str
    method: bool = True

    def __call__(
        self,
        name: str,
        arguments: str = "",
        *notes: Note,
        method: bool | None = None,
        inplace: bool = False,
        out: bool = False,
        operator: str | None = None,
        then: str = "",
    ) -> Binding:
        """`then` picks the result out of what the call returns."""
        start = f"{self.module}.{name}(x, {arguments}" if arguments else f"{self.module}.{name}(x"
        has_method = self.method if method is None else method
        return bind(
            f"{start}){then}",
            *notes,
            method=f"x.{name}({arguments}){then}" if has_method else None,
            operator=operator,
            inplace=f"x.{name}_({arguments})" if inplace else None,
            out=f"{start}, out=out)" if out else None,
        )
