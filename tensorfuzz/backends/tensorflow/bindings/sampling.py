from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.elementwise_notes import only
from tensorfuzz.backends.sampling_bindings import modulo_bias, sampled

BINDINGS = {
    "uniform": sampled("tf.random.uniform(shape, low, high, dtype_of(dtype))"),
    "normal": sampled("tf.random.normal(shape, mean, std, dtype_of(dtype))"),
    "truncated_normal": sampled(
        "tf.random.truncated_normal(shape, mean, std, dtype_of(dtype))",
        only(low=-2.0, high=2.0, source="tf.random.truncated_normal, description"),
    ),
    "randint": sampled(
        "tf.random.uniform(shape, low, high, dtype_of(dtype))",
        Lacks(
            "int32 and int64 only",
            lambda a: a.dtype not in ("int32", "int64"),
            source="tf.random.uniform, dtype",
        ),
        modulo_bias("tf.random.uniform, description"),
    ),
    "randperm": sampled("tf.random.shuffle(tf.range(n, dtype=dtype_of(dtype)))"),
    "poisson": sampled("tf.random.poisson((), x, x.dtype)"),
    "standard_gamma": sampled("tf.random.gamma((), x, dtype=x.dtype)"),
    "categorical": sampled("tf.random.categorical(x, count)"),
    "dropout2d": sampled(
        "tf.nn.dropout(x, p, (*x.shape[:2], 1, 1))",
        Lacks("a rate of 1", lambda a: a.p == 1, source="tf.nn.dropout, Raises"),
    ),
}
