from tensorfuzz.backends.axis_bindings import Calls, returning
from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.model_notes import DECREASING_EDGES, new_tensors

call = Calls("paddle")
_ONLY_NUMBERS = Lacks(
    "a value that is a tensor or complex",
    lambda a: not isinstance(a.value, int | float),
    source="paddle.Tensor.fill_, value",
)

BINDINGS = {
    **new_tensors(),
    "view": bind("paddle.view(x, list(shape))", method="x.view(list(shape))"),
    "fill": bind("x.clone().fill_(value)", _ONLY_NUMBERS, inplace="x.fill_(value)"),
    "fill_diagonal": bind(
        "x.clone().fill_diagonal_(value, 0, wrap)", inplace="x.fill_diagonal_(value, 0, wrap)"
    ),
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
