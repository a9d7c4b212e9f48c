from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import bind

call = Calls("flow")

BINDINGS = {
    "concat": bind("flow.cat(xs, axis)"),
    "stack": bind("flow.stack(xs, axis)"),
    **{name: bind(f"flow.{name}(xs)") for name in ("hstack", "vstack", "dstack", "column_stack")},
    "unstack": call("unbind", "axis"),
    "split": call("split", "sizes, axis"),
    "array_split": call("tensor_split", "sections, axis", method=False),
    "broadcast_arrays": bind("flow.broadcast_tensors(*xs)"),
    "meshgrid": bind("flow.meshgrid(*xs, indexing=indexing)"),
}
