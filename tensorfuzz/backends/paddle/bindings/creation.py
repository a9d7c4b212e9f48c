from tensorfuzz.backends.axis_bindings import ENDS, NO_OFFSET, NO_OPEN_END, WINDOWS
from tensorfuzz.backends.binding import Binding, Convention, Note, bind


def _new(name: str, arguments: str, *notes: Note, out: bool = False) -> Binding:
    start = f"paddle.{name}({arguments}, dtype=dtype_of(dtype)"
    return bind(f"{start})", *notes, out=f"{start}, out=out)" if out else None)


_FLOAT_BY_DEFAULT = Convention(
    "without a dtype, an integer gives float32",
    returns=lambda a: (
        a.dtype or {bool: "bool", complex: "complex128"}.get(type(a.value), "float32")
    ),
    source="paddle.full, dtype",
)

BINDINGS = {
    **{name: _new(name, "shape", out=True) for name in ("zeros", "ones", "empty")},
    **{name: _new(name, "x") for name in ("zeros_like", "ones_like", "empty_like")},
    "full": _new("full", "shape, value", _FLOAT_BY_DEFAULT, out=True),
    "full_like": _new("full_like", "x, value"),
    "asarray": _new("to_tensor", "data"),
    "eye": _new("eye", "n, m", NO_OFFSET.citing("paddle.eye, signature"), out=True),
    "tril_indices": bind("paddle.tril_indices(n, m, k)"),
    "triu_indices": bind("paddle.triu_indices(n, m, k)"),
    "arange": _new("arange", "start, stop, step", out=True),
    "linspace": _new(
        "linspace", f"{ENDS}, num", NO_OPEN_END.citing("paddle.linspace, signature"), out=True
    ).taking("ends"),
    "logspace": _new("logspace", "start, stop, num, base"),
    **{
        name: bind(f'paddle.{window}(length, periodic, dtype=dtype or "float32")')
        for name, window in WINDOWS.items()
    },
    "vander": bind("paddle.vander(x, n, increasing)", method="x.vander(n, increasing)"),
    "init_constant": bind(
        "initialised(nn.init.constant_, x, value)", inplace="nn.init.constant_(x, value)"
    ),
    "init_eye": bind("initialised(nn.init.eye_, x)", inplace="nn.init.eye_(x)"),
    "init_dirac": bind(
        "initialised(nn.init.dirac_, x, groups)", inplace="nn.init.dirac_(x, groups)"
    ),
}
