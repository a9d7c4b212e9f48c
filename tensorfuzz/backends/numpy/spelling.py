"""How scripts write NumPy."""

from tensorfuzz.backends.spelling import Spelling

SPELLING = Spelling(
    namespace="np",
    constructor="np.array",
    inferred=("bool", "float64", "complex128"),
    expand="np.broadcast_to({tensor}, {shape})",
)
