from tensorfuzz.backends.binding import Binding, Lacks, bind
from tensorfuzz.backends.layer_notes import lacks

_UNREDUCED = lacks("reduction", "none")
_REDUCTION = "{'none': 'none', 'sum': 'weighted_sum', 'mean': 'weighted_mean'}[reduction]"


def _v1(name: str, options: str = "") -> Binding:
    return bind(
        f"tf.compat.v1.losses.{name}(target, x, {options}reduction={_REDUCTION})",
        Lacks("it always computes in float32", lambda a: a.x.dtype != "float32"),
    )


BINDINGS = {
    "mse_loss": _v1("mean_squared_error"),
    "l1_loss": _v1("absolute_difference"),
    "huber_loss": _v1("huber_loss", "delta=delta, "),
    "binary_cross_entropy_with_logits": bind(
        "tf.nn.sigmoid_cross_entropy_with_logits(target, x) if pos_weight is None"
        " else tf.nn.weighted_cross_entropy_with_logits(target, x, pos_weight)",
        _UNREDUCED,
        lacks("weight"),
    ),
    "poisson_nll_loss": bind("tf.nn.log_poisson_loss(target, x, full)", _UNREDUCED),
    "cross_entropy": bind(
        "tf.nn.sparse_softmax_cross_entropy_with_logits(target, channels_last(x))",
        _UNREDUCED,
        lacks("weight"),
        lacks("label_smoothing", 0.0),
        Lacks("no `ignore_index`", lambda a: a.target == a.ignore_index),
    ),
    "soft_cross_entropy": bind(
        "tf.nn.softmax_cross_entropy_with_logits(target, x, axis=1)",
        _UNREDUCED,
        lacks("weight"),
        lacks("label_smoothing", 0.0),
    ),
}
