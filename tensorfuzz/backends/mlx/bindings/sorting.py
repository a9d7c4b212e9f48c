from tensorfuzz.backends.axis_bindings import returning
from tensorfuzz.backends.binding import Binding, bind
from tensorfuzz.backends.layer_notes import lacks


def _unique(*extras: str) -> Binding:
    options = "".join(f", return_{extra}=True" for extra in extras)
    dtypes = ("int32" if extra == "counts" else "index" for extra in extras)
    return bind(
        f"mx.unique(x, count_unique(x){options})",
        returning("The counts are int32.", "same", *dtypes, source="mlx.core.unique, Examples"),
    )


BINDINGS = {
    **{
        name: bind(
            f"mx.{name}(x, axis)", lacks("descending", False, source=f"mlx.core.{name}, signature")
        )
        for name in ("sort", "argsort")
    },
    "searchsorted": bind("mx.searchsorted(x, values, side)"),
    "unique_values": _unique(),
    "unique_counts": _unique("counts"),
    "unique_inverse": _unique("inverse"),
    "unique_all": _unique("index", "inverse", "counts"),
}
