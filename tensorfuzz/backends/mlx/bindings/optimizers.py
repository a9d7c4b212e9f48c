from tensorfuzz.backends.binding import Binding, Lacks
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz.backends.stateful_bindings import optimizer

_NO_DECAY = Lacks(
    "no weight decay", lambda a: any(decay for _, decay in a.groups or [(1, a.weight_decay)])
)
_POSITIVE_EPS = Lacks("an eps of 0", lambda a: a.eps == 0)
_NO_AMSGRAD = lacks("amsgrad", False, source="")
_ADAM = "betas=[beta1, beta2], eps=eps, bias_correction=True"


def _optimizer(name: str, options: str, *notes: Lacks) -> Binding:
    cited = (note.citing(f"mlx.optimizers.{name}, its constructor") for note in notes)
    return optimizer(f"optim.{name}", options, *cited)


BINDINGS = {
    "sgd": _optimizer("SGD", "momentum=momentum, nesterov=nesterov"),
    "adam": _optimizer("Adam", _ADAM, _NO_DECAY, _NO_AMSGRAD),
    "adamw": _optimizer("AdamW", _ADAM, _NO_AMSGRAD),
    "rmsprop": _optimizer(
        "RMSprop",
        "alpha=alpha, eps=eps",
        _NO_DECAY,
        _POSITIVE_EPS,
        lacks("momentum", 0.0, source=""),
        lacks("centered", False, source=""),
    ),
    "adagrad": _optimizer(
        "Adagrad",
        "eps=eps",
        _NO_DECAY,
        _POSITIVE_EPS,
        lacks("initial_accumulator_value", 0.0, source=""),
    ),
}
