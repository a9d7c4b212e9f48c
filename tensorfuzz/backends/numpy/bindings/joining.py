from tensorfuzz.backends.axis_bindings import NUMPY_JOINS
from tensorfuzz.backends.binding import bind

BINDINGS = {
    **{name: bind(f"np.{name}({arguments})") for name, arguments in NUMPY_JOINS.items()},
    **{
        name: bind(f"np.{name}(xs, axis)", out=f"np.{name}(xs, axis, out=out)")
        for name in ("concat", "stack")
    },
}
