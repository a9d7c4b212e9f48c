from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import bind

call = Calls("torch")


def _window(size: str) -> str:
    return f"start.long().clamp(max=x.shape[axis] - {size}) + torch.arange({size}, device=x.device)"


BINDINGS = {
    "copy": bind("x.clone()"),
    "chunk": call("chunk", "chunks, axis"),
    "as_strided": call("as_strided", "shape, strides"),
    "view_dtype": bind("x.view(dtype_of(dtype))"),
    "slice_scatter": call("slice_scatter", "values, axis, start, stop, step"),
    "select_scatter": call("select_scatter", "values, axis, index"),
    "diagonal_scatter": call("diagonal_scatter", "values, offset"),
    "dynamic_slice": bind(f"x.index_select(axis, {_window('size')})"),
    "dynamic_update_slice": bind(
        f"x.index_copy(axis, {_window('values.shape[axis]')}, values)",
        inplace=f"x.index_copy_(axis, {_window('values.shape[axis]')}, values)",
    ),
    "cond": bind(
        "branch(condition, lambda p, q: stepped(p, q, then),"
        " lambda p, q: stepped(p, q, otherwise), x, y)"
    ),
    "while_loop": bind(
        "loop(lambda p, n: n < limit, lambda p, n: (stepped(p, y, body), n + step),"
        " x.clone(), torch.full((), start, dtype=torch.int32, device=x.device))"
    ),
}
