from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.standard_linalg import standard_fourier, standard_linalg

BINDINGS = {
    **standard_linalg("jnp"),
    **standard_fourier("jnp"),
    "expm": bind("jsp.linalg.expm(x)"),
    "solve_triangular": bind(
        "jsp.linalg.solve_triangular(x, y, lower=not upper, unit_diagonal=unit_diagonal)"
    ),
    "cho_solve": bind("jsp.linalg.cho_solve((x, not upper), y)"),
}
