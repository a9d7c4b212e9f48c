"""Edge inputs: NaN, infinities, -0, subnormals, and magnitudes near the ends of a dtype."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from tensorfuzz.model.case import Case
from tensorfuzz_strategies.numerics import (
    INEXACT,
    ROUNDED,
    Array,
    as_real,
    edge_masks,
    float_info,
    widen,
)


def edge_inputs(
    case: Case, arrays: dict[str, Array] | None = None, masks: Collection[str] = ()
) -> set[str]:
    """The kinds of edge input in a case, or in the given parts of its tensors.

    An infinity is an ordinary value in one of the `masks`.
    """
    found = [
        (as_real(widen(tensor.values if arrays is None else arrays[path])), tensor.dtype)
        for path, tensor in case.tensors.items()
        if tensor.dtype in ROUNDED and path not in masks
    ]
    dtype = case.dtype if case.dtype in INEXACT else "float32"
    # The order of a norm may be infinite, and is no input.
    scalars = (value for name, value in case.args.items() if name not in ("ord", "p"))
    for scalar in (value for value in scalars if isinstance(value, float)):
        # A scalar that the tensor's dtype cannot hold is as good as an infinity.
        held = np.inf if abs(scalar) > float_info(dtype).max else scalar
        found.append((np.asarray(held), "float32" if dtype == "float16" else dtype))
    return {
        name
        for values, dtype in found
        for name, mask in edge_masks(values, dtype).items()
        if mask.any()
    }
