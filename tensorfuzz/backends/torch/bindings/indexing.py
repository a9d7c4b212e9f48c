from tensorfuzz.backends.axis_bindings import (
    BEFORE_AXIS,
    KEY,
    TENSOR_KEY,
    VECTOR_OF_INDICES,
    Calls,
)
from tensorfuzz.backends.binding import bind

call = Calls("torch")

BINDINGS = {
    "where": bind(
        "torch.where(condition, x, y)",
        method="x.where(condition, y)",
        out="torch.where(condition, x, y, out=out)",
    ),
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
        VECTOR_OF_INDICES.citing("torch.index_select, index"),
        out=True,
    ),
    "take_along_axis": call("take_along_dim", "indices, axis", out=True),
    "gather_nd": bind("x[indices.unbind(-1)]"),
    "masked_select": call("masked_select", "mask", out=True, operator="x[mask]"),
    "compress": bind(f"x[{BEFORE_AXIS} + (mask,)]"),
    "one_hot": bind("F.one_hot(indices, num_classes)"),
}
