from tensorfuzz.backends.binding import Lacks, bind

_FIRST = "tf.minimum(tf.cast(start, tf.int32), tf.shape(x)[axis] - {size})"
_BEGIN = f"tf.one_hot(axis % len(x.shape), len(x.shape), dtype=tf.int32) * {_FIRST}"

BINDINGS = {
    "copy": bind("tf.identity(x)"),
    "view_dtype": bind("tf.bitcast(x, dtype_of(dtype))"),
    "diagonal_scatter": bind(
        "tf.linalg.set_diag(x, values, k=offset)",
        Lacks(
            "a diagonal outside the matrix",
            lambda a: a.offset != 0 and not -a.x.shape[-2] < a.offset < a.x.shape[-1],
            source="tf.linalg.set_diag, its error: lower_diag_index is out of bound",
        ),
    ),
    "dynamic_slice": bind(
        f"tf.slice(x, {_BEGIN.format(size='size')}, window_of(x, axis, 0, size)[1])"
    ),
    "dynamic_update_slice": bind(
        f"window_updated(x, values, {_BEGIN.format(size='tf.shape(values)[axis]')})"
    ),
    "cond": bind(
        "tf.cond(condition, lambda: stepped(x, y, then), lambda: stepped(x, y, otherwise))"
    ),
    "while_loop": bind(
        "tf.while_loop(lambda p, n: n < limit, lambda p, n: (stepped(p, y, body), n + step),"
        " (x, tf.constant(start)))"
    ),
}
