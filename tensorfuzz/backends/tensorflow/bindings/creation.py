from tensorfuzz.backends.axis_bindings import NO_OFFSET, NO_OPEN_END, returning
from tensorfuzz.backends.binding import Convention, bind

_FLOAT = 'dtype_of(dtype or "float32")'
_ODD_IS_SYMMETRIC = Convention(
    "A window of odd length is symmetric, as in SciPy 0.14.",
    lambda window, length, periodic, dtype: window(length, periodic and length % 2 == 0, dtype),
    source="tf.signal.hann_window, its source and window_ops_test.py",
)


BINDINGS = {
    "zeros": bind("tf.zeros(shape) if dtype is None else tf.zeros(shape, dtype_of(dtype))"),
    "ones": bind("tf.ones(shape) if dtype is None else tf.ones(shape, dtype_of(dtype))"),
    "empty": bind(f"tf.raw_ops.Empty(shape=shape, dtype={_FLOAT})"),
    "zeros_like": bind("tf.zeros_like(x, dtype_of(dtype))"),
    "ones_like": bind("tf.ones_like(x, dtype_of(dtype))"),
    "empty_like": bind("tf.experimental.numpy.empty_like(x, dtype_of(dtype))"),
    "full": bind("tf.fill(shape, tf.constant(value, dtype_of(dtype)))"),
    "full_like": bind("tf.experimental.numpy.full_like(x, value, dtype_of(dtype))"),
    "asarray": bind("tf.constant(data, dtype_of(dtype))"),
    "eye": bind(
        "tf.eye(n, m) if dtype is None else tf.eye(n, m, dtype=dtype_of(dtype))",
        NO_OFFSET.citing("tf.eye, signature"),
    ),
    "arange": bind("tf.range(start, stop, step, dtype_of(dtype))"),
    "linspace": bind(
        "tf.linspace("
        "*(tf.constant([start, stop], dtype_of(dtype)) if ends is None else ends), num)",
        NO_OPEN_END.citing("tf.linspace, signature"),
    ).taking("ends"),
    "logspace": bind(
        "tf.experimental.numpy.logspace(start, stop, num, base=base, dtype=dtype_of(dtype))",
        returning(
            "The default is NumPy's.",
            "float64",
            source="tf.experimental.numpy.logspace, which follows numpy.logspace, dtype",
        ),
    ),
    "hanning": bind(f"tf.signal.hann_window(length, periodic, {_FLOAT})", _ODD_IS_SYMMETRIC),
    "hamming": bind(f"tf.signal.hamming_window(length, periodic, {_FLOAT})", _ODD_IS_SYMMETRIC),
    "vander": bind("tf.experimental.numpy.vander(x, n, increasing)"),
    "init_constant": bind("tf.constant_initializer(value)(x.shape, x.dtype)"),
}
