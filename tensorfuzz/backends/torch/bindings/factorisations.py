from typing import Any

import numpy as np

from tensorfuzz.backends.balancing import balancing
from tensorfuzz.backends.binding import Undefined, bind
from tensorfuzz.model.limit import Limit
from tensorfuzz_strategies.numerics import widen

_BALANCING = balancing("torch.linalg.eig, its C++ source, which calls geev")

_REFLECTORS = "torch.linalg.householder_product, Warning"


def _conditions(a: Any) -> Any:
    """The condition number of each reflector. The backward pass inverts them in turn."""
    lengths = 1 + np.sum(np.abs(np.tril(widen(a.x), -1)) ** 2, -2)
    stretch = np.abs(1 - widen(a.tau) * lengths[..., : a.tau.shape[-1]])
    return np.maximum(stretch, 1 / np.maximum(stretch, 2.0**-60))


_SINGULAR = Undefined(
    "a derivative where a reflector is singular",
    lambda a: a.derivative and _conditions(a) * np.finfo(a.x.dtype).eps > 2.0**-5,
    source=_REFLECTORS,
)
_INVERTS = Limit(
    "a derivative that inverts each reflector",
    lambda a: a.derivative,
    lambda a, m: m.kind == "gradient" and m.excess <= _conditions(a).prod(-1) ** 2,
    source=_REFLECTORS,
)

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
        _SINGULAR,
        _INVERTS,
        method="x.orgqr(tau)",
        out="torch.linalg.householder_product(x, tau, out=out)",
    ),
    # Without the triangle, the zeros of the factor would get a gradient too.
    "cholesky_inverse": bind("torch.cholesky_inverse(x.triu() if upper else x.tril(), upper)"),
    "logdet": bind("torch.logdet(x)", method="x.logdet()"),
    "condition_number": bind("torch.linalg.cond(x, ord)", out="torch.linalg.cond(x, ord, out=out)"),
}
