from tensorfuzz.backends.backend import Backend, Mode
from tensorfuzz.backends.promotion import DtypeRules

BACKEND = Backend(
    name="paddle",
    module="paddle",
    install="pip install paddlepaddle",
    runtime="tensorfuzz.backends.paddle.runtime",
    bindings="tensorfuzz.backends.paddle.bindings",
    modes={"eager": Mode(("reverse", "second"))},
    # paddle.sum documents that it widens only these two.
    dtypes=DtypeRules(to_total=lambda dtype: "int64" if dtype in ("bool", "int32") else dtype),
    strided=True,
    forks=True,
    environment={"GLOG_minloglevel": "2"},
)
