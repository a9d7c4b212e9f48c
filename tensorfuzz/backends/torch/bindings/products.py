from tensorfuzz.backends.binding import Binding, Lacks, Note, bind


def _product(name: str, *notes: Note, **forms: str) -> Binding:
    out = f"torch.{name}(x, y, out=out)"
    return bind(f"torch.{name}(x, y)", *notes, method=f"x.{name}(y)", out=out, **forms)


def _added(name: str) -> Binding:
    rest = "x, y, beta=beta, alpha=alpha"
    return bind(
        f"torch.{name}(bias, {rest})",
        method=f"bias.{name}({rest})",
        inplace=f"bias.{name}_({rest})",
        out=f"torch.{name}(bias, {rest}, out=out)",
    )


BINDINGS = {
    "matmul": _product("matmul", operator="x @ y"),
    "dot": _product("dot"),
    "matvec": _product("mv"),
    **{name: _product(name) for name in ("bmm", "inner", "outer", "kron", "vdot")},
    **{name: _added(name) for name in ("addmm", "baddbmm", "addmv", "addr", "addbmm")},
    "linear": bind("F.linear(x, weight, bias)"),
    "bilinear": bind("F.bilinear(x, y, weight, bias)"),
    "tensordot": bind("torch.tensordot(x, y, axes)", out="torch.tensordot(x, y, axes, out=out)"),
    "vecdot": bind(
        "torch.linalg.vecdot(x, y, dim=axis)", out="torch.linalg.vecdot(x, y, dim=axis, out=out)"
    ),
    "cross": bind(
        "torch.linalg.cross(x, y, dim=axis)",
        method="x.cross(y, axis)",
        out="torch.linalg.cross(x, y, dim=axis, out=out)",
    ),
    "multi_dot": bind("torch.linalg.multi_dot(xs)", out="torch.linalg.multi_dot(xs, out=out)"),
    "einsum": bind("torch.einsum(equation, *xs)"),
    "matrix_transpose": bind("torch.transpose(x, -2, -1)", method="x.t() if x.ndim == 2 else x.mT"),
    "diagonal": bind(
        "torch.diagonal(x, offset, axis1, axis2)", method="x.diagonal(offset, axis1, axis2)"
    ),
    "trace": bind(
        "torch.trace(x)",
        Lacks(
            "only the main diagonal of one matrix",
            lambda a: a.x.ndim > 2 or a.offset != 0,
            source="torch.trace, signature",
        ),
        method="x.trace()",
    ),
}
