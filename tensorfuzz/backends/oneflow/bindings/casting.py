from tensorfuzz.backends.axis_bindings import ZERO_DIM_YIELDS
from tensorfuzz.backends.binding import bind

BINDINGS = {
    "astype": bind("flow.cast(x, dtype_of(dtype))", method="x.to(dtype_of(dtype))"),
    "type_promotion": bind(
        'flow.add(x, y) if operation == "add" else flow.mul(x, y)',
        ZERO_DIM_YIELDS.citing("OneFlow documentation, Tensor Attributes, oneflow.dtype"),
        operator='x + y if operation == "add" else x * y',
    ),
}
