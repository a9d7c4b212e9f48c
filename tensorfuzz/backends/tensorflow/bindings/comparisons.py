from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.elementwise_notes import COMPARISONS, CROSSED_BOUNDS, NO_INTEGERS
from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import NUMPY, call, each

_ONE_BOUND = Lacks(
    "a single bound",
    lambda a: a.low is None or a.high is None,
    source="tf.clip_by_value, signature",
)

BINDINGS = {
    **{
        name: bind(f"tf.{name}(x, y)", operator=f"x {symbol} y")
        for name, symbol in COMPARISONS.items()
    },
    **{f"is{kind}": bind(f"tf.math.is_{kind}(x)") for kind in ("nan", "inf", "finite")},
    **each(NUMPY, "x", "isreal", "isposinf", "isneginf"),
    **each("tf", "x, y", "maximum", "minimum"),
    "heaviside": call(NUMPY, "heaviside", "x, y").noting(
        NO_INTEGERS.citing("tf.experimental.numpy.heaviside, which follows numpy.heaviside.types")
    ),
    **each(NUMPY, "x, y, rtol, atol, equal_nan", "isclose"),
    "clip": bind(
        "tf.clip_by_value(x, low, high)",
        _ONE_BOUND,
        CROSSED_BOUNDS.citing("tf.clip_by_value, Note"),
    ),
}
