import numpy as np

from tensorfuzz.backends.binding import Convention, Lacks, bind
from tensorfuzz.backends.layer_notes import NO_BATCH_BROADCASTING, lacks

_ONE_DTYPE = Convention("real results have the dtype of a complex input", returns="same")
_LOWER_TRIANGLE = Convention(
    "only the lower triangle is read, so only that has a gradient",
    lambda original, x: original(x=np.tril(x) + np.conj(np.swapaxes(np.tril(x, -1), -1, -2))),
    source="tf.linalg.eigh, tensor",
)

BINDINGS = {
    **{name: bind(f"tf.linalg.{name}(x)") for name in ("det", "inv", "expm")},
    "slogdet": bind("tf.linalg.slogdet(x)", _ONE_DTYPE.citing("tf.linalg.slogdet, Returns")),
    "eigh": bind(
        "tf.linalg.eigh(x)",
        _ONE_DTYPE.citing("tf.raw_ops.SelfAdjointEigV2, Returns"),
        _LOWER_TRIANGLE,
    ),
    "eigvalsh": bind(
        "tf.linalg.eigvalsh(x)",
        _ONE_DTYPE.citing("tf.raw_ops.SelfAdjointEigV2, Returns"),
        _LOWER_TRIANGLE,
    ),
    "cholesky": bind(
        "tf.linalg.cholesky(x)", lacks("upper", False, source="tf.linalg.cholesky, signature")
    ),
    "solve": bind("tf.linalg.solve(x, y)", NO_BATCH_BROADCASTING.citing("tf.linalg.solve, Args")),
    "solve_triangular": bind(
        "tf.linalg.triangular_solve(x, y, lower=not upper)",
        lacks("unit_diagonal", False, source="tf.linalg.triangular_solve, signature"),
    ),
    "cho_solve": bind(
        "tf.linalg.cholesky_solve(x, y)",
        lacks("upper", False, source="tf.linalg.cholesky_solve, signature"),
    ),
    "qr": bind("tf.linalg.qr(x, full_matrices=mode == 'complete')"),
    "svd": bind("as_u_s_vh(*tf.linalg.svd(x, full_matrices))"),
    "svdvals": bind("tf.linalg.svd(x, compute_uv=False)"),
    "pinv": bind("tf.linalg.pinv(x, rtol)"),
    "matrix_norm": bind(
        "tf.norm(x, ord, (-2, -1), keepdims)",
        _ONE_DTYPE.citing("tf.norm, Returns"),
        Lacks(
            "no such order",
            lambda a: a.ord == "nuc" or (a.ord != "fro" and a.ord < 0),
            source="tf.norm, ord",
        ),
    ),
    "vector_norm": bind(
        "tf.norm(x, ord, axis, keepdims)",
        _ONE_DTYPE.citing("tf.norm, Returns"),
        Lacks("only positive orders", lambda a: a.ord <= 0, source="tf.norm, ord"),
        Lacks("one axis or all", lambda a: isinstance(a.axis, tuple), source="tf.norm, axis"),
    ),
}
