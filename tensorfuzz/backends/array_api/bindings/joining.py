from tensorfuzz.backends.axis_bindings import ONLY_VECTORS
from tensorfuzz.backends.binding import bind

BINDINGS = {
    "concat": bind("xp.concat(xs, axis=axis)"),
    "stack": bind("xp.stack(xs, axis=axis)"),
    "unstack": bind("xp.unstack(x, axis=axis)"),
    "broadcast_arrays": bind("xp.broadcast_arrays(*xs)"),
    "meshgrid": bind(
        "xp.meshgrid(*xs, indexing=indexing)",
        ONLY_VECTORS.citing("Array API standard, meshgrid, arrays"),
    ),
}
