from tensorfuzz.backends.stateful_bindings import follows, optimizer

_ADAM = "beta1=beta1, beta2=beta2, epsilon=eps, amsgrad=amsgrad"

BINDINGS = {
    "sgd": optimizer(
        "paddle.optimizer.Momentum if momentum else paddle.optimizer.SGD",
        "**({'momentum': momentum, 'use_nesterov': nesterov} if momentum else {})",
    ),
    # Their documented formula adds eps before the bias correction. Paddle#28325 settled on after.
    "adam": optimizer("paddle.optimizer.Adam", _ADAM),
    "adamw": optimizer("paddle.optimizer.AdamW", _ADAM),
    "rmsprop": optimizer(
        "paddle.optimizer.RMSProp",
        "rho=alpha, epsilon=eps, momentum=momentum, centered=centered",
        follows(
            "Its documented rule adds eps under the root.",
            eps_under_root=True,
            source="paddle.optimizer.RMSProp, the equations",
        ),
    ),
    "adagrad": optimizer(
        "paddle.optimizer.Adagrad",
        "epsilon=eps, initial_accumulator_value=initial_accumulator_value",
    ),
}
