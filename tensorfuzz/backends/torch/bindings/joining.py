from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import bind

call = Calls("torch")

BINDINGS = {
    **{
        name: bind(f"torch.{name}(xs, axis)", out=f"torch.{name}(xs, axis, out=out)")
        for name in ("concat", "stack")
    },
    **{
        name: bind(f"torch.{name}(xs)", out=f"torch.{name}(xs, out=out)")
        for name in ("hstack", "vstack", "dstack", "column_stack")
    },
    "block_diag": bind("torch.block_diag(*xs)"),
    "unstack": call("unbind", "axis"),
    "split": call("split", "sizes, axis"),
    "array_split": call("tensor_split", "sections, axis"),
    "broadcast_arrays": bind("torch.broadcast_tensors(*xs)"),
    "meshgrid": bind("torch.meshgrid(*xs, indexing=indexing)"),
}
