from tensorfuzz.backends.axis_bindings import Calls, returning
from tensorfuzz.backends.binding import Binding
from tensorfuzz.backends.layer_notes import lacks, layer
from tensorfuzz.backends.model_notes import NO_FIRST_TIE, WHOLE_SHAPE, unpooling
from tensorfuzz.backends.paddle.bindings.spatial import EMPTY_WINDOW

call, compat = Calls("paddle"), Calls("paddle.compat", method=False)
_INT32 = returning(
    "The indices are int32.", "same", "int32", source="paddle.nn.functional.max_unpool2d, indices"
)
_UNPOOL = "nn.MaxUnPool{dims}D({window}, output_size={size})(x, indices)"


def _in_dims(n: int) -> dict[str, Binding]:
    window = "list(kernel_size), list(stride), list(padding), ceil_mode=ceil_mode"
    size = "output_size[0]" if n == 1 else "output_size"
    return {
        f"max_pool{n}d_with_indices": layer(
            f"max_pool{n}d", f"MaxPool{n}D", f"{window}, return_mask=True"
        ).noting(
            lacks("dilation", 1, source=f"paddle.nn.functional.max_pool{n}d, signature"),
            EMPTY_WINDOW,
            _INT32,
        ),
        f"adaptive_max_pool{n}d_with_indices": layer(
            f"adaptive_max_pool{n}d", f"AdaptiveMaxPool{n}D", f"{size}, return_mask=True"
        ).noting(_INT32),
        f"max_unpool{n}d": unpooling(n, _UNPOOL, WHOLE_SHAPE if n == 1 else "output_size"),
    }


BINDINGS = {
    **{
        f"{name}_with_indices": compat(
            name, "axis, keepdims", NO_FIRST_TIE.citing(f"paddle.compat.{name}, description")
        )
        for name in ("max", "min")
    },
    **{
        f"{name}_with_indices": call(name, "axis, keepdims, mode='min'")
        for name in ("median", "nanmedian")
    },
    "mode": call("mode", "axis, keepdims"),
    "sort_with_indices": compat("sort", "axis, descending, stable"),
    **{f"{name}_with_indices": call(name, "axis") for name in ("cummax", "cummin")},
    **{name: binding for n in (1, 2, 3) for name, binding in _in_dims(n).items()},
}
