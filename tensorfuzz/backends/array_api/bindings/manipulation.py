from tensorfuzz.backends.binding import Lacks, bind

BINDINGS = {
    "reshape": bind("xp.reshape(x, shape)"),
    "permute_dims": bind("xp.permute_dims(x, axes)"),
    "moveaxis": bind("xp.moveaxis(x, source, destination)"),
    "expand_dims": bind("xp.expand_dims(x, axis=axis)"),
    "squeeze": bind(
        "xp.squeeze(x, axis=axis)",
        Lacks("all axes", lambda a: a.axis is None, source="Array API standard, squeeze, axis"),
    ),
    "flip": bind("xp.flip(x, axis=axis)"),
    "roll": bind("xp.roll(x, shift, axis=axis)"),
    "repeat": bind("xp.repeat(x, repeats, axis=axis)"),
    "tile": bind("xp.tile(x, repetitions)"),
    "broadcast_to": bind("xp.broadcast_to(x, shape)"),
    "tril": bind("xp.tril(x, k=k)"),
    "triu": bind("xp.triu(x, k=k)"),
}
