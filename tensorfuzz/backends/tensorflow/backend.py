from tensorfuzz.backends.backend import Backend, Mode
from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.model.case import DERIVATIVES

BACKEND = Backend(
    name="tensorflow",
    module="tensorflow",
    install="pip install tensorflow",
    runtime="tensorfuzz.backends.tensorflow.runtime",
    bindings="tensorfuzz.backends.tensorflow.bindings",
    # Forward mode traces a function for each op that it meets, which takes a while.
    modes={"eager": Mode(DERIVATIVES, patience=10.0)},
    dtypes=DtypeRules(
        to_float=lambda dtype: "float64" if dtype.endswith(("32", "64")) else "float32",
        to_total=lambda dtype: dtype,
        default_int="int32",
    ),
    flushes_subnormals=True,
    forks=True,
    environment={
        "TF_CPP_MIN_LOG_LEVEL": "2",
        "TF_NUM_INTRAOP_THREADS": "1",
        "TF_NUM_INTEROP_THREADS": "1",
    },
)
