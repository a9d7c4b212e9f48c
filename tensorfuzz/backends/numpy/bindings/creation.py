from tensorfuzz.backends.axis_bindings import (
    ENDS,
    NO_PERIODIC,
    NUMPY_CREATION,
    WINDOW_IN_DOUBLE,
    WINDOWS,
    rounded_step,
)
from tensorfuzz.backends.binding import bind

BINDINGS = {
    **{
        name: bind(f"np.{name}({arguments}, dtype=dtype_of(dtype))")
        for name, arguments in NUMPY_CREATION.items()
    },
    **{name: bind(f"np.{name}(n, k, m)") for name in ("tril_indices", "triu_indices")},
    **{
        name: bind(
            f"np.{name}(length)",
            NO_PERIODIC.citing(f"numpy.{name}, signature"),
            WINDOW_IN_DOUBLE.citing(f"numpy.{name}, signature"),
        )
        for name in WINDOWS
    },
    "arange": bind(
        "np.arange(start, stop, step, dtype=dtype_of(dtype))",
        rounded_step("float64", source="numpy.arange, Warnings"),
    ),
    "linspace": bind(f"np.linspace({ENDS}, num, endpoint=endpoint, dtype=dtype_of(dtype))").taking(
        "ends"
    ),
    "vander": bind("np.vander(x, n, increasing)"),
}
