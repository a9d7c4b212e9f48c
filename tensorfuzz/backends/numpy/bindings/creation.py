from tensorfuzz.backends.axis_bindings import (
    NO_PERIODIC,
    NUMPY_CREATION,
    WINDOW_IN_DOUBLE,
    WINDOWS,
    returning,
)
from tensorfuzz.backends.binding import bind

BINDINGS = {
    **{
        name: bind(f"np.{name}({arguments}, dtype=dtype_of(dtype))")
        for name, arguments in NUMPY_CREATION.items()
    },
    **{name: bind(f"np.{name}(n, k, m)") for name in ("tril_indices", "triu_indices")},
    **{name: bind(f"np.{name}(length)", NO_PERIODIC, WINDOW_IN_DOUBLE) for name in WINDOWS},
    "vander": bind(
        "np.vander(x, n, increasing)", returning("The dtype is promoted with int.", "float64")
    ),
}
