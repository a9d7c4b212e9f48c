from typing import Any

from tensorfuzz.backends.axis_bindings import NO_PERIODIC, WINDOW_IN_DOUBLE, returning
from tensorfuzz.backends.binding import Convention, bind
from tensorfuzz.backends.model_notes import NO_ACCUMULATING, RANGE


def _dtype_of_counts(a: Any) -> tuple[str]:
    return ("float64" if a.density else "index" if a.weights is None else "same",)


BINDINGS = {
    "contiguous": bind("np.asarray(x, order='C')"),
    "fill": bind("changed(np.ndarray.fill, x, value)", inplace="x.fill(value)"),
    "fill_diagonal": bind(
        "changed(np.fill_diagonal, x, value, wrap)", inplace="np.fill_diagonal(x, value, wrap)"
    ),
    "put": bind(
        "changed(np.put, x, indices, values)",
        NO_ACCUMULATING.citing("numpy.put, signature"),
        inplace="x.put(indices, values)",
    ),
    "unravel_index": bind("np.unravel_index(indices, shape)"),
    "histc": bind(
        f"np.histogram(x, bins, {RANGE})[0]",
        returning("Counts are integers.", "index", source="numpy.histogram, Examples"),
    ),
    "histogram": bind(
        "np.histogram(x, edges, density=density, weights=weights)[0]",
        Convention(
            "Counts are integers, and a density is a double.",
            returns=_dtype_of_counts,
            source="numpy.histogram, Examples",
        ),
    ),
    "bucketize": bind("np.digitize(x, edges, not right)"),
    "kaiser": bind(
        "np.kaiser(length, beta)",
        NO_PERIODIC.citing("numpy.kaiser, signature"),
        WINDOW_IN_DOUBLE.citing("numpy.kaiser, signature"),
    ),
}
