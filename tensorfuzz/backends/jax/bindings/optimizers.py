"""The optimizers of jax.example_libraries. Its Adagrad has no eps, so it is another rule."""

from tensorfuzz.backends.binding import Binding, Lacks, Note, bind
from tensorfuzz.backends.stateful_bindings import follows

_NO_DECAY = Lacks(
    "JAX's optimizers have no weight decay",
    lambda c: any(decay for _, decay in c.groups or [(1, c.weight_decay)]),
    source="jax.example_libraries.optimizers, signatures",
)


def _optimizer(name: str, options: str, *notes: Note) -> Binding:
    return bind(f"optimize({name}, params, grads, lr, groups, {options})", _NO_DECAY, *notes)


BINDINGS = {
    "sgd": _optimizer(
        "'nesterov' if nesterov else 'momentum' if momentum else 'sgd'",
        "**({'mass': momentum} if momentum else {})",
    ),
    "adam": _optimizer(
        "'adam'",
        "b1=beta1, b2=beta2, eps=eps",
        Lacks(
            "JAX's Adam has no amsgrad",
            lambda c: c.amsgrad,
            source="jax.example_libraries.optimizers.adam, signature",
        ),
    ),
    "rmsprop": _optimizer(
        "'rmsprop_momentum' if momentum else 'rmsprop'",
        "gamma=alpha, eps=eps, **({'momentum': momentum} if momentum else {})",
        Lacks(
            "JAX's RMSprop is never centered",
            lambda c: c.centered,
            source="jax.example_libraries.optimizers.rmsprop, signature",
        ),
        follows(
            "Its rule adds eps under the root.",
            eps_under_root=True,
            source="jax.example_libraries.optimizers.rmsprop, its source",
        ),
    ),
}
