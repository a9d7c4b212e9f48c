from tensorfuzz.backends.axis_bindings import (
    BEFORE_AXIS,
    KEY,
    TENSOR_KEY,
    VECTOR_OF_INDICES,
    Calls,
    returning,
)
from tensorfuzz.backends.binding import bind

call = Calls("paddle")

BINDINGS = {
    "where": bind("paddle.where(condition, x, y)", out="paddle.where(condition, x, y, out=out)"),
    "getitem": bind(f"x[{KEY}]"),
    "setitem": bind(f"assigned(x.clone(), {KEY}, values)", inplace=f"x[{KEY}] = values"),
    "advanced_getitem": bind(f"x[{TENSOR_KEY}]"),
    "advanced_setitem": bind(
        f"assigned(x.clone(), {TENSOR_KEY}, values)", inplace=f"x[{TENSOR_KEY}] = values"
    ),
    "narrow": call("narrow", "axis, start, length"),
    "take": call(
        "index_select",
        "indices, axis",
        VECTOR_OF_INDICES.citing("paddle.index_select, index"),
        out=True,
    ),
    "take_along_axis": call("take_along_axis", "indices, axis", out=True),
    "gather_nd": call("gather_nd", "indices"),
    "masked_select": call("masked_select", "mask", out=True, operator="x[mask]"),
    "compress": bind(f"x[{BEFORE_AXIS} + (mask,)]"),
    "one_hot": bind(
        "F.one_hot(indices, num_classes)",
        returning(
            "The result is float32.", "float32", source="paddle.nn.functional.one_hot, Returns"
        ),
    ),
}
