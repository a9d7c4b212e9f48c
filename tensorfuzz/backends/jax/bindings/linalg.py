from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import NO_BATCH_BROADCASTING
from tensorfuzz.backends.standard_linalg import standard_fourier, standard_linalg

BINDINGS = {
    **standard_linalg("jnp"),
    **standard_fourier("jnp"),
    "expm": bind("jsp.linalg.expm(x)"),
    "solve_triangular": bind(
        "jsp.linalg.solve_triangular(x, y, lower=not upper, unit_diagonal=unit_diagonal)",
        NO_BATCH_BROADCASTING,
    ),
    "cho_solve": bind("jsp.linalg.cho_solve((x, not upper), y)", NO_BATCH_BROADCASTING),
}
