from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import Lacks, bind

call = Calls("torch")
_SPARE_VALUES = Lacks(
    "a backward pass where the values exceed the indices",
    lambda a: a.derivative and a.values.shape != a.indices.shape,
)

BINDINGS = {
    "index_add": call("index_add", "axis, indices, values, alpha=alpha", inplace=True, out=True),
    "index_fill": call("index_fill", "axis, indices, value", inplace=True),
    "put_along_axis": call(
        "scatter",
        "axis, indices, values",
        _SPARE_VALUES.citing("torch.Tensor.scatter_, Note"),
        inplace=True,
        out=True,
    ),
    "scatter_add": call(
        "scatter_add",
        "axis, indices, values",
        _SPARE_VALUES.citing("torch.Tensor.scatter_add_, Note"),
        inplace=True,
        out=True,
    ),
    "scatter_reduce": call(
        "scatter_reduce",
        "axis, indices, values, reduce, include_self=include_self",
        _SPARE_VALUES.citing("torch.Tensor.scatter_reduce_, Note"),
        inplace=True,
        out=True,
    ),
    "index_put": call("index_put", "indices.unbind(-1), values", inplace=True),
    "scatter_nd_add": call(
        "index_put", "indices.unbind(-1), values, accumulate=True", inplace=True
    ),
    "masked_fill": call("masked_fill", "mask, value", inplace=True),
    "masked_scatter": call("masked_scatter", "mask, values", inplace=True),
    **{
        f"segment_{name}": bind(f'torch.segment_reduce(x, "{name}", lengths=indices.bincount())')
        for name in ("sum", "mean", "max", "min")
    },
}
