from tensorfuzz.backends.binding import Lacks, bind

_TOTAL = "x, axis=axis, dtype=dtype_of(dtype), include_initial=include_initial"
# Axes in lax are never negative.
_AXIS = "x, range(x.ndim)[axis]"
# These derivatives unroll into hundreds of kernels, and compiling them would pass for a hang.
_LONGEST = {"reverse": 16, "forward": 16, "second": 4}
_SLOW = Lacks(
    "the derivative of a long scan, which takes too long to compile",
    lambda a: a.derivative is not None and a.x.shape[a.axis] > _LONGEST[a.derivative],
)

BINDINGS = {
    "cumulative_sum": bind(f"jnp.cumulative_sum({_TOTAL})"),
    "cumulative_prod": bind(f"jnp.cumulative_prod({_TOTAL})", _SLOW),
    "cummax": bind(f"lax.cummax({_AXIS})", _SLOW),
    "cummin": bind(f"lax.cummin({_AXIS})", _SLOW),
    "logcumsumexp": bind(f"lax.cumlogsumexp({_AXIS})", _SLOW),
    "diff": bind("jnp.diff(x, n, axis, prepend, append)"),
    "trapezoid": bind("jnp.trapezoid(x, dx=dx, axis=axis)"),
}
