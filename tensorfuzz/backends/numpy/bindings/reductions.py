from typing import Any

import numpy as np

from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.limit import Limit, off_by

call = Calls("np")
_ON = "axis=axis, keepdims=keepdims"
_METHODS = ("sum", "prod", "mean", "var", "std", "max", "min", "all", "any", "argmax", "argmin")
_MORE = {
    "": "mean nanmean max min nanmax nanmin ptp all any argmax argmin median nanmedian",
    ", dtype=dtype_of(dtype)": "sum prod nansum nanprod",
    ", ddof=correction": "var std nanvar nanstd",
    ", q=q, method=method": "quantile nanquantile",
}


def _a_rounding_a_term(a: Any, mismatch: Mismatch) -> bool:
    evidence: Any = mismatch.evidence
    terms = a.x.size / max(np.size(a.x.sum(a.axis)), 1)
    step = float(np.finfo(a.x.dtype).eps) * max(abs(evidence.expected), 1)
    # Terms that are all rounded away cost the logarithm of their number, and no more.
    return bool(off_by(min(terms * step / 2, np.log(max(terms, 1))))(a, mismatch))


_FOLDED = Limit(
    "a result that is rounded after each term",
    explains=_a_rounding_a_term,
    source="numpy.ufunc.reduce, description",
)

BINDINGS = {
    **{
        name: call(name, _ON + more, method=name in _METHODS, out=True)
        for more, names in _MORE.items()
        for name in names.split()
    },
    "count_nonzero": call("count_nonzero", _ON, method=False),
    "logsumexp": call("logaddexp.reduce", _ON, method=False, out=True).noting(_FOLDED),
}
