from typing import Any

from tensorfuzz.backends.axis_bindings import ZERO_DIM_YIELDS
from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.elementwise_notes import is_tensor


def _is_complex32(a: Any) -> bool:
    pairs = ((a.x, a.y), (a.y, a.x)) if is_tensor(a.x) and is_tensor(a.y) else ()
    return any(
        x.dtype == "float16" and x.ndim > y.ndim == 0 and y.dtype.kind == "c" for x, y in pairs
    )


_COMPLEX32 = Lacks(
    "a complex32 result, which NumPy cannot hold",
    _is_complex32,
    source="PyTorch documentation, Tensor Attributes, torch.dtype",
)

BINDINGS = {
    "astype": bind("x.to(dtype_of(dtype))", out="out.copy_(x)"),
    "type_promotion": bind(
        'torch.add(x, y) if operation == "add" else torch.multiply(x, y)',
        ZERO_DIM_YIELDS.citing("PyTorch documentation, Tensor Attributes, torch.dtype"),
        _COMPLEX32,
        method='x.add(y) if operation == "add" else x.multiply(y)',
        operator='x + y if operation == "add" else x * y',
    ),
    "result_type": bind("torch.zeros((), dtype=torch.result_type(x, y))"),
}
