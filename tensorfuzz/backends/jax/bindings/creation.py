from tensorfuzz.backends.axis_bindings import (
    ENDS,
    NO_PERIODIC,
    NUMPY_CREATION,
    WINDOW_IN_DOUBLE,
    WINDOWS,
)
from tensorfuzz.backends.binding import bind

BINDINGS = {
    **{
        name: bind(f"jnp.{name}({arguments}, dtype=dtype_of(dtype))")
        for name, arguments in NUMPY_CREATION.items()
    },
    **{name: bind(f"jnp.{name}(n, k, m)") for name in ("tril_indices", "triu_indices")},
    **{
        name: bind(
            f"jnp.{name}(length)",
            NO_PERIODIC.citing(f"jax.numpy.{name}, signature"),
            WINDOW_IN_DOUBLE.citing(f"jax.numpy.{name}, signature"),
        )
        for name in WINDOWS
    },
    "linspace": bind(f"jnp.linspace({ENDS}, num, endpoint=endpoint, dtype=dtype_of(dtype))").taking(
        "ends"
    ),
    "vander": bind("jnp.vander(x, n, increasing)"),
    "init_constant": bind(
        "jax.nn.initializers.constant(value)(jax.random.key(0), x.shape, x.dtype)"
    ),
}
