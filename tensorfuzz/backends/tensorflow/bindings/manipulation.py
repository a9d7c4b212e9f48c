from tensorfuzz.backends.axis_bindings import ALL_AXES, NO_CROPPING, NUMPY_MOVES
from tensorfuzz.backends.binding import Accepts, Lacks, bind
from tensorfuzz.model.arguments import UNKNOWN_BESIDE_ZERO

_AS_IN_NUMPY = "swapaxes moveaxis atleast_1d atleast_2d atleast_3d rot90 tril triu diag diagflat"

BINDINGS = {
    **{
        name: bind(f"tf.experimental.numpy.{name}(x, {NUMPY_MOVES[name]})".replace(", )", ")"))
        for name in _AS_IN_NUMPY.split()
    },
    "reshape": bind(
        "tf.reshape(x, shape)",
        Accepts(
            "The size is inferred from the sides other than 0.",
            UNKNOWN_BESIDE_ZERO,
            source="tf.reshape, the special value -1",
        ),
    ),
    "permute_dims": bind("tf.transpose(x, axes)"),
    "expand_dims": bind("tf.expand_dims(x, axis)"),
    "squeeze": bind("tf.squeeze(x, axis)"),
    "flip": bind(
        f"tf.reverse(x, {ALL_AXES} if axis is None else [axis] if isinstance(axis, int) else axis)"
    ),
    "roll": bind(
        "tf.experimental.numpy.roll(x, shift) if axis is None else tf.roll(x, shift, axis)"
    ),
    "repeat": bind("tf.repeat(x, repeats, axis)"),
    "tile": bind(
        "(tf if len(repetitions) == len(x.shape) else tf.experimental.numpy).tile(x, repetitions)"
    ),
    "broadcast_to": bind("tf.broadcast_to(x, shape)"),
    "pad": bind(
        "tf.pad(x, pad_width, mode, 0 if value is None else value)",
        NO_CROPPING.citing("tf.pad, description"),
        Lacks("this mode", lambda a: a.mode in ("edge", "wrap"), source="tf.pad, mode"),
    ),
    "diag_embed": bind("tf.linalg.diag(x, k=k, padding_value=tf.zeros((), x.dtype))"),
}
