from tensorfuzz.backends.axis_bindings import NUMPY_JOINS, ONLY_VECTORS
from tensorfuzz.backends.binding import bind

BINDINGS = {name: bind(f"jnp.{name}({arguments})") for name, arguments in NUMPY_JOINS.items()}
BINDINGS["meshgrid"] = BINDINGS["meshgrid"].noting(
    ONLY_VECTORS.citing("jax.numpy.meshgrid, description")
)
BINDINGS["block_diag"] = bind("jsp.linalg.block_diag(*xs)")
