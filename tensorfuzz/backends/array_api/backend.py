import os

from tensorfuzz.backends.array_api.spelling import spelling_for
from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.promotion import DtypeRules, numpy_promotion

_STRICT = "array_api_strict"
_NAMESPACE = os.environ.get("TENSORFUZZ_ARRAY_API") or _STRICT

BACKEND = Backend(
    name="array_api",
    module=_NAMESPACE,
    install="pip install array-api-strict"
    if _NAMESPACE == _STRICT
    else f"install the module {_NAMESPACE!r}, which TENSORFUZZ_ARRAY_API names",
    runtime="tensorfuzz.backends.array_api.runtime",
    bindings="tensorfuzz.backends.array_api.bindings",
    spelling=spelling_for(_NAMESPACE),
    # For a namespace that is too old to report its default dtypes.
    dtypes=DtypeRules(
        promote=numpy_promotion,
        to_float=lambda dtype: "float64",
        to_total=lambda dtype: "uint64" if dtype.startswith("u") else "int64",
        default_float="float64",
    ),
    # Nothing is known of another namespace's threads.
    forks=_NAMESPACE == _STRICT,
)
