from tensorfuzz.backends.axis_bindings import BEFORE_AXIS
from tensorfuzz.backends.binding import bind

BINDINGS = {
    "copy": bind("jnp.copy(x)"),
    "view_dtype": bind(
        "lax.bitcast_convert_type(x, dtype_of(dtype))", method="x.view(dtype_of(dtype))"
    ),
    "slice_scatter": bind(f"x.at[{BEFORE_AXIS} + (slice(start, stop, step),)].set(values)"),
    "select_scatter": bind("lax.dynamic_update_index_in_dim(x, values, index, axis % x.ndim)"),
    "dynamic_slice": bind("lax.dynamic_slice_in_dim(x, start, size, axis)"),
    "dynamic_update_slice": bind("lax.dynamic_update_slice_in_dim(x, values, start, axis)"),
    "cond": bind(
        "lax.cond(condition, lambda: stepped(x, y, then), lambda: stepped(x, y, otherwise))"
    ),
    "while_loop": bind(
        "lax.while_loop(lambda s: s[1] < limit, lambda s: (stepped(s[0], y, body), s[1] + step),"
        " (x, jnp.int32(start)))"
    ),
}
