from tensorfuzz.backends.balancing import balancing
from tensorfuzz.backends.binding import Lacks, NoGradient, bind
from tensorfuzz.backends.layer_notes import NO_BATCHES

_BALANCING = balancing("paddle.linalg.eig, its C++ source, which calls geev")

_REAL = Lacks("real matrices only", lambda a: a.x.dtype.kind == "c")
_FACTOR = "paddle.linalg.cholesky_inverse, x"

BINDINGS = {
    "lu": bind("paddle.linalg.lu_unpack(*paddle.linalg.lu(x))"),
    "lu_solve": bind("paddle.linalg.lu_solve(y, *paddle.linalg.lu(x), 'C' if adjoint else 'N')"),
    "lstsq": bind("paddle.linalg.lstsq(x, y)[0]"),
    "eig": bind("paddle.linalg.eig(x)", _BALANCING),
    "eigvals": bind(
        "paddle.linalg.eigvals(x)",
        _BALANCING,
        NoGradient("it has no gradient kernel", source="paddle.linalg.eigvals, Warning"),
    ),
    "householder_product": bind("paddle.linalg.householder_product(x, tau)"),
    # Without the triangle, the zeros of the factor would get a gradient too.
    "cholesky_inverse": bind(
        "paddle.linalg.cholesky_inverse(x.triu() if upper else x.tril(), upper)",
        NO_BATCHES.citing(_FACTOR),
        _REAL.citing(_FACTOR),
    ),
    "condition_number": bind("paddle.linalg.cond(x, ord)", _REAL.citing("paddle.linalg.cond, x")),
    "multi_dot": bind("paddle.linalg.multi_dot(xs)"),
}
