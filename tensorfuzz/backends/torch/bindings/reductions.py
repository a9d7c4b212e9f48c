from tensorfuzz.backends.axis_bindings import NO_KEEPDIMS_OF_ALL, ONE_AXIS, Calls, lower_median
from tensorfuzz.backends.binding import Binding, Convention, Lacks, Note, bind

call = Calls("torch")

_LOWER = Convention(
    "Of two middle values it takes the lower.", lower_median, source="torch.median, Note"
)


def _extreme(name: str) -> Binding:
    """The method is `max` or `min` where that can be, since their kernels are not `amax`'s."""
    return bind(
        f"torch.a{name}(x, axis, keepdims)",
        method=f"x.{name}(axis, keepdims).values if isinstance(axis, int)"
        f" else x.{name}() if axis is None and not keepdims else x.a{name}(axis, keepdims)",
        out=f"torch.a{name}(x, axis, keepdims, out=out)",
    )


def _median(name: str) -> Binding:
    return bind(
        f"torch.{name}(x) if axis is None else torch.{name}(x, axis, keepdims).values",
        ONE_AXIS.citing(f"torch.{name}, dim"),
        NO_KEEPDIMS_OF_ALL.citing(f"torch.{name}, signature"),
        _LOWER,
        method=f"x.{name}() if axis is None else x.{name}(axis, keepdims).values",
    )


def _reduction(name: str, more: str = "", *notes: Note, out: bool = True) -> Binding:
    return call(name, f"dim=axis, keepdim=keepdims{more}", *notes, out=out)


_DTYPE, _CORRECTION = ", dtype=dtype_of(dtype)", ", correction=correction"

BINDINGS = {
    "sum": _reduction("sum", _DTYPE),
    "nansum": _reduction("nansum", _DTYPE),
    "prod": bind(
        f"torch.prod(x{_DTYPE}) if axis is None else torch.prod(x, axis, keepdims{_DTYPE})",
        ONE_AXIS.citing("torch.prod, dim"),
        NO_KEEPDIMS_OF_ALL.citing("torch.prod, signature"),
        method=f"x.prod({_DTYPE[2:]}) if axis is None else x.prod(axis, keepdims{_DTYPE})",
        out=f"torch.prod(x.flatten() if axis is None else x, axis or 0, keepdims{_DTYPE}, out=out)",
    ),
    **{name: _reduction(name) for name in ("mean", "nanmean", "argmax", "argmin")},
    **{
        name: _reduction(name).noting(
            Convention(
                "For uint8 the result is uint8.",
                returns=lambda a: ("uint8" if a.x.dtype == "uint8" else "bool",),
                source=f"torch.{name}, Note",
            )
        )
        for name in ("all", "any")
    },
    "logsumexp": call(
        "logsumexp", "tuple(range(x.ndim)) if axis is None else axis, keepdims", out=True
    ),
    "var": _reduction("var", _CORRECTION),
    "std": _reduction("std", _CORRECTION),
    "var_mean": bind(f"torch.var_mean(x, axis, keepdim=keepdims{_CORRECTION})"),
    "max": _extreme("max"),
    "min": _extreme("min"),
    "aminmax": _reduction("aminmax", out=False),
    "count_nonzero": call(
        "count_nonzero",
        "axis",
        Lacks("keepdims", lambda a: a.keepdims, source="torch.count_nonzero, signature"),
    ),
    "median": _median("median"),
    "nanmedian": _median("nanmedian"),
    **{
        name: call(
            name,
            "q, axis, keepdims, interpolation=method",
            ONE_AXIS.citing(f"torch.{name}, dim"),
            out=True,
        )
        for name in ("quantile", "nanquantile")
    },
}
