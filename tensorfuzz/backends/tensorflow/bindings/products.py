from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.layer_notes import NO_BROADCASTING, lacks

_NUMPY = "tf.experimental.numpy"
_LAST_TWO = Lacks(
    "only the last two axes",
    lambda a: (a.axis1, a.axis2) != (-2, -1),
    source="tf.linalg.trace, signature",
)

BINDINGS = {
    "matmul": bind(
        "tf.matmul(x, y)",
        Lacks("no vectors", lambda a: min(a.x.ndim, a.y.ndim) < 2, source="tf.matmul, description"),
        operator="x @ y",
    ),
    "matvec": bind("tf.linalg.matvec(x, y)"),
    "bmm": bind("tf.raw_ops.BatchMatMul(x=x, y=y)"),
    **{name: bind(f"{_NUMPY}.{name}(x, y)") for name in ("dot", "inner", "outer", "kron")},
    "linear": bind(
        "tf.matmul(x, weight, transpose_b=True) if bias is None"
        " else tf.compat.v1.nn.xw_plus_b(x, tf.transpose(weight), bias)",
        Lacks("no vectors", lambda a: a.x.ndim < 2, source="tf.matmul, description"),
    ),
    "tensordot": bind("tf.tensordot(x, y, axes)"),
    "cross": bind(
        "tf.linalg.cross(x, y)",
        NO_BROADCASTING.citing("tf.linalg.cross, description"),
        lacks("axis", -1, source="tf.linalg.cross, signature"),
    ),
    "einsum": bind("tf.einsum(equation, *xs)"),
    "matrix_transpose": bind("tf.linalg.matrix_transpose(x)"),
    "diagonal": bind(f"{_NUMPY}.diagonal(x, offset, axis1, axis2)"),
    "trace": bind(
        "tf.linalg.trace(x)", _LAST_TWO, lacks("offset", 0, source="tf.linalg.trace, signature")
    ),
}
