from tensorfuzz.backends.axis_bindings import UNIQUES, Calls, returning
from tensorfuzz.backends.binding import Accepts, Lacks, bind
from tensorfuzz.model.arguments import BAD_INDEX

call = Calls("jnp")
_ORDER = "axis, stable=stable, descending=descending"

BINDINGS = {
    "sort": call("sort", _ORDER),
    "argsort": call("argsort", _ORDER),
    "topk": bind(
        "lax.top_k(x, k, axis=axis)",
        Lacks("the smallest elements", lambda a: not a.largest, source="jax.lax.top_k, signature"),
        returning("The indices are int32.", "same", "int32", source="jax.lax.top_k, Examples"),
    ),
    "searchsorted": call(
        "searchsorted",
        "values, side",
        returning(
            "Indices that fit are int32.", "int32", source="jax.numpy.searchsorted, Examples"
        ),
    ),
    "nonzero": call("nonzero"),
    **{name: bind(f"jnp.{name}(x)") for name in ("argwhere", *UNIQUES)},
    "isin": bind("jnp.isin(x, y, invert=invert)"),
    "bincount": bind(
        "jnp.bincount(indices, weights, minlength)",
        Accepts(
            "Negative values are clipped to 0.", BAD_INDEX, source="jax.numpy.bincount, description"
        ),
    ),
}
