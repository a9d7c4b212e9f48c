from tensorfuzz.backends.axis_bindings import KEY, TENSOR_KEY, Calls, returning
from tensorfuzz.backends.binding import Accepts, bind
from tensorfuzz.model.arguments import BAD_INDEX

call = Calls("jnp")
_UNCHECKED = Accepts(
    "An index out of range is clamped, or gives a fill value.",
    BAD_INDEX,
    source="jax.numpy.ndarray.at, mode",
)

BINDINGS = {
    "where": bind("jnp.where(condition, x, y)"),
    "getitem": bind(f"x[{KEY}]", _UNCHECKED),
    "setitem": bind(f"x.at[{KEY}].set(values)"),
    "advanced_getitem": bind(f"x[{TENSOR_KEY}]", _UNCHECKED),
    "advanced_setitem": bind(
        f"x.at[{TENSOR_KEY}].set(values)",
        Accepts(
            "An update out of range is dropped.", BAD_INDEX, source="jax.numpy.ndarray.at, mode"
        ),
    ),
    "narrow": bind("lax.dynamic_slice_in_dim(x, start, length, range(x.ndim)[axis])"),
    "take": call("take", "indices, axis", _UNCHECKED.citing("jax.numpy.take, mode")),
    "take_along_axis": bind(
        "jnp.take_along_axis(x, indices, axis)",
        _UNCHECKED.citing("jax.numpy.take_along_axis, mode"),
    ),
    "gather_nd": bind("x[jnp.unstack(indices, axis=-1)]", _UNCHECKED),
    "masked_select": bind("jnp.extract(mask, x)", operator="x[mask]"),
    "compress": bind("jnp.compress(mask, x, axis)", method="x.compress(mask, axis)"),
    "one_hot": bind(
        "jax.nn.one_hot(indices, num_classes)",
        returning(
            "The result has the default float dtype.",
            "default_float",
            source="jax.nn.one_hot, dtype",
        ),
        Accepts(
            "An index out of range gives a row of zeros.",
            BAD_INDEX,
            source="jax.nn.one_hot, description",
        ),
    ),
}
