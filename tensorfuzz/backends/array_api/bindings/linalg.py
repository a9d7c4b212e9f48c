from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.standard_linalg import standard_fourier, standard_linalg

_LAST_TWO = Lacks("only the last two axes", lambda a: (a.axis1, a.axis2) != (-2, -1))

BINDINGS = {
    **standard_linalg("xp"),
    **standard_fourier("xp"),
    "matmul": bind("xp.matmul(x, y)", operator="x @ y"),
    "tensordot": bind("xp.tensordot(x, y, axes=axes)"),
    "vecdot": bind("xp.vecdot(x, y, axis=axis)"),
    "outer": bind("xp.linalg.outer(x, y)"),
    "cross": bind("xp.linalg.cross(x, y, axis=axis)"),
    "matrix_transpose": bind("xp.matrix_transpose(x)", method="x.mT"),
    "diagonal": bind(
        "xp.linalg.diagonal(x, offset=offset)",
        _LAST_TWO.citing("Array API standard, linalg.diagonal, x"),
    ),
    "trace": bind(
        "xp.linalg.trace(x, offset=offset)", _LAST_TWO.citing("Array API standard, linalg.trace, x")
    ),
}
