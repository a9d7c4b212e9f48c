from tensorfuzz.backends.binding import Binding, Note, Undefined, bind
from tensorfuzz.backends.layer_notes import FOURIER_1D, FOURIER_ND


def _linalg(name: str, arguments: str = "x", *notes: Note, **forms: str) -> Binding:
    return bind(f"paddle.linalg.{name}({arguments})", *notes, **forms)


def _fft(name: str, arguments: str) -> Binding:
    return bind(f"paddle.fft.{name}({arguments})", out=f"paddle.fft.{name}({arguments}, out=out)")


BINDINGS = {
    **{name: _linalg(name) for name in ("det", "svdvals", "eigh", "eigvalsh")},
    "cholesky": _linalg("cholesky", "x, upper", method="x.cholesky(upper)"),
    "slogdet": bind("paddle.compat.slogdet(x)"),
    "inv": _linalg("inv", method="x.inverse()"),
    "matrix_power": _linalg("matrix_power", "x, n", method="x.matrix_power(n)"),
    "expm": _linalg("matrix_exp"),
    "solve": _linalg("solve", "x, y", out="paddle.linalg.solve(x, y, out=out)"),
    "solve_triangular": _linalg("triangular_solve", "x, y, upper, unitriangular=unit_diagonal"),
    "cho_solve": _linalg("cholesky_solve", "y, x, upper"),
    "qr": _linalg("qr", "x, mode"),
    "svd": _linalg("svd", "x, full_matrices"),
    "pinv": _linalg(
        "pinv",
        "x, rtol",
        Undefined(
            "a complex matrix without hermitian=True",
            lambda a: a.x.dtype.kind == "c",
            source="paddle.linalg.pinv, x",
        ),
    ),
    "matrix_rank": _linalg("matrix_rank", "x, rtol=rtol"),
    "matrix_norm": _linalg("matrix_norm", "x, ord, keepdim=keepdims"),
    "vector_norm": _linalg(
        "vector_norm", "x, ord, list(axis) if isinstance(axis, tuple) else axis, keepdims"
    ),
    **{name: _fft(name, "x, n, axis, norm") for name in FOURIER_1D},
    **{name: _fft(name, "x, s, axes, norm") for name in FOURIER_ND},
    **{name: bind(f"paddle.fft.{name}(x, axes)") for name in ("fftshift", "ifftshift")},
    **{name: _fft(name, "n, d, dtype_of(dtype)") for name in ("fftfreq", "rfftfreq")},
}
