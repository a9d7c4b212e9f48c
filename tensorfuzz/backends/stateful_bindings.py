"""What the bindings of layers and optimizers share between backends."""

from __future__ import annotations

from typing import Any

from tensorfuzz.backends.binding import Binding, Convention, Note, bind


def follows(reason: str, **variant: Any) -> Convention:
    """The framework documents a variant that the spec's reference selects by keyword."""
    return Convention(reason, lambda original, **args: original(**args, **variant))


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
