"""What the specs of products, factorisations and network layers share."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.spec import Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.shapes import shapes

ORDINARY = Domain(edges=False)
FLAGS = st.booleans()
SELDOM = st.sampled_from([False, False, False, True])
BATCH_SIZES = st.sampled_from([1] * 8 + [2] * 8 + [3, 3, 3, 5, 9, 0])
BATCH_SHAPES = st.sampled_from([()] * 9 + [(1,), (2,), (2,), (3,), (3,), (2, 3), (1, 2), (0,)])
# Kernels work on blocks of 8 or 16 channels.
CHANNELS = st.sampled_from([1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 8, 9, 16, 17])
FILLED_SHAPES = shapes(min_dims=1, min_side=1, max_elements=8200)


def optional(draw: st.DrawFn, slot: Slot) -> Slot | None:
    return slot if draw(FLAGS) else None


def require(condition: Any, what: str) -> None:
    """Refuse arguments that NumPy would broadcast or clip, but that the op does not take."""
    if not condition:
        raise ValueError(f"The op needs {what}")


def finite(*arrays: Any) -> bool:
    return all(np.isfinite(array).all() for array in arrays if array is not None)


def per_channel(values: Any, x: Any) -> Any:
    """One value a channel, shaped to broadcast against `x`, whose dim 1 holds the channels."""
    require(values.shape == x.shape[1:2], "one value for each channel")
    return values.reshape(len(values), *[1] * (x.ndim - 2))
