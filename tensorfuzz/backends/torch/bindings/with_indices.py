from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.model_notes import unpooling
from tensorfuzz.backends.torch_like.spatial import POOLING_WITH_INDICES

call = Calls("torch")

BINDINGS = {
    **{
        f"{name}_with_indices": call(name, "axis, keepdims")
        for name in ("max", "min", "median", "nanmedian")
    },
    "mode": call("mode", "axis, keepdims"),
    "sort_with_indices": call("sort", "dim=axis, descending=descending, stable=stable"),
    **{f"{name}_with_indices": call(name, "axis") for name in ("cummax", "cummin")},
    **POOLING_WITH_INDICES,
    **{f"max_unpool{n}d": unpooling(n) for n in (1, 2, 3)},
}
