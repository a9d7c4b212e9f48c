from tensorfuzz.backends.axis_bindings import ALL_AXES, NO_DTYPE
from tensorfuzz.backends.binding import Binding, Lacks, Note, bind

_BIASED = Lacks("a correction", lambda a: a.correction != 0)


def _reduce(name: str, *notes: Note) -> Binding:
    return bind(f"tf.math.reduce_{name}(x, axis, keepdims)", *notes)


def _as_in_numpy(name: str, more: str = "") -> Binding:
    return bind(f"tf.experimental.numpy.{name}(x, axis, keepdims=keepdims{more})")


BINDINGS = {
    "sum": _reduce("sum", NO_DTYPE.citing("tf.math.reduce_sum, signature")),
    "prod": _reduce("prod", NO_DTYPE.citing("tf.math.reduce_prod, signature")),
    **{name: _reduce(name) for name in ("mean", "logsumexp", "max", "min")},
    **{
        name: bind(
            f"(tf.reduce_{name} if x.dtype == tf.bool else tf.experimental.numpy.{name})"
            "(x, axis, keepdims)"
        )
        for name in ("all", "any")
    },
    "var": _reduce("variance", _BIASED.citing("tf.math.reduce_variance, signature")),
    "std": _reduce("std", _BIASED.citing("tf.math.reduce_std, signature")),
    "var_mean": bind(
        f"tf.nn.moments(x, {ALL_AXES} if axis is None else axis, keepdims=keepdims)[::-1]",
        _BIASED.citing("tf.nn.moments, signature"),
    ),
    "nansum": _as_in_numpy("nansum", ", dtype=dtype_of(dtype)"),
    "nanprod": _as_in_numpy("nanprod", ", dtype=dtype_of(dtype)"),
    "nanmean": _as_in_numpy("nanmean"),
    "ptp": _as_in_numpy("ptp"),
    "count_nonzero": bind("tf.math.count_nonzero(x, axis, keepdims)"),
    **{
        name: bind(
            f"tf.{name}(tf.reshape(x, [-1])) if axis is None else tf.{name}(x, axis)",
            Lacks("keepdims", lambda a: a.keepdims, source=f"tf.math.{name}, signature"),
        )
        for name in ("argmax", "argmin")
    },
}
