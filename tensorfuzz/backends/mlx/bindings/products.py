from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import float32_attributes

_MATMUL = bind("mx.matmul(x, y)", operator="x @ y")
_ADDMM = bind("mx.addmm(bias, x, y, alpha, beta)", float32_attributes("alpha", "beta"))

BINDINGS = {
    **dict.fromkeys(("matmul", "bmm", "matvec", "dot"), _MATMUL),
    **dict.fromkeys(("addmm", "baddbmm"), _ADDMM),
    **{name: bind(f"mx.{name}(x, y)") for name in ("inner", "outer", "kron")},
    "linear": bind("x @ weight.T if bias is None else mx.addmm(bias, x, weight.T)"),
    "tensordot": bind("mx.tensordot(x, y, axes)"),
    "vecdot": bind("mx.vecdot(x, y, axis)"),
    "cross": bind("mx.linalg.cross(x, y, axis)"),
    "einsum": bind("mx.einsum(equation, *xs)"),
    "trace": bind("mx.trace(x, offset, axis1, axis2)"),
}
