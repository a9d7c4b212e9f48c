from typing import Any

import numpy as np

from tensorfuzz.backends.axis_bindings import (
    ENDS,
    NO_PERIODIC,
    NUMPY_CREATION,
    WINDOW_IN_DOUBLE,
    WINDOWS,
)
from tensorfuzz.backends.binding import Convention, bind


def _with_rounded_step(original: Any, start: Any, stop: Any, step: Any, dtype: str | None) -> Any:
    exact = original(start=start, stop=stop, step=step, dtype=dtype)
    if dtype not in ("float16", "float32"):
        return exact
    first, second = np.array([start, start + step], dtype)
    return float(first) + float(second - first) * np.arange(exact.size)


_ROUNDED_STEP = Convention(
    "The step is dtype(start + step) - dtype(start).",
    _with_rounded_step,
    source="numpy.arange, Warnings",
)

BINDINGS = {
    **{
        name: bind(f"np.{name}({arguments}, dtype=dtype_of(dtype))")
        for name, arguments in NUMPY_CREATION.items()
    },
    **{name: bind(f"np.{name}(n, k, m)") for name in ("tril_indices", "triu_indices")},
    **{
        name: bind(
            f"np.{name}(length)",
            NO_PERIODIC.citing(f"numpy.{name}, signature"),
            WINDOW_IN_DOUBLE.citing(f"numpy.{name}, signature"),
        )
        for name in WINDOWS
    },
    "arange": bind("np.arange(start, stop, step, dtype=dtype_of(dtype))", _ROUNDED_STEP),
    "linspace": bind(f"np.linspace({ENDS}, num, endpoint=endpoint, dtype=dtype_of(dtype))").taking(
        "ends"
    ),
    "vander": bind("np.vander(x, n, increasing)"),
}
