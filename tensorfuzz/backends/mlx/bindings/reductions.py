from tensorfuzz.backends.axis_bindings import NO_DTYPE, NO_ENDS, NO_INITIAL, Calls, returning
from tensorfuzz.backends.binding import Lacks, bind

call = Calls("mx")
_ON = "axis=axis, keepdims=keepdims"
_PLAIN = ("mean", "max", "min", "all", "any", "argmax", "argmin", "logsumexp")
_WHOLE_CORRECTION = Lacks("a correction that is no integer", lambda a: a.correction % 1 != 0)

BINDINGS = {
    **{name: call(name, _ON) for name in _PLAIN},
    **{
        name: call(name, _ON, NO_DTYPE.citing(f"mlx.core.{name}, signature"))
        for name in ("sum", "prod")
    },
    **{
        name: call(
            name, f"{_ON}, ddof=correction", _WHOLE_CORRECTION.citing(f"mlx.core.{name}, ddof")
        )
        for name in ("var", "std")
    },
    "median": bind(f"mx.median(x, {_ON})"),
    "aminmax": bind(f"mx.minmax(x, {_ON})"),
    "count_nonzero": bind(
        f"mx.count_nonzero(x, {_ON})",
        returning("The counts are int32.", "int32", source="mlx.core.count_nonzero, Returns"),
    ),
    **{
        f"cumulative_{name}": bind(
            f"mx.cum{name}(x, axis, dtype=dtype_of(dtype))",
            NO_INITIAL.citing(f"mlx.core.cum{name}, signature"),
            returning(
                "Integers keep their dtype.", "same", source=f"mlx.core.cum{name}, its source"
            ),
        )
        for name in ("sum", "prod")
    },
    **{name: call(name, "axis") for name in ("cummax", "cummin", "logcumsumexp")},
    "diff": bind("mx.diff(x, n, axis)", NO_ENDS.citing("mlx.core.diff, signature")),
}
