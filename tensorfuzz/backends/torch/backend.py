from tensorfuzz.backends.backend import Backend, Mode
from tensorfuzz.model.case import DERIVATIVES

BACKEND = Backend(
    name="torch",
    module="torch",
    install="pip install torch",
    runtime="tensorfuzz.backends.torch.runtime",
    bindings="tensorfuzz.backends.torch.bindings",
    modes={"eager": Mode(DERIVATIVES)},
    strided=True,
    forks=True,
)
