"""Bindings for changing shapes."""

from tensorfuzz.backends.axis_bindings import (
    FLAT_WIDTHS,
    IMAGE_MODE,
    SPATIAL_WIDTHS,
    Calls,
)
from tensorfuzz.backends.binding import Accepts, Binding, bind
from tensorfuzz.model.arguments import NOT_ONE

LENIENT_SQUEEZE = Accepts("A dim whose length is not 1 is left as it is.", NOT_ONE)
PAD = bind(
    f'F.pad(x, {FLAT_WIDTHS}, value=value) if mode == "constant"'
    f" else F.pad(x, {SPATIAL_WIDTHS}, {IMAGE_MODE})",
)


def reshaping(module: str) -> dict[str, Binding]:
    call = Calls(module)
    return {
        "reshape": call("reshape", "shape"),
        "flatten": call("flatten", "start, end"),
        "permute_dims": call("permute", "axes"),
        "swapaxes": call("swapaxes", "axis1, axis2"),
        "expand_dims": call("unsqueeze", "axis"),
        **{f"atleast_{n}d": bind(f"{module}.atleast_{n}d(x)") for n in (1, 2, 3)},
        "tile": call("tile", "repetitions"),
        "broadcast_to": call("broadcast_to", "shape"),
    }
