"""Laying out a curve of errors against inputs, for the page to draw."""

from __future__ import annotations

import math
from dataclasses import dataclass

from tensorfuzz.model.run import Curve
from tensorfuzz_strategies.numerics import float_info

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 560, 230, 78, 540, 14, 190
# The row for errors that are no number of ULPs, and the top of the scale beneath it.
_BROKEN_ROW, _SCALE_TOP = TOP + 6, TOP + 32
# Errors up to this are drawn as those of ordinary rounding.
_FEW_ULPS = 4


@dataclass(frozen=True)
class Plot:
    curve: Curve
    # SVG paths of dots: within a few ULPs, and beyond.
    small: str
    large: str
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]
    # Where the finding's own input lies, if it is finite.
    marker: int | None


def lay_out(curve: Curve) -> Plot:
    """Both axes are logarithmic. Negative inputs mirror the positive ones about 0."""
    info = float_info(curve.dtype)
    low, high = math.log10(info.smallest), math.log10(info.max)
    middle, half = (LEFT + RIGHT) / 2, (RIGHT - LEFT) / 2 - 14

    def x(value: float) -> int:
        offset = 10 + half * (math.log10(abs(value)) - low) / (high - low) if value else 0
        return round(middle + math.copysign(offset, value))

    worst = max([16.0, *(error for error in curve.ulps if math.isfinite(error))])
    decades = math.ceil(math.log10(worst))

    def y(error: float) -> int:
        if not math.isfinite(error):
            return _BROKEN_ROW
        # The decade below 1 ULP is linear, so that 0 has a place.
        height = 1 + math.log10(error) if error > 1 else error
        return round(BOTTOM - (BOTTOM - _SCALE_TOP) * height / (1 + decades))

    def dots(large: bool) -> str:
        points = zip(curve.inputs, curve.ulps)
        places = {(x(v), y(error)) for v, error in points if (error > _FEW_ULPS) == large}
        return "".join(f"M{across} {down}h0" for across, down in sorted(places))

    far = math.floor(high * 0.85)
    x_ticks = [(x(0), "0")] + [
        (x(float(label)), label)
        for size in (f"1e{math.ceil(low * 0.55)}", "1", f"1e{far}")
        for label in (size, f"-{size}")
    ]
    powers = range(0, min(decades, 308) + 1, math.ceil(decades / 4))
    y_ticks = [(y(10.0**power), f"1e{power}" if power else "1") for power in powers]
    y_ticks += [(_BROKEN_ROW, "NaN or inf"), *[(BOTTOM, "0")] * (decades < 9)]
    marker = x(curve.failing) if math.isfinite(curve.failing) else None
    return Plot(curve, dots(False), dots(True), x_ticks, y_ticks, marker)
