from tensorfuzz.backends.binding import bind

_TOTAL = "x, axis=axis, dtype=dtype_of(dtype), include_initial=include_initial"
# Axes in lax are never negative.
_AXIS = "x, range(x.ndim)[axis]"

BINDINGS = {
    "cumulative_sum": bind(f"jnp.cumulative_sum({_TOTAL})"),
    "cumulative_prod": bind(f"jnp.cumulative_prod({_TOTAL})"),
    "cummax": bind(f"lax.cummax({_AXIS})"),
    "cummin": bind(f"lax.cummin({_AXIS})"),
    "logcumsumexp": bind(f"lax.cumlogsumexp({_AXIS})"),
    "diff": bind("jnp.diff(x, n, axis, prepend, append)"),
    "trapezoid": bind("jnp.trapezoid(x, dx=dx, axis=axis)"),
}
