from tensorfuzz.backends.axis_bindings import Calls, returning
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.model_notes import DECREASING_EDGES, new_tensors

call = Calls("paddle")

BINDINGS = {
    **new_tensors(),
    "contiguous": bind("x.contiguous()"),
    "view_as_real": bind("paddle.view_as_real(x)", method="x.as_real()"),
    "view_as_complex": bind("paddle.view_as_complex(x)", method="x.as_complex()"),
    "gather": bind("paddle.gather(x, dim=axis, index=indices)"),
    "histc": call(
        "histogram",
        "bins, low, high",
        returning("Counts are int64.", "index", source="paddle.histogram, Returns"),
    ),
    "bucketize": call(
        "bucketize",
        "edges, right=right",
        DECREASING_EDGES.citing("paddle.bucketize, sorted_sequence"),
        out=True,
    ),
}
