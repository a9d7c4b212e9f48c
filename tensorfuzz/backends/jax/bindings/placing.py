from tensorfuzz.backends.axis_bindings import returning
from tensorfuzz.backends.binding import Accepts, bind
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz.backends.model_notes import NO_ACCUMULATING, RANGE
from tensorfuzz.model.arguments import BAD_INDEX

BINDINGS = {
    "fill_diagonal": bind(
        "jnp.fill_diagonal(x, value, inplace=False)",
        lacks("wrap", False, source="jax.numpy.fill_diagonal, wrap"),
    ),
    "put": bind(
        "jnp.put(x, indices, values, inplace=False)",
        NO_ACCUMULATING.citing("jax.numpy.put, signature"),
        Accepts("An update out of range is dropped.", BAD_INDEX, source="jax.numpy.put, mode"),
    ),
    "unravel_index": bind(
        "jnp.unravel_index(indices, shape)",
        returning(
            "The indices keep their dtype.",
            *["same"] * 4,
            source="jax.numpy.unravel_index, Examples",
        ),
    ),
    "histc": bind(f"jnp.histogram(x, bins, {RANGE})[0]"),
    "histogram": bind("jnp.histogram(x, edges, weights=weights, density=density)[0]"),
    "bucketize": bind(
        "jnp.digitize(x, edges, not right)",
        returning("Indices that fit are int32.", "int32", source="jax.numpy.digitize, Examples"),
    ),
    **{
        f"unsorted_{name}": bind(
            f"jax.ops.{name}(x, indices, num_segments)",
            Accepts("A row out of range is dropped.", BAD_INDEX, source=f"jax.ops.{name}, mode"),
        )
        for name in ("segment_sum", "segment_prod", "segment_max", "segment_min")
    },
}
