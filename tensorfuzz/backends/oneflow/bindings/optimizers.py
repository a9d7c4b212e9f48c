from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.stateful_bindings import follows, optimizer

_ADAM = "betas=(beta1, beta2), eps=eps, amsgrad=amsgrad"
_UNDER_ROOT = follows("Its documented rule adds eps under the root.", eps_under_root=True)

BINDINGS = {
    "sgd": optimizer("flow.optim.SGD", "momentum=momentum, nesterov=nesterov"),
    "adam": optimizer("flow.optim.Adam", _ADAM),
    "adamw": optimizer("flow.optim.AdamW", _ADAM),
    "rmsprop": optimizer(
        "flow.optim.RMSprop",
        "alpha=alpha, eps=eps, momentum=momentum, centered=centered",
        _UNDER_ROOT.citing("oneflow.optim.RMSprop, the equations"),
        Lacks(
            "RMSprop says that it does not support momentum",
            lambda c: c.momentum > 0,
            source="oneflow.optim.RMSprop, momentum",
        ),
    ),
    # Its formula shows eps under the root, but it is "added to the denominator", as its Args say.
    "adagrad": optimizer(
        "flow.optim.Adagrad",
        "eps=eps, initial_accumulator_value=initial_accumulator_value",
    ),
}
