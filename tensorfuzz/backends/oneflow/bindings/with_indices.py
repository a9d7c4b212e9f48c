from tensorfuzz.backends.axis_bindings import NO_STABLE, Calls, returning
from tensorfuzz.backends.model_notes import NO_FIRST_TIE, WHOLE_SHAPE, unpooling
from tensorfuzz.backends.torch_like.spatial import POOLING_WITH_INDICES

call = Calls("flow")

BINDINGS = {
    **{
        f"{name}_with_indices": call(
            name, "axis, keepdims", NO_FIRST_TIE.citing(f"oneflow.{name}, Returns")
        )
        for name in ("max", "min")
    },
    "median_with_indices": call("median", "axis, keepdims"),
    "sort_with_indices": call(
        "sort",
        "axis, descending",
        NO_STABLE.citing("oneflow.sort, signature"),
        returning("The indices are int32.", "same", "int32", source="oneflow.sort, example"),
    ),
    **POOLING_WITH_INDICES,
    **{f"max_unpool{n}d": unpooling(n, size=WHOLE_SHAPE) for n in (1, 2, 3)},
}
