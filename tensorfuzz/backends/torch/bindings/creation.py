from tensorfuzz.backends.axis_bindings import ENDS, NO_OFFSET, NO_OPEN_END, WINDOWS
from tensorfuzz.backends.binding import Binding, Note, bind


def _new(name: str, arguments: str, *notes: Note) -> Binding:
    start = f"torch.{name}({arguments}, dtype=dtype_of(dtype)"
    return bind(f"{start})", *notes, out=f"{start}, out=out)")


BINDINGS = {
    **{name: _new(name, "shape") for name in ("zeros", "ones", "empty")},
    **{
        f"{name}_like": bind(f"torch.{name}_like(x, dtype=dtype_of(dtype))")
        for name in ("ones", "empty")
    },
    "zeros_like": bind("torch.zeros_like(x, dtype=dtype_of(dtype))", inplace="x.zero_()"),
    "full": _new("full", "shape, value"),
    "full_like": bind("torch.full_like(x, value, dtype=dtype_of(dtype))"),
    "asarray": bind("torch.asarray(data, dtype=dtype_of(dtype))"),
    "eye": _new("eye", "n, m", NO_OFFSET.citing("torch.eye, signature")),
    "tril_indices": bind("torch.tril_indices(n, m, k)"),
    "triu_indices": bind("torch.triu_indices(n, m, k)"),
    "arange": _new("arange", "start, stop, step"),
    "linspace": _new(
        "linspace", f"{ENDS}, num", NO_OPEN_END.citing("torch.linspace, signature")
    ).taking("ends"),
    "logspace": _new("logspace", "start, stop, num, base"),
    **{
        name: bind(f"torch.{window}(length, periodic, dtype=dtype_of(dtype))")
        for name, window in WINDOWS.items()
    },
    "vander": bind("torch.vander(x, n, increasing)"),
    "init_constant": bind(
        "nn.init.constant_(x.clone(), value)", inplace="nn.init.constant_(x, value)"
    ),
    "init_eye": bind("nn.init.eye_(x.clone())", inplace="nn.init.eye_(x)"),
    "init_dirac": bind("nn.init.dirac_(x.clone(), groups)", inplace="nn.init.dirac_(x, groups)"),
}
