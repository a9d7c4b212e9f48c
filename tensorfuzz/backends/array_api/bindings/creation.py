from tensorfuzz.backends.axis_bindings import NUMPY_CREATION
from tensorfuzz.backends.binding import bind

BINDINGS = {
    name: bind(f"xp.{name}({arguments}, dtype=dtype_of(dtype))")
    for name, arguments in NUMPY_CREATION.items()
    if name != "logspace"
}
