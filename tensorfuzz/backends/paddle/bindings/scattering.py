from tensorfuzz.backends.axis_bindings import FULL_INDICES, Calls
from tensorfuzz.backends.binding import bind

call = Calls("paddle")

BINDINGS = {
    "index_add": call("index_add", "indices, axis, values, alpha=alpha", inplace=True, out=True),
    "index_fill": call("index_fill", "indices, axis, value", inplace=True),
    "put_along_axis": call(
        "put_along_axis",
        "indices, values, axis",
        FULL_INDICES.citing("paddle.put_along_axis, indices"),
        inplace=True,
    ),
    "scatter_add": call("scatter_add", "axis, indices, values", inplace=True),
    "scatter_reduce": call(
        "scatter_reduce", "axis, indices, values, reduce, include_self=include_self"
    ),
    "index_put": call("index_put", "tuple(indices.unbind(-1)), values", inplace=True),
    "scatter_nd_add": call("scatter_nd_add", "indices, values"),
    "scatter_nd": bind("paddle.scatter_nd(indices, values, shape)"),
    "masked_fill": call("masked_fill", "mask, value", inplace=True),
    "masked_scatter": call("masked_scatter", "mask, values", inplace=True),
    **{
        name: bind(f"paddle.geometric.{name}(x, indices)")
        for name in ("segment_sum", "segment_mean", "segment_max", "segment_min")
    },
}
