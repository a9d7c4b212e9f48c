from tensorfuzz.backends.axis_bindings import FULL_INDICES, NO_ALPHA
from tensorfuzz.backends.binding import Binding, Note, bind

_SLICES = "(slice(None),) * range(x.ndim)[axis] + (indices,)"
_MASK = "np.broadcast_to(mask, x.shape)"


def _update(function: str, arguments: str, *notes: Note) -> Binding:
    return bind(
        f"updated({function}, x, {arguments})", *notes, inplace=f"{function}(x, {arguments})"
    )


BINDINGS = {
    "index_add": _update(
        "np.add.at", f"{_SLICES}, values", NO_ALPHA.citing("numpy.ufunc.at, signature")
    ),
    "index_fill": _update("assigned", f"{_SLICES}, value"),
    "put_along_axis": _update(
        "np.put_along_axis",
        "indices, values, axis",
        FULL_INDICES.citing("numpy.put_along_axis, indices and values"),
    ),
    "index_put": _update("assigned", "tuple(indices.T), values"),
    "scatter_nd_add": _update("np.add.at", "tuple(indices.T), values"),
    "masked_fill": _update("np.putmask", f"{_MASK}, value"),
    "masked_scatter": _update("np.place", f"{_MASK}, values"),
    **{
        f"segment_{name}": bind(
            f"np.{ufunc}.reduceat(x, np.unique_all(indices).indices, dtype=x.dtype)"
        )
        for name, ufunc in {"sum": "add", "max": "maximum", "min": "minimum"}.items()
    },
}
