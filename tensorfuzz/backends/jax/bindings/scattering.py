from tensorfuzz.backends.axis_bindings import FULL_INDICES, NO_ALPHA
from tensorfuzz.backends.binding import Accepts, bind
from tensorfuzz.model.arguments import BAD_INDEX

_DROPPED = Accepts(
    "An update out of range is dropped.", BAD_INDEX, source="jax.numpy.ndarray.at, mode"
)
_SLICES = "x.at[(slice(None),) * range(x.ndim)[axis] + (indices,)]"

BINDINGS = {
    "index_add": bind(
        f"{_SLICES}.add(values)",
        NO_ALPHA.citing("jax.numpy.ndarray.at, the table of methods"),
        _DROPPED,
    ),
    "index_fill": bind(f"{_SLICES}.set(value)", _DROPPED),
    "put_along_axis": bind(
        "jnp.put_along_axis(x, indices, values, axis, inplace=False)",
        FULL_INDICES.citing("jax.numpy.put_along_axis, which follows numpy.put_along_axis"),
        _DROPPED,
    ),
    "scatter_add": bind(
        "x.at[along_axis(indices, axis)].add(values[tuple(map(slice, indices.shape))])", _DROPPED
    ),
    "index_put": bind("x.at[tuple(indices.T)].set(values)", _DROPPED),
    "scatter_nd_add": bind("x.at[tuple(indices.T)].add(values)", _DROPPED),
    "masked_fill": bind("x.at[jnp.broadcast_to(mask, x.shape)].set(value)"),
    "masked_scatter": bind("jnp.place(x, jnp.broadcast_to(mask, x.shape), values, inplace=False)"),
    **{
        name: bind(f"jax.ops.{name}(x, indices, num_segments)")
        for name in ("segment_sum", "segment_max", "segment_min")
    },
}
