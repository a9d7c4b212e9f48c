from typing import Any

import numpy as np

from tensorfuzz.backends.axis_bindings import returning
from tensorfuzz.backends.binding import Binding, Convention, Lacks, bind
from tensorfuzz.backends.tensorflow.gpu_notes import unchecked_on_gpu
from tensorfuzz_strategies.numerics import FLOATING, float_info


def _with_finite_ends(extreme: Any, x: Any, indices: Any, num_segments: int, dtype: str) -> Any:
    results = extreme(x, indices, num_segments, dtype)
    if dtype not in FLOATING:
        return results
    is_used = np.isin(np.arange(num_segments), indices).reshape(-1, *[1] * (x.ndim - 1))
    return np.where(is_used, results, np.sign(results) * float_info(dtype).max)


def _clamped(histc: Any, x: Any, bins: int, low: float, high: float) -> Any:
    return histc(np.clip(x, low, high) if low or high else x, bins, low, high)


def _segments(name: str) -> Binding:
    function = f"tf.math.unsorted_segment_{name}"
    binding = bind(
        f"{function}(x, indices, num_segments)", unchecked_on_gpu(f"{function}, Caution")
    )
    reason, source = "An empty segment gives a finite number.", f"{function}, description"
    ends = [Convention(reason, _with_finite_ends, source=source)] * (name in ("max", "min"))
    return binding.noting(*ends)


BINDINGS = {
    **{
        f"unsorted_segment_{name}": _segments(name)
        for name in ("sum", "prod", "mean", "max", "min")
    },
    "unravel_index": bind(
        "tf.unstack(tf.unravel_index(indices, tf.constant(shape, indices.dtype)), len(shape))",
        Lacks(
            "indices of several dims",
            lambda a: a.indices.ndim > 1,
            source="tf.unravel_index, indices",
        ),
        returning(
            "The indices keep their dtype.", *["same"] * 4, source="tf.unravel_index, Returns"
        ),
    ),
    "histc": bind(
        "tf.histogram_fixed_width(x, tf.constant([low, high], x.dtype), bins)",
        Lacks(
            "the data's own range",
            lambda a: a.low == a.high == 0,
            source="tf.histogram_fixed_width, value_range",
        ),
        Convention(
            "What is outside counts in the first or the last bin, and counts are int32.",
            _clamped,
            "int32",
            source="tf.histogram_fixed_width, value_range and dtype",
        ),
    ),
}
