"""What specs and bindings both say about a call's arguments."""

from __future__ import annotations

from typing import Any

from tensorfuzz_strategies.numerics import Shape

# Why a call is invalid.
BAD_AXIS = "an axis out of range"
BAD_INDEX = "an index out of range"
NEGATIVE_SIZE = "a negative size"
MISMATCH = "shapes that do not match"
REPEATED_AXIS = "a repeated axis"
UNKNOWN_BESIDE_ZERO = "a size to infer beside a 0"
LOW_RANK = "an input of too low a rank"
NOT_ONE = "an axis whose length is not 1"


def resized(shape: Shape, axis: int, side: int) -> Shape:
    axis %= len(shape)
    return (*shape[:axis], side, *shape[axis + 1 :])


def promoted(a: Any) -> tuple[str]:
    """A Python scalar changes the dtype only if it is of a higher kind than the tensor."""
    if isinstance(a.y, float) and a.x.dtype.kind in "biu":
        return ("default_float",)
    return ("default_int" if isinstance(a.y, int) and a.x.dtype.kind == "b" else "same",)


# The property of a random op's draws that a biased generator lacks.
FIT = "the fit to the distribution"
