"""CUDA's math library for Triton's interpreter, where its functions return None."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from tensorfuzz.guards.triton.arithmetic import rounded_to, widened
from tensorfuzz.guards.triton.patching import CannotRun

# Those that PyTorch has under another name, or not at all.
_LIBDEVICE_NAMES = {
    **dict.fromkeys(("rint", "nearbyint", "llrint"), "round"),
    **dict.fromkeys(("finitef", "isfinited"), "isfinite"),
    **{f"{kind}{order}": f"bessel_{kind}{order}" for kind in "jy" for order in "01"},
    "cyl_bessel_i0": "i0",
    "cyl_bessel_i1": "i1",
    "normcdf": "ndtr",
    "normcdfinv": "ndtri",
    "rcp": "reciprocal",
    "divide": "div",
    "scalbn": "ldexp",
}
_LIBDEVICE_FORMULAS: dict[str, Any] = {
    **dict.fromkeys(("round", "llround"), lambda x: (x.abs() + 0.5).floor().copysign(x)),
    "fma": lambda x, y, z: x * y + z,
    "exp10": lambda x: 10**x,
    "cbrt": lambda x: (x.abs() ** (1 / 3)).copysign(x),
    "rcbrt": lambda x: (x.abs() ** (-1 / 3)).copysign(x),
    "sinpi": lambda x: (x % 2 * math.pi).sin(),
    "cospi": lambda x: (x % 2 * math.pi).cos(),
    "saturatef": lambda x: x.nan_to_num().clamp(0, 1),
    "fdim": lambda x, y: (x - y).clamp(min=0),
    "remainder": lambda x, y: x - (x / y).round() * y,
    "float2int": lambda x: x.round(),
}


def call_libdevice(name: str, *operands: Any) -> Any:
    """Computed in float64 and rounded once, so a fast approximation is taken to be exact."""
    import torch
    import triton.language as tl
    from triton.runtime.interpreter import interpreter_semantic as semantic

    plain = re.sub(r"^fast_(.*)f$|(.*)_rn$", r"\1\2", name)
    known = _LIBDEVICE_NAMES.get(plain, plain)
    function = _LIBDEVICE_FORMULAS.get(plain) or vars(torch).get(known)
    function = function or getattr(torch.special, known, None)
    # It would step in float64.
    if function is None or plain == "nextafter":
        raise CannotRun(f"Triton's interpreter lacks libdevice.{name}")
    tensors = [semantic.to_tensor(operand) for operand in operands]
    arrays = (np.array(widened(tensor.handle).data, np.float64) for tensor in tensors)
    values = function(*map(torch.from_numpy, arrays)).numpy()
    dtype = next((t.dtype for t in tensors if t.dtype.is_floating()), tensors[0].dtype)
    dtype = {"llrint": tl.int64, "llround": tl.int64, "float2int": tl.int32}.get(plain, dtype)
    dtype = tl.int1 if values.dtype == bool else dtype
    is_block = any(tensor.type.is_block() for tensor in tensors)
    kind = tl.block_type(dtype, list(values.shape)) if is_block else dtype
    return tl.tensor(rounded_to(dtype, values), kind)
