from tensorfuzz.backends.stateful_bindings import optimizer

_ADAM = "betas=(beta1, beta2), eps=eps, amsgrad=amsgrad"

BINDINGS = {
    "sgd": optimizer("torch.optim.SGD", "momentum=momentum, nesterov=nesterov"),
    "adam": optimizer("torch.optim.Adam", _ADAM),
    "adamw": optimizer("torch.optim.AdamW", _ADAM),
    "rmsprop": optimizer(
        "torch.optim.RMSprop", "alpha=alpha, eps=eps, momentum=momentum, centered=centered"
    ),
    "adagrad": optimizer(
        "torch.optim.Adagrad", "eps=eps, initial_accumulator_value=initial_accumulator_value"
    ),
}
