from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import bind

call = Calls("paddle")

BINDINGS = {
    **{
        name: bind(f"paddle.{name}(xs, axis)", out=f"paddle.{name}(xs, axis, out=out)")
        for name in ("concat", "stack")
    },
    **{
        name: bind(f"paddle.{name}(xs)")
        for name in ("hstack", "vstack", "dstack", "column_stack", "block_diag")
    },
    "unstack": call("unstack", "axis"),
    "split": call("split", "sizes, axis"),
    "array_split": call("tensor_split", "sections, axis"),
    "broadcast_arrays": bind("paddle.broadcast_tensors(xs)"),
    "meshgrid": bind("paddle.meshgrid(*xs, indexing=indexing)"),
}
