import numpy as np

from tensorfuzz.backends.binding import Convention, Lacks, bind
from tensorfuzz.backends.layer_notes import NO_BATCH_BROADCASTING, lacks

_ONE_DTYPE = Convention("real results have the dtype of a complex input", returns="same")
_LOWER_TRIANGLE = Convention(
    "only the lower triangle is read, so only that has a gradient",
    lambda original, x: np.linalg.eigvalsh(x, "L"),
)
_LOWER = lacks("upper", False)

BINDINGS = {
    **{name: bind(f"tf.linalg.{name}(x)") for name in ("det", "inv", "expm")},
    **{name: bind(f"tf.linalg.{name}(x)", _ONE_DTYPE) for name in ("slogdet", "eigh")},
    "eigvalsh": bind("tf.linalg.eigvalsh(x)", _ONE_DTYPE, _LOWER_TRIANGLE),
    "cholesky": bind("tf.linalg.cholesky(x)", _LOWER),
    "solve": bind("tf.linalg.solve(x, y)", NO_BATCH_BROADCASTING),
    "solve_triangular": bind(
        "tf.linalg.triangular_solve(x, y, lower=not upper)", lacks("unit_diagonal", False)
    ),
    "cho_solve": bind("tf.linalg.cholesky_solve(x, y)", _LOWER),
    "qr": bind("tf.linalg.qr(x, full_matrices=mode == 'complete')"),
    "svd": bind("as_u_s_vh(*tf.linalg.svd(x, full_matrices))"),
    "svdvals": bind("tf.linalg.svd(x, compute_uv=False)"),
    "pinv": bind("tf.linalg.pinv(x, rtol)"),
    "matrix_norm": bind(
        "tf.norm(x, ord, (-2, -1), keepdims)",
        _ONE_DTYPE,
        Lacks("no such order", lambda a: a.ord == "nuc" or (a.ord != "fro" and a.ord < 0)),
    ),
    "vector_norm": bind(
        "tf.norm(x, ord, axis, keepdims)",
        _ONE_DTYPE,
        Lacks("only positive orders", lambda a: a.ord <= 0),
        Lacks("one axis or all", lambda a: isinstance(a.axis, tuple)),
    ),
}
