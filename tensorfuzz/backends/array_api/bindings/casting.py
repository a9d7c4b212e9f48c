from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Undefined, bind

_KINDS = {"b": "bool", "i": "integer", "u": "integer"}


def _mixes_kinds(a: Any) -> bool:
    x, y = a.x.dtype, np.asarray(a.y).dtype
    if not isinstance(a.y, np.ndarray):
        return bool(x.kind == "b" or (x.kind in "iu" and y.kind == "f"))
    too_wide = "uint64" in (x.name, y.name) and x.kind != y.kind
    return too_wide or _KINDS.get(x.kind) != _KINDS.get(y.kind)


_MIXED = Undefined(
    "The standard promotes only within a kind.",
    _mixes_kinds,
    source="Array API standard, Type Promotion Rules",
)

BINDINGS = {
    "astype": bind("xp.astype(x, dtype_of(dtype))"),
    "type_promotion": bind(
        'xp.add(x, y) if operation == "add" else xp.multiply(x, y)',
        _MIXED,
        operator='x + y if operation == "add" else x * y',
    ),
    "result_type": bind("xp.zeros((), dtype=xp.result_type(x, y))", _MIXED),
}
