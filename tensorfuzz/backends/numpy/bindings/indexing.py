from tensorfuzz.backends.axis_bindings import KEY, TENSOR_KEY, Calls
from tensorfuzz.backends.binding import bind

call = Calls("np")

BINDINGS = {
    "where": bind("np.where(condition, x, y)"),
    "getitem": bind(f"x[{KEY}]"),
    "setitem": bind(f"assigned(x.copy(), {KEY}, values)", inplace=f"x[{KEY}] = values"),
    "advanced_getitem": bind(f"x[{TENSOR_KEY}]"),
    "advanced_setitem": bind(
        f"assigned(x.copy(), {TENSOR_KEY}, values)", inplace=f"x[{TENSOR_KEY}] = values"
    ),
    "take": call("take", "indices, axis", out=True),
    "take_along_axis": bind("np.take_along_axis(x, indices, axis)"),
    "gather_nd": bind("x[np.unstack(indices, axis=-1)]"),
    "masked_select": bind("np.extract(mask, x)", operator="x[mask]"),
    "compress": bind(
        "np.compress(mask, x, axis)",
        method="x.compress(mask, axis)",
        out="np.compress(mask, x, axis, out=out)",
    ),
}
