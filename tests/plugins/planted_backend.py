"""A third-party backend. With this folder on PYTHONPATH, its entry points are found."""

from dataclasses import replace

from tensorfuzz.extending import Backend, Mode, bind

_RIGHT = ("sin", "cos", "tanh")
_FAULTY = ("square", "sqrt", "floor", "exp", "negative", "positive", "ceil", "trunc")

BACKEND = Backend(
    name="planted",
    module="planted",
    install="pip install planted",
    runtime="planted_runtime",
    bindings={name: bind(f"planted.{name}(x)") for name in _RIGHT + _FAULTY},
    # The modes differ only in how soon a call counts as hung.
    modes={"eager": Mode(patience=600.0), "hasty": Mode(patience=0.2)},
    forks=True,
)
ABSENT = replace(BACKEND, name="absent", module="absent_framework", install="pip install absent")
_SLIPS = {
    "sin": "np.sin(x)",
    "tan_h": "np.tanh(x)",
    "flip": "np.flip(x, axes)",
    "triu": "np.triu(x, k=0)",
}
SLIPS = replace(BACKEND, name="slips", bindings={op: bind(call) for op, call in _SLIPS.items()})
