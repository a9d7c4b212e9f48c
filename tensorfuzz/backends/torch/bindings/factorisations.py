from tensorfuzz.backends.balancing import balancing
from tensorfuzz.backends.binding import bind

_BALANCING = balancing("torch.linalg.eig, its C++ source, which calls geev")

BINDINGS = {
    "lu": bind("torch.linalg.lu(x)"),
    "lu_solve": bind(
        "torch.linalg.lu_solve(*torch.linalg.lu_factor(x), y, adjoint=adjoint)",
        out="torch.linalg.lu_solve(*torch.linalg.lu_factor(x), y, adjoint=adjoint, out=out)",
    ),
    "lstsq": bind("torch.linalg.lstsq(x, y).solution"),
    "eig": bind("torch.linalg.eig(x)", _BALANCING),
    "eigvals": bind("torch.linalg.eigvals(x)", _BALANCING, out="torch.linalg.eigvals(x, out=out)"),
    "householder_product": bind(
        "torch.linalg.householder_product(x, tau)",
        method="x.orgqr(tau)",
        out="torch.linalg.householder_product(x, tau, out=out)",
    ),
    # Without the triangle, the zeros of the factor would get a gradient too.
    "cholesky_inverse": bind("torch.cholesky_inverse(x.triu() if upper else x.tril(), upper)"),
    "logdet": bind("torch.logdet(x)", method="x.logdet()"),
    "condition_number": bind("torch.linalg.cond(x, ord)", out="torch.linalg.cond(x, ord, out=out)"),
}
