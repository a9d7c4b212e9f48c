from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.model_notes import DECREASING_EDGES

call = Calls("torch")

BINDINGS = {
    "gather": call("gather", "axis, indices", out=True),
    "index_copy": call("index_copy", "axis, indices.long(), values", inplace=True, out=True),
    "index_reduce": call(
        "index_reduce",
        "axis, indices, values, reduce, include_self=include_self",
        inplace=True,
        out=True,
    ),
    "put": call("put", "indices.long(), values, accumulate", inplace=True),
    "unravel_index": bind("torch.unravel_index(indices, shape)"),
    "histc": call("histc", "bins, low, high", out=True),
    "histogram": call("histogram", "edges, weight=weights, density=density", then=".hist"),
    "bucketize": call(
        "bucketize",
        "edges, right=right",
        DECREASING_EDGES.citing("torch.bucketize, boundaries"),
        method=False,
        out=True,
    ),
    "embedding_bag": bind(
        "F.embedding_bag(indices, weight, offsets, mode=mode, per_sample_weights=factors,"
        " include_last_offset=include_last_offset, padding_idx=padding_idx)"
    ),
}
