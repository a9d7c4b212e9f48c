"""From the values of an example to those that may be drawn in their place."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from tensorfuzz.testing.inputs import Input
from tensorfuzz.testing.probing import Probe, axis_name
from tensorfuzz.testing.structured import MASKS, is_mask
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import FLOATING, INTEGER, Array, cast, dtype_name, widen

# An additive mask hides an element with a value below this.
_HIDDEN = -9000


def structure_of(probe: Probe, name: str, ignored: int | None) -> Input | None:
    """For a mask or integers. `ignored` is the value of an argument such as `ignore_index`."""
    values = probe.example[name]
    if not values.size:
        return None
    if (mask := _mask(name, values)) is not None:
        return mask
    if dtype_name(values.dtype) not in INTEGER:
        return None
    if values.itemsize >= 4 and (indices := _indices(probe, name, ignored)):
        return indices
    return Input(domain=Domain(min=int(values.min()), max=int(values.max())))


def _mask(name: str, array: Array) -> Input | None:
    values, is_named = widen(array), "mask" in name.lower()
    if not values.ndim or values.dtype.kind == "c":
        return None
    low, high = values.min().item(), values.max().item()
    if not ((values == low) | (values == high)).all():
        return None
    fills: list[tuple[float, float]] = []
    if low < _HIDDEN and high == 0:
        fills = [(0, low)]
    elif is_named and values.dtype.kind == "f" and low == high == 0:
        fills = [(0, -np.inf)]
    elif {low, high} <= {0, 1} and (is_named or values.dtype.kind == "b" or _is_triangle(values)):
        fills = [(1, 0), (0, 1)]
    usual = (0, -np.inf) if values.dtype.kind == "f" else (1, 0)
    for mask, fill in ((mask, fill) for mask in MASKS for fill in fills):
        # Other booleans may be anything, unless they are called a mask.
        is_plain = mask == "random" and values.dtype.kind == "b" and not is_named
        is_telling = mask != "causal" or (values.ndim > 1 and min(values.shape[-2:]) > 1)
        if not is_plain and is_telling and is_mask(mask, values == fill[0]):
            return Input(mask=mask, fill=None if fill == usual else fill)
    return None


def _is_triangle(values: Array) -> bool:
    return values.ndim > 1 and min(values.shape[-2:]) > 2 and is_mask("causal", values == 1)


def _indices(probe: Probe, name: str, ignored: int | None) -> Input | None:
    values, axes = probe.example[name], _axes_by_size(probe.example, name)
    last = int(values.flat[-1])
    if values.ndim == 1 and values.size > 1 and values[0] == 0 and last in axes:
        is_ramp = values.size > 3 and (np.diff(values) == 1).all() and "cu" not in name
        if (np.diff(values) >= 0).all() and not is_ramp:
            return Input(offsets=axes[last][0])
    negative = np.unique(values[values < 0])
    ignored = int(negative[0]) if negative.size == 1 else ignored
    live = values[values != ignored]
    if negative.size > 1 or not live.size:
        return None
    roomy = [size for size in sorted(axes) if size > live.max()]
    if "len" in name.lower() and live.min() > 0:
        sizes = [size for size in axes if size >= live.max()]
        others = [size for size in sizes if size not in values.shape] or sizes
        return Input(lengths=tuple(a for size in others for a in axes[size])) if others else None

    def takes(index: int) -> bool:
        changed = values.copy()
        changed.flat[0] = index
        return probe.is_defined({name: changed})

    # Where the reference does not say which dim they index, they stay below all that they could.
    limits = next(([size] for size in roomy if not takes(size)), roomy)
    if not limits or (ignored is not None and ignored >= 0 and not takes(ignored)):
        return None
    rows = np.sort(np.atleast_1d(values))
    repeats = ((np.diff(rows) == 0) & (rows[..., 1:] != ignored)).any()
    below = tuple(axis for size in limits for axis in axes[size])
    return Input(below=below, ignore=ignored, unique=not repeats and probe.overwrites())


def _axes_by_size(example: Mapping[str, Array], but: str) -> dict[int, list[str]]:
    axes: dict[int, list[str]] = {}
    for name, values in example.items():
        for axis, side in enumerate(values.shape if name != but else ()):
            axes.setdefault(side, []).append(axis_name((name, axis)))
    return axes


def with_domains(
    probe: Probe, small: Mapping[str, Array], names: Collection[str]
) -> dict[str, Input]:
    """The floats for which the reference has no result beyond a range that the example keeps to.

    `small` is a valid call, on which to ask.
    """
    found = {}
    for name in names if probe.is_defined(small) else ():
        dtype, values = dtype_name(small[name].dtype), widen(probe.example[name])
        if dtype not in FLOATING or not values.size:
            continue

        def takes(value: float, name: str = name, dtype: str = dtype) -> bool:
            return probe.is_defined({**small, name: cast(np.full(small[name].shape, value), dtype)})

        is_positive = values.min() >= 0
        domain: str | Domain | None = None
        if is_positive and values.ndim and values.shape[-1] > 2 and _sums_to_one(values):
            domain = "distribution"
        elif np.abs(values).max() <= 1 and not takes(2.5) and takes(0.5):
            domain = "probability" if is_positive and not takes(-0.5) else Domain(min=-1, max=1)
        elif is_positive and not takes(-2.5) and takes(0.5):
            domain = "positive"
        if domain is not None:
            found[name] = replace(probe.inputs.get(name, Input()), domain=domain)
    return found


def _sums_to_one(values: Array) -> bool:
    return bool(np.abs(values.sum(-1) - 1).max() < 0.01)
