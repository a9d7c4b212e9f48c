from tensorfuzz.backends.binding import Accepts, Binding, Lacks, bind
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz.model.limit import Limit, times_the_bound


def _standardize(axes: str) -> Binding:
    # The default algorithm is documented to cancel.
    call = f"jax.nn.standardize(x, {axes}, epsilon=eps, algorithm='stable')"
    return bind(
        call,
        lacks("weight", source="jax.nn.standardize, signature"),
        lacks("bias", source="jax.nn.standardize, signature"),
    )


_HEADS_LAST = ", ".join(f"{name}.swapaxes(1, 2)" for name in ("query", "key", "value"))

BINDINGS = {
    **{name: bind(f"jax.nn.{name}(x, axis)") for name in ("softmax", "log_softmax", "glu")},
    "layer_norm": _standardize("tuple(range(-dims, 0))"),
    "instance_norm": _standardize("tuple(range(2, x.ndim))"),
    "embedding": bind(
        "jnp.take(weight, indices, axis=0)",
        lacks("padding_idx", source="jax.numpy.take, signature"),
        Accepts(
            "take fills with NaN where an index is out of range",
            "an index out of range",
            source="jax.numpy.take, mode",
        ),
    ),
    "scaled_dot_product_attention": bind(
        f"jax.nn.dot_product_attention({_HEADS_LAST}, scale=scale, is_causal=is_causal,"
        " **{'mask' if mask is None or mask.dtype == bool else 'bias': mask}).swapaxes(1, 2)",
        Lacks(
            "values must be as wide as keys",
            lambda a: a.key.shape != a.value.shape,
            source="jax.nn.dot_product_attention, value",
        ),
        Limit(
            "a softmax that is always taken in float32",
            lambda a: a.query.dtype == "float64",
            # float32 has 29 bits fewer.
            times_the_bound(2.0**29),
            source="jax.nn.dot_product_attention, a comment in its source",
        ),
    ),
}
