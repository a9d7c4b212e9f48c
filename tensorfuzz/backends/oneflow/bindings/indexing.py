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

BINDINGS = {
    "where": bind("flow.where(condition, x, y)", method="condition.where(x, y)"),
    "getitem": bind(f"x[{KEY}]"),
    "setitem": bind(f"assigned(x.clone(), {KEY}, values)", inplace=f"x[{KEY}] = values"),
    "advanced_getitem": bind(f"x[{TENSOR_KEY}]"),
    "advanced_setitem": bind(
        f"assigned(x.clone(), {TENSOR_KEY}, values)", inplace=f"x[{TENSOR_KEY}] = values"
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
