from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz_strategies.numerics import widen


def _may_be_singular(a: Any) -> Any:
    if a.x.shape[-1] != a.x.shape[-2]:
        return True
    return a.x.size and np.linalg.cond(widen(a.x)) * np.finfo(a.x.dtype).eps > 2.0**-8


BINDINGS = {
    "lu": bind(
        "as_p_l_u(*tf.linalg.lu(x))",
        Lacks("invertible matrices only", _may_be_singular, source="tf.linalg.lu, description"),
    ),
    "lu_solve": bind(
        "tf.linalg.lu_solve(*tf.linalg.lu(x), y)",
        lacks("adjoint", False, source="tf.linalg.lu_solve, signature"),
    ),
    "lstsq": bind("tf.linalg.lstsq(x, y, fast=False)"),
    "eig": bind("tf.linalg.eig(x)"),
    "eigvals": bind("tf.linalg.eigvals(x)"),
}
