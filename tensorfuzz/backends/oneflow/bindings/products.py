from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.layer_notes import float32_attributes

_FACTORS = "beta=beta, alpha=alpha"

BINDINGS = {
    "matmul": bind("flow.matmul(x, y)", method="x.matmul(y)", operator="x @ y"),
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
        "F.linear(x, weight, bias)",
        Lacks(
            "it needs a batch dim",
            lambda a: a.x.ndim < 2,
            source="oneflow.nn.functional.linear, Shape",
        ),
    ),
    "tensordot": bind(
        "flow.tensordot(x, y, axes if isinstance(axes, int) else [*map(list, axes)])"
    ),
    "cross": bind("flow.linalg.cross(x, y, dim=axis)"),
    "einsum": bind("flow.einsum(equation, *xs)"),
    "matrix_transpose": bind("flow.transpose(x, -2, -1)", method="x.transpose(-2, -1)"),
    "diagonal": bind(
        "flow.diagonal(x, offset, axis1, axis2)", method="x.diagonal(offset, axis1, axis2)"
    ),
    "inv": bind("flow.linalg.inv(x)"),
    "matrix_norm": bind(
        "flow.linalg.matrix_norm(x, ord, (-2, -1), keepdims)",
        Lacks(
            "no norms of singular values",
            lambda a: a.ord in (2, -2, "nuc"),
            source="oneflow.linalg.matrix_norm, the table of orders",
        ),
    ),
    "vector_norm": bind("flow.linalg.vector_norm(x, ord, axis, keepdims)"),
}
