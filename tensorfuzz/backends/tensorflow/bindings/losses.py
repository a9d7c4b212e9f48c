from typing import Any

from tensorfuzz.backends.binding import Binding, Convention, Lacks, bind
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz.backends.tensorflow.gpu_notes import unchecked_on_gpu

_REDUCTION = "{'none': 'none', 'sum': 'weighted_sum', 'mean': 'weighted_mean'}[reduction]"


def _v1(name: str, options: str = "") -> Binding:
    function = f"tf.compat.v1.losses.{name}"
    source = f"{function}, its source, which casts both inputs to float32"
    return bind(
        f"{function}(target, x, {options}reduction={_REDUCTION})",
        Convention("The loss is always float32.", returns="float32", source=source),
        Lacks("it computes in float32", lambda a: a.x.dtype == "float64", source=source),
    )


def _without(function: str, **usual: Any) -> list[Lacks]:
    """Notes for a function of `tf.nn` that has no reduction, and none of these arguments."""
    absent = {"reduction": "none", **usual}
    source = f"tf.nn.{function}, signature"
    return [lacks(name, value, source=source) for name, value in absent.items()]


BINDINGS = {
    "mse_loss": _v1("mean_squared_error"),
    "l1_loss": _v1("absolute_difference"),
    "huber_loss": _v1("huber_loss", "delta=delta, "),
    "binary_cross_entropy_with_logits": bind(
        "tf.nn.sigmoid_cross_entropy_with_logits(target, x) if pos_weight is None"
        " else tf.nn.weighted_cross_entropy_with_logits(target, x, pos_weight)",
        *_without("sigmoid_cross_entropy_with_logits", weight=None),
    ),
    "poisson_nll_loss": bind(
        "tf.nn.log_poisson_loss(target, x, full)", *_without("log_poisson_loss")
    ),
    "cross_entropy": bind(
        "tf.nn.sparse_softmax_cross_entropy_with_logits(target, channels_last(x))",
        *_without("sparse_softmax_cross_entropy_with_logits", weight=None, label_smoothing=0.0),
        Lacks(
            "no `ignore_index`",
            lambda a: a.target == a.ignore_index,
            source="tf.nn.sparse_softmax_cross_entropy_with_logits, signature",
        ),
        unchecked_on_gpu("tf.nn.sparse_softmax_cross_entropy_with_logits, labels"),
    ),
    "soft_cross_entropy": bind(
        "tf.nn.softmax_cross_entropy_with_logits(target, x, axis=1)",
        *_without("softmax_cross_entropy_with_logits", weight=None, label_smoothing=0.0),
    ),
}
