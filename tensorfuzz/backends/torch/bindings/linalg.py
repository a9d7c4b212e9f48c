from tensorfuzz.backends.binding import Binding, Note, bind


def _linalg(name: str, arguments: str = "x", *notes: Note, **forms: str) -> Binding:
    call = f"torch.linalg.{name}({arguments}"
    return bind(f"{call})", *notes, out=f"{call}, out=out)", **forms)


BINDINGS = {
    "cholesky": _linalg("cholesky", "x, upper=upper"),
    "det": _linalg("det", method="x.det()"),
    "slogdet": bind("torch.linalg.slogdet(x)", method="x.slogdet()"),
    "inv": _linalg("inv", method="x.inverse()"),
    "matrix_power": _linalg("matrix_power", "x, n", method="x.matrix_power(n)"),
    "expm": bind("torch.linalg.matrix_exp(x)", method="x.matrix_exp()"),
    "solve": _linalg("solve", "x, y"),
    "solve_triangular": _linalg(
        "solve_triangular", "x, y, upper=upper, unitriangular=unit_diagonal"
    ),
    "cho_solve": bind(
        "torch.cholesky_solve(y, x, upper)", out="torch.cholesky_solve(y, x, upper, out=out)"
    ),
    "qr": bind("torch.linalg.qr(x, mode)"),
    "svd": bind("torch.linalg.svd(x, full_matrices)"),
    "svdvals": _linalg("svdvals"),
    "eigh": bind("torch.linalg.eigh(x)"),
    "eigvalsh": _linalg("eigvalsh"),
    "pinv": _linalg("pinv", "x, rtol=rtol", method="x.pinverse(rtol)"),
    "matrix_rank": bind("torch.linalg.matrix_rank(x, rtol=rtol)"),
    "matrix_norm": _linalg("matrix_norm", "x, ord, keepdim=keepdims"),
    "vector_norm": _linalg("vector_norm", "x, ord, axis, keepdims"),
}
