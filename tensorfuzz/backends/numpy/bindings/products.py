from tensorfuzz.backends.binding import Binding, bind


def _product(name: str, arguments: str = "x, y", **forms: str) -> Binding:
    return bind(f"np.{name}({arguments})", out=f"np.{name}({arguments}, out=out)", **forms)


_WHERE = "offset, axis1, axis2"

BINDINGS = {
    "matmul": _product("matmul", operator="x @ y"),
    "dot": bind("np.dot(x, y)", method="x.dot(y)"),
    "matvec": _product("matvec"),
    "outer": _product("outer"),
    "vecdot": _product("vecdot", "x, y, axis=axis"),
    "einsum": _product("einsum", "equation, *xs"),
    "inner": bind("np.inner(x, y)"),
    "kron": bind("np.kron(x, y)"),
    "tensordot": bind("np.tensordot(x, y, axes)"),
    "cross": bind("np.linalg.cross(x, y, axis=axis)"),
    "matrix_transpose": bind("np.matrix_transpose(x)", method="x.mT"),
    "diagonal": bind(f"np.diagonal(x, {_WHERE})", method=f"x.diagonal({_WHERE})"),
    "trace": _product("trace", f"x, {_WHERE}", method=f"x.trace({_WHERE})"),
}
