from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.stateful_bindings import follows, optimizer

_ADAM = "beta_1=beta1, beta_2=beta2, epsilon=eps, amsgrad=amsgrad"
_DECOUPLED = "Every Keras optimizer decays the weights themselves, as AdamW does."
_EPS_HAT = 'Its epsilon is the "epsilon hat" of the Adam paper.'
_UNDER_ROOT = follows(
    f"{_DECOUPLED} This one adds epsilon under the root.", decoupled=True, eps_under_root=True
)

BINDINGS = {
    "sgd": optimizer(
        "tf.keras.optimizers.SGD",
        "momentum=momentum, nesterov=nesterov",
        follows(_DECOUPLED, decoupled=True, source="tf.keras.optimizers.SGD, weight_decay"),
    ),
    "adam": optimizer(
        "tf.keras.optimizers.Adam",
        _ADAM,
        follows(
            f"{_DECOUPLED} {_EPS_HAT}",
            decoupled=True,
            eps_hat=True,
            source="tf.keras.optimizers.Adam, weight_decay and epsilon",
        ),
    ),
    "adamw": optimizer(
        "tf.keras.optimizers.AdamW",
        _ADAM,
        follows(_EPS_HAT, eps_hat=True, source="tf.keras.optimizers.AdamW, epsilon"),
    ),
    "rmsprop": optimizer(
        "tf.keras.optimizers.RMSprop",
        "rho=alpha, epsilon=eps, momentum=momentum, centered=centered",
        _UNDER_ROOT.citing(
            "tf.keras.optimizers.RMSprop, weight_decay; and the formula of tf.raw_ops.ApplyRMSProp"
        ),
        Lacks(
            "an epsilon of 0",
            lambda c: c.eps == 0,
            source="tf.keras.optimizers.RMSprop, its error: Argument `epsilon` must be positive",
        ),
    ),
    "adagrad": optimizer(
        "tf.keras.optimizers.Adagrad",
        "epsilon=eps, initial_accumulator_value=initial_accumulator_value",
        _UNDER_ROOT.citing("tf.keras.optimizers.Adagrad, weight_decay; and its update_step"),
    ),
}
