import numpy as np

from tensorfuzz.backends.axis_bindings import UNIQUES
from tensorfuzz.backends.binding import Undefined, bind

_OPEN = "The standard leaves the place of NaN open."
_ORDER = "x, axis=axis, descending=descending, stable=stable"

BINDINGS = {
    **{
        name: bind(
            f"xp.{name}({_ORDER})",
            Undefined(
                _OPEN, lambda a: np.isnan(a.x), source="Array API standard, Sorting Functions"
            ),
        )
        for name in ("sort", "argsort")
    },
    "searchsorted": bind(
        "xp.searchsorted(x, values, side=side)",
        Undefined(
            _OPEN, lambda a: np.isnan(a.values), source="Array API standard, searchsorted, Notes"
        ),
    ),
    **{name: bind(f"xp.{name}(x)") for name in ("nonzero", *UNIQUES)},
    "isin": bind("xp.isin(x, y, invert=invert)"),
}
