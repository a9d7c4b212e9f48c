from tensorfuzz.backends.binding import Binding, Convention, bind
from tensorfuzz.backends.layer_notes import NO_BROADCASTING, float32_attributes


def _method(name: str, rest: str = "y", **forms: str) -> Binding:
    return bind(f"paddle.{name}(x, {rest})", method=f"x.{name}({rest})", **forms)


def _product(name: str, **forms: str) -> Binding:
    return _method(name, out=f"paddle.{name}(x, y, out=out)", **forms)


BINDINGS = {
    "matmul": _product("matmul", operator="x @ y"),
    **{name: _product(name) for name in ("dot", "bmm", "outer")},
    "matvec": _method("mv"),
    **{name: _method(name) for name in ("inner", "kron")},
    **{
        name: bind(
            f"paddle.{name}(bias, x, y, beta, alpha)",
            float32_attributes("alpha", "beta"),
            method=f"bias.{name}(x, y, beta, alpha)",
            inplace=f"bias.{name}_(x, y, beta, alpha)",
        )
        for name in ("addmm", "baddbmm")
    },
    "linear": bind("F.linear(x, weight.T, bias)"),
    "bilinear": bind("F.bilinear(x, y, weight, None if bias is None else bias[None])"),
    "tensordot": _method("tensordot", "y, axes"),
    "vecdot": bind("paddle.vecdot(x, y, axis)"),
    "cross": _method("cross", "y, axis").noting(
        NO_BROADCASTING.citing("paddle.cross, description")
    ),
    "einsum": bind("paddle.einsum(equation, *xs)"),
    "matrix_transpose": bind("paddle.matrix_transpose(x)", method="x.mT"),
    "diagonal": _method("diagonal", "offset, axis1, axis2"),
    "trace": _method("trace", "offset, axis1, axis2").noting(
        Convention(
            "the result has the input's dtype", returns="same", source="paddle.trace, Returns"
        )
    ),
}
