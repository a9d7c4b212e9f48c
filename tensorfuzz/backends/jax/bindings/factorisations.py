from tensorfuzz.backends.balancing import balancing
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import NO_BATCHES

_BALANCING = balancing("jax.numpy.linalg.eig, its source, which calls geev on the CPU")

BINDINGS = {
    "lu": bind("jsp.linalg.lu(x)"),
    "lu_solve": bind("jsp.linalg.lu_solve(jsp.linalg.lu_factor(x), y, 2 if adjoint else 0)"),
    "lstsq": bind("jnp.linalg.lstsq(x, y)[0]", NO_BATCHES.citing("jax.numpy.linalg.lstsq, a")),
    "eig": bind("jnp.linalg.eig(x)", _BALANCING),
    "eigvals": bind("jnp.linalg.eigvals(x)", _BALANCING),
    "householder_product": bind("lax.linalg.householder_product(x, tau)"),
    "condition_number": bind("jnp.linalg.cond(x, ord)"),
}
