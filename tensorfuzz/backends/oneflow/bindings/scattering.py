from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import Lacks, bind

call = Calls("flow")

BINDINGS = {
    "index_add": call("index_add", "axis, indices, values, alpha=alpha", inplace=True),
    "put_along_axis": call(
        "scatter",
        "axis, indices, values, reduce=None",
        Lacks(
            "a backward pass where the values exceed the indices",
            lambda a: a.derivative and a.values.shape != a.indices.shape,
            source="oneflow.scatter, Note",
        ),
        inplace=True,
    ),
    "scatter_add": call("scatter_add", "axis, indices, values", inplace=True),
    "index_put": bind("flow.tensor_scatter_nd_update(x, indices, values)"),
    "scatter_nd": bind("flow.scatter_nd(indices, values, shape)"),
    "masked_fill": call("masked_fill", "mask, value", inplace=True),
}
