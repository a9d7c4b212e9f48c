"""A backend on `simulated_gpu`. Its `negative` is wrong, and its `abs` refuses with an assert."""

from tensorfuzz.extending import Backend, Undefined, bind

BACKEND = Backend(
    name="simulated",
    module="numpy",
    install="pip install numpy",
    runtime="simulated_gpu",
    bindings={
        "abs": bind("unless_negative(x)", Undefined("negative", lambda a: a.x < 0)),
        "negative": bind("+x"),
    },
    forks=True,
)
