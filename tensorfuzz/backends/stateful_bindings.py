"""What the bindings of layers and optimizers share between backends."""

from __future__ import annotations

from typing import Any

from tensorfuzz.backends.binding import Binding, Convention, Note, bind


def follows(reason: str, *, source: str = "", **variant: Any) -> Convention:
    """The framework documents a variant that the spec's reference selects by keyword."""
    return Convention(reason, lambda original, **args: original(**args, **variant), source=source)


BIASED_STATISTICS = follows("The running variance averages that of each batch.", unbiased=False)


def optimizer(constructor: str, options: str, *notes: Note) -> Binding:
    call = f"optimize({constructor}, params, grads, lr, weight_decay, groups, {options})"
    return bind(call, *notes)


def recurrent(layer: str, *notes: Note, options: str = "") -> Binding:
    weights, state = "w_ih, w_hh, b_ih, b_hh", "h0,"
    if layer.endswith("LSTM"):
        weights, state = f"{weights}, w_hr", "h0, c0"
    return bind(
        f"run_recurrent({layer}, x, ({state}), ({weights}), hidden_size, num_layers, "
        f"bidirectional, batch_first, training, dropout=dropout{options and ', '}{options})",
        *notes,
    )


def life_cycle(*notes: Note) -> Binding:
    return bind("live(Life(weight, scale, shift), steps, x, other)", *notes)


LINEAR = bind("run_linear(x, weight, bias)")
CONV = bind("run_conv(x, weight, bias, groups, stride=stride, padding=padding, dilation=dilation)")
LAYER_NORM = bind("run_layer_norm(x, weight, bias, dims, eps)")
BATCH_NORM = bind(
    "run_batch_norm(x, weight, bias, mean, variance, training, momentum=momentum, eps=eps)"
)
EMBEDDING = bind("run_embedding(weight, indices, padding_idx)")
