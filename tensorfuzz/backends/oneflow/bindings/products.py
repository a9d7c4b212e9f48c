from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.layer_notes import float32_attributes

_FACTORS = "beta=beta, alpha=alpha"
_TWO_VECTORS = Lacks("two vectors, which are for dot", lambda a: a.x.ndim == a.y.ndim == 1)

BINDINGS = {
    "matmul": bind("flow.matmul(x, y)", _TWO_VECTORS, method="x.matmul(y)", operator="x @ y"),
    "dot": bind("flow.dot(x, y)"),
    "matvec": bind("flow.mv(x, y)", method="x.mv(y)"),
    "bmm": bind("flow.bmm(x, y)", method="x.bmm(y)"),
    **{
        name: bind(
            f"flow.{name}(bias, x, y, {_FACTORS})",
            float32_attributes("alpha", "beta"),
            method=f"bias.addmm(x, y, {_FACTORS})" if name == "addmm" else None,
        )
        for name in ("addmm", "baddbmm")
    },
    "linear": bind(
        "F.linear(x, weight, bias)", Lacks("it needs a batch dim", lambda a: a.x.ndim < 2)
    ),
    "tensordot": bind(
        "flow.tensordot(x, y, axes if isinstance(axes, int) else [*map(list, axes)])"
    ),
    "cross": bind(
        "flow.linalg.cross(x, y, dim=axis)",
        Lacks("operands must have equally many dims", lambda a: a.x.ndim != a.y.ndim),
    ),
    "einsum": bind("flow.einsum(equation, *xs)"),
    "matrix_transpose": bind("flow.transpose(x, -2, -1)", method="x.transpose(-2, -1)"),
    "diagonal": bind(
        "flow.diagonal(x, offset, axis1, axis2)", method="x.diagonal(offset, axis1, axis2)"
    ),
    "inv": bind("flow.linalg.inv(x)"),
    "matrix_norm": bind(
        "flow.linalg.matrix_norm(x, ord, (-2, -1), keepdims)",
        Lacks("no norms of singular values", lambda a: a.ord in (2, -2, "nuc")),
    ),
    "vector_norm": bind("flow.linalg.vector_norm(x, ord, axis, keepdims)"),
}
