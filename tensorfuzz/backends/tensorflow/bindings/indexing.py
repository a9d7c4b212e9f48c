from tensorfuzz.backends.axis_bindings import KEY, NO_NEGATIVE_INDICES, returning
from tensorfuzz.backends.binding import Accepts, Lacks, bind
from tensorfuzz.backends.tensorflow.gpu_notes import UNCHECKED_GATHER, unchecked_on_gpu
from tensorfuzz.model.arguments import BAD_INDEX

BINDINGS = {
    "where": bind("tf.where(condition, x, y)"),
    "getitem": bind(f"x[{KEY}]"),
    "narrow": bind("tf.slice(x, *window_of(x, axis, start, length))"),
    "take": bind(
        "tf.gather(x, indices, axis=axis)",
        NO_NEGATIVE_INDICES.citing("tf.gather, indices"),
        UNCHECKED_GATHER,
    ),
    "take_along_axis": bind(
        "tf.experimental.numpy.take_along_axis(x, indices, axis)", UNCHECKED_GATHER
    ),
    "gather_nd": bind(
        "tf.gather_nd(x, indices)", unchecked_on_gpu("tf.gather_nd, bad_indices_policy")
    ),
    "masked_select": bind(
        "tf.boolean_mask(x, mask)",
        Lacks("a 0-d mask", lambda a: a.mask.ndim == 0, source="tf.boolean_mask, description"),
        operator="x[mask]",
    ),
    "compress": bind("tf.boolean_mask(x, mask, axis % len(x.shape))"),
    "one_hot": bind(
        "tf.one_hot(indices, num_classes)",
        returning("The result is float32 by default.", "float32", source="tf.one_hot, description"),
        Accepts(
            "An index out of range gives a row of zeros.", BAD_INDEX, source="tf.one_hot, examples"
        ),
    ),
}
