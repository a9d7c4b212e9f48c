from tensorfuzz.backends.axis_bindings import ZERO_DIM_YIELDS
from tensorfuzz.backends.binding import bind

BINDINGS = {
    "astype": bind("x.to(dtype_of(dtype))", out="out.copy_(x)"),
    "type_promotion": bind(
        "getattr(torch, operation)(x, y)",
        ZERO_DIM_YIELDS,
        method="getattr(x, operation)(y)",
        operator='x + y if operation == "add" else x * y',
    ),
    "result_type": bind("torch.zeros((), dtype=torch.result_type(x, y))"),
}
