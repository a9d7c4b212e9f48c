"""Norms and reductions, written out as compilers hope to recognise them."""

from __future__ import annotations

from typing import Any

from tensorfuzz.programs.sketch import Sketch, fragment


def _squared(s: Sketch, x: Any) -> Any:
    ways = [op for op in ("pow", "square", "multiply") if s.builder.repertoire.allows(op)]
    way = s.pick(*ways or ["pow"])
    return x.pow(2.0) if way == "pow" else x.square() if way == "square" else x * x


@fragment
def layer_norm_written_out(s: Sketch) -> Any:
    x = s.first(2, 3)
    centred = x - x.mean(-1, True)
    normed = centred / (_squared(s, centred).mean(-1, True) + 1e-5).sqrt()
    return normed * s.scale(x.shape[-1]) + s.scale(x.shape[-1])


@fragment
def rms_norm_by_division(s: Sketch) -> Any:
    x = s.first(2, 3)
    return s.scale(x.shape[-1]) * (x / (_squared(s, x).mean(-1, True) + 1e-5).sqrt())


@fragment
def rms_norm_in_float32(s: Sketch) -> Any:
    x = s.first(2, 3).astype("float32")
    normed = x * (_squared(s, x).mean(-1, True) + 1e-6).rsqrt()
    return s.scale(x.shape[-1]) * normed.astype(s.dtype)


@fragment
def group_norm_by_reshape(s: Sketch) -> Any:
    x = s.input(s.side(), 2 * s.side(), s.side())
    groups = x.reshape((x.shape[0], 2, -1))
    variance, mean = groups.var_mean(-1, True)
    return ((groups - mean) * (variance + 1e-5).rsqrt()).reshape(x.shape) * s.scale(x.shape[1], 1)


@fragment
def residual_and_norm(s: Sketch) -> Any:
    x = s.first(3, 2)
    total = x + s.scale(x.shape[-1]) + s.input(*x.shape)
    return total.layer_norm(s.weight(x.shape[-1]), s.weight(x.shape[-1]))


@fragment
def unit_vectors(s: Sketch) -> Any:
    x = s.first(2, 3)
    unit = x / _squared(s, x).sum(-1, True).sqrt().clip(1e-3, 1e3)
    return unit @ unit.swapaxes(-2, -1)


@fragment
def log_softmax_written_out(s: Sketch) -> Any:
    x = s.first(2, 1, 3) / s.pick(0.5, 2.0)
    shifted = x - x.max(-1, True)
    return shifted - shifted.exp().sum(-1, True).log()


@fragment
def statistics_over_two_axes(s: Sketch) -> Any:
    x = s.first(3, 4)
    return (x - x.mean(0, True)).sum(1).max(-1) + x.sum((1, -1))


@fragment
def masked_mean(s: Sketch) -> Any:
    x = s.first(3)
    mask = s.input(*x.shape[:2], dtype="bool").expand_dims(-1).astype(s.dtype)
    return (x * mask).sum(1) / (mask.sum(1) + 1.0)
