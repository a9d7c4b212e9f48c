from tensorfuzz.backends.axis_bindings import NO_OFFSET, NO_OPEN_END
from tensorfuzz.backends.binding import Binding, Note, bind


def _new(name: str, arguments: str, *notes: Note) -> Binding:
    """Some of these take no `dtype=None`."""
    start = f"flow.{name}({arguments}"
    return bind(f"{start}) if dtype is None else {start}, dtype=dtype_of(dtype))", *notes)


BINDINGS = {
    **{name: _new(name, "shape") for name in ("zeros", "ones", "empty")},
    **{name: _new(name, "x") for name in ("zeros_like", "ones_like", "empty_like")},
    "full": _new("full", "shape, value"),
    "full_like": _new("full_like", "x, value"),
    "asarray": _new("tensor", "data"),
    "eye": _new("eye", "n, m", NO_OFFSET.citing("oneflow.eye, signature")),
    "arange": _new("arange", "start, stop, step"),
    "linspace": _new(
        "linspace", "start, stop, num", NO_OPEN_END.citing("oneflow.linspace, signature")
    ),
    "logspace": _new("logspace", "start, stop, num, base"),
    "hanning": _new("hann_window", "length, periodic"),
    "init_constant": bind(
        "nn.init.constant_(x.clone(), value)", inplace="nn.init.constant_(x, value)"
    ),
    "init_eye": bind("nn.init.eye_(x.clone())", inplace="nn.init.eye_(x)"),
}
