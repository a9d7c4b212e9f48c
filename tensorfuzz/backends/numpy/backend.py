import numpy as np

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.memory import Memory
from tensorfuzz.backends.numpy.spelling import SPELLING
from tensorfuzz.backends.promotion import DtypeRules, numpy_promotion

BACKEND = Backend(
    name="numpy",
    module="numpy",
    install="pip install numpy",
    runtime="tensorfuzz.backends.numpy.runtime",
    bindings="tensorfuzz.backends.numpy.bindings",
    spelling=SPELLING,
    dtypes=DtypeRules(
        promote=numpy_promotion,
        to_float=lambda dtype: "float64",
        to_total=lambda dtype: "uint64" if np.dtype(dtype).kind == "u" else "int64",
        default_float="float64",
    ),
    strided=True,
    guarded=True,
    memory=Memory(writable=True),
    forks=True,
    # Before, values decided dtypes, every FFT was in float64, and floor gave no integers.
    oldest=(2, 1),
)
