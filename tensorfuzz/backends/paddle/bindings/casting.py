from typing import Any

import numpy as np

from tensorfuzz.backends.axis_bindings import ZERO_DIM_YIELDS
from tensorfuzz.backends.binding import Convention, bind
from tensorfuzz.model.arguments import promoted


def _promoted_within_a_kind(a: Any) -> Any:
    mixed = isinstance(a.y, np.ndarray) and (a.x.dtype.kind == "c") != (a.y.dtype.kind == "c")
    return promoted(a) if mixed else ZERO_DIM_YIELDS.returns(a)


_ZERO_DIM = Convention(
    "A 0-d tensor does not widen one with dims, unless only one of them is complex.",
    returns=_promoted_within_a_kind,
)

BINDINGS = {
    "astype": bind("paddle.cast(x, dtype_of(dtype))", method="x.astype(dtype_of(dtype))"),
    "type_promotion": bind('x + y if operation == "add" else x * y', _ZERO_DIM),
}
