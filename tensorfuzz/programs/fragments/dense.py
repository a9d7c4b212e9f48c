"""Linear layers with what follows them, and activations that are written out."""

from __future__ import annotations

from typing import Any

from tensorfuzz.programs.sketch import Sketch, fragment
from tensorfuzz_strategies.domains import Domain

_ACTIVATIONS = "relu gelu silu tanh sigmoid hardswish leaky_relu hardtanh relu6 hardsigmoid"


def activated(s: Sketch, x: Any) -> Any:
    return s.call(s.pick(*_ACTIVATIONS.split()), x)


def _linear(s: Sketch, x: Any, width: int) -> Any:
    bias = s.weight(width) if s.pick(True, False) else None
    return x.linear(s.weight(width, x.shape[-1]), bias)


@fragment
def perceptron(s: Sketch) -> Any:
    return _linear(s, activated(s, _linear(s, s.first(2, 3), s.side())), s.side())


@fragment
def gated_perceptron(s: Sketch) -> Any:
    x, width = s.first(2, 3), s.side()
    return _linear(s, activated(s, _linear(s, x, width)) * _linear(s, x, width), s.side())


@fragment
def gate_from_one_projection(s: Sketch) -> Any:
    gate, value = _linear(s, s.first(2, 3), 2 * s.side()).chunk(2, -1)
    return activated(s, gate) * value


@fragment
def linear_with_residual(s: Sketch) -> Any:
    x = s.first(2, 3)
    return activated(s, _linear(s, x, x.shape[-1]) + x)


@fragment
def linear_with_scale(s: Sketch) -> Any:
    x, width = s.first(2, 3), s.side()
    return _linear(s, x, width) * s.scale(width) + s.scale(width)


@fragment
def product_with_bias(s: Sketch) -> Any:
    x, width = s.first(2), s.side()
    return activated(s, x @ s.weight(x.shape[1], width) + s.scale(width))


@fragment
def scaled_product_with_bias(s: Sketch) -> Any:
    x, width = s.first(2), s.side()
    weights = s.weight(x.shape[1], width)
    return activated(s, s.scale(width).addmm(x, weights, s.pick(1.0, 0.5), s.pick(1.0, 2.0)))


@fragment
def sum_of_products(s: Sketch) -> Any:
    x, inner, width = s.first(2), s.side(), s.side()
    return x @ s.weight(x.shape[1], width) + s.input(x.shape[0], inner) @ s.weight(inner, width)


@fragment
def low_rank_update(s: Sketch) -> Any:
    x, rank, width = s.first(2, 3), s.pick(1, 2), s.side()
    update = x @ s.weight(x.shape[-1], rank) @ s.weight(rank, width)
    return _linear(s, x, width) + update * 0.5


@fragment
def product_of_transposes(s: Sketch) -> Any:
    x = s.first(2, 3)
    y = s.input(*x.shape[:-2], s.side(), x.shape[-2])
    return (x.swapaxes(-2, -1) * 0.5 @ y.swapaxes(-2, -1)).swapaxes(-2, -1)


@fragment
def gelu_by_erf(s: Sketch) -> Any:
    x = _linear(s, s.first(2, 3), s.side())
    return x * 0.5 * ((x / 1.4142135623730951).erf() + 1.0)


@fragment
def gelu_by_tanh(s: Sketch) -> Any:
    x = s.first(1, 2, 3)
    return 0.5 * x * (1.0 + (0.7978845608028654 * (x + 0.044715 * x.pow(3.0))).tanh())


@fragment
def swish_written_out(s: Sketch) -> Any:
    x = _linear(s, s.first(2, 3), s.side())
    return (
        x * (x * s.pick(1.702, 1.0)).sigmoid()
        if s.pick(0, 1)
        else x * (x + 3.0).clip(0.0, 6.0) / 6.0
    )


@fragment
def recurrent_cell(s: Sketch) -> Any:
    x, width = s.first(2), s.side()
    keep, let_in, new = _linear(s, x, 3 * width).chunk(3, 1)
    return (keep.sigmoid() * s.input(x.shape[0], width) + let_in.sigmoid() * new.tanh()).tanh()


@fragment
def embedding_with_positions(s: Sketch) -> Any:
    words, length, width = s.sides(3)
    tokens = s.input(s.side(), length, dtype="int64", domain=Domain(min=0, max=words - 1))
    positions = s.weight(length, width).embedding(s.call("arange", 0, length, 1, "int64"))
    total = s.weight(words, width).embedding(tokens) + positions
    return total.layer_norm(s.weight(width), s.weight(width))


@fragment
def squared_length_of_product(s: Sketch) -> Any:
    x = s.first(1, 2)
    y = s.weight(s.side(), x.shape[0]) @ x
    return (y.square() if s.builder.repertoire.allows("square") else y.pow(2)).sum()
