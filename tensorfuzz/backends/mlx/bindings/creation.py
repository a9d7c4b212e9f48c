from tensorfuzz.backends.axis_bindings import NO_PERIODIC, NUMPY_CREATION, WINDOWS, rounded_step
from tensorfuzz.backends.binding import Lacks, bind

_ONLY_FLOAT32 = Lacks("a dtype argument", lambda a: a.dtype not in (None, "float32"))


BINDINGS = {
    **{
        name: bind(f"mx.{name}({arguments}, dtype=dtype_of(dtype))")
        for name, arguments in NUMPY_CREATION.items()
        if name not in ("arange", "logspace")
    },
    **{
        name: bind(
            f"mx.{name}(length)",
            NO_PERIODIC.citing(f"mlx.core.{name}, signature"),
            _ONLY_FLOAT32.citing(f"mlx.core.{name}, signature"),
        )
        for name in WINDOWS
    },
    **{
        name: bind(f"mx.fft.{name}(n, d)", _ONLY_FLOAT32.citing(f"mlx.core.fft.{name}, Returns"))
        for name in ("fftfreq", "rfftfreq")
    },
    "arange": bind(
        "mx.arange(start, stop, step, dtype=dtype_of(dtype))",
        rounded_step("float32", source="mlx.core.arange, Note"),
    ),
    "init_constant": bind("nn.init.constant(value, x.dtype)(x)"),
    "init_eye": bind(
        "nn.init.identity(x.dtype)(x)",
        Lacks(
            "a matrix that is not square",
            lambda a: a.x.shape[0] != a.x.shape[1],
            source="mlx.nn.init.identity, its error message",
        ),
    ),
}
