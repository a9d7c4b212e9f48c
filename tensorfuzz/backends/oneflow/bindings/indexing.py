from tensorfuzz.backends.axis_bindings import (
    BEFORE_AXIS,
    KEY,
    NO_NEGATIVE_INDICES,
    TENSOR_KEY,
    VECTOR_OF_INDICES,
    Calls,
)
from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.model.arguments import resized

call = Calls("flow")
_NO_NEGATIVE_STEP = Lacks(
    "a slice with a negative step",
    lambda a: any(isinstance(k, tuple) and (k[2] or 1) < 0 for k in a.key),
    source="oneflow.Tensor.__getitem__, its error: Step must be greater than zero",
)

BINDINGS = {
    "where": bind("flow.where(condition, x, y)", method="condition.where(x, y)"),
    "getitem": bind(f"x[{KEY}]", _NO_NEGATIVE_STEP),
    "setitem": bind(
        f"assigned(x.clone(), {KEY}, values)", _NO_NEGATIVE_STEP, inplace=f"x[{KEY}] = values"
    ),
    "advanced_getitem": bind(f"x[{TENSOR_KEY}]", _NO_NEGATIVE_STEP),
    "advanced_setitem": bind(
        f"assigned(x.clone(), {TENSOR_KEY}, values)",
        _NO_NEGATIVE_STEP,
        inplace=f"x[{TENSOR_KEY}] = values",
    ),
    "narrow": call("narrow", "axis, start, length"),
    "take": call(
        "index_select",
        "axis, indices",
        NO_NEGATIVE_INDICES.citing("oneflow.index_select, description"),
        VECTOR_OF_INDICES.citing("oneflow.index_select, index"),
    ),
    "take_along_axis": call(
        "gather",
        "axis, indices",
        Lacks(
            "broadcasting",
            lambda a: resized(a.x.shape, a.axis, 1) != resized(a.indices.shape, a.axis, 1),
            source="oneflow.gather, description",
        ),
    ),
    "gather_nd": bind("flow.gather_nd(x, indices)"),
    "masked_select": call("masked_select", "mask", operator="x[mask]"),
    "compress": bind(f"x[{BEFORE_AXIS} + (mask,)]"),
    "one_hot": bind("F.one_hot(indices, num_classes)"),
}
