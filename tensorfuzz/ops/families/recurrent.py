"""Recurrent layers. Weights are laid out as in torch.nn: one of each per layer and direction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy.special import expit

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain

_GATES = {"rnn": 1, "gru": 3, "lstm": 4}
_WEIGHT_NAMES = ("w_ih", "w_hh", "w_hr", "b_ih", "b_hh")
# With larger weights the recurrence is chaotic, and no two correct kernels agree.
_WEIGHTS = Domain(min=-4, max=4, edges=False)
_TRAINED = Domain(min=-1, max=1, edges=False)
_UNSATURATED = Domain(min=-16, max=16, edges=False)
_SIZES = st.sampled_from([1, 2, 3, 2, 3, 4, 5, 8, 9, 17])
_LENGTHS = st.sampled_from([1, 2, 3, 2, 3, 4])
_LAYERS = st.sampled_from([1, 1, 1, 1, 2, 2, 2, 3])
_SOMETIMES = st.sampled_from([False, False, True])


def _rnn_cell(from_x: Any, from_h: Any, state: tuple, nonlinearity: str) -> tuple:
    total = from_x + from_h
    return (np.tanh(total) if nonlinearity == "tanh" else np.maximum(total, 0),)


def _gru_cell(from_x: Any, from_h: Any, state: tuple) -> tuple:
    size = state[0].shape[-1]
    gates = expit(from_x[..., : 2 * size] + from_h[..., : 2 * size])
    reset, update = gates[..., :size], gates[..., size:]
    new = np.tanh(from_x[..., 2 * size :] + reset * from_h[..., 2 * size :])
    return ((1 - update) * new + update * state[0],)


def _lstm_cell(from_x: Any, from_h: Any, state: tuple) -> tuple:
    total, size = from_x + from_h, state[1].shape[-1]
    admit, forget, new, emit = (total[..., k * size : (k + 1) * size] for k in range(4))
    memory = expit(forget) * state[1] + expit(admit) * np.tanh(new)
    return expit(emit) * np.tanh(memory), memory


def _shapes(kind: str, features: int, batch: int, options: Args) -> dict[str, Any]:
    """The shape of each initial state, and the shapes in each list of weights."""
    hidden, directions = options["hidden_size"], 1 + options["bidirectional"]
    projected = max(options.get("proj_size", 0), 0)
    emitted, gates = projected or hidden, _GATES[kind] * hidden
    cells = options["num_layers"] * directions
    inputs = [features] * directions + [emitted * directions] * (cells - directions)
    shapes = {
        "w_ih": [(gates, size) for size in inputs],
        "w_hh": [(gates, emitted)] * cells,
        "b_ih": [(gates,)] * cells,
        "b_hh": [(gates,)] * cells,
        "h0": (cells, batch, emitted),
    }
    if kind == "lstm":
        shapes["w_hr"] = [(projected, hidden)] * cells if projected else None
        shapes["c0"] = (cells, batch, hidden)
    return shapes


def _as_matrices(weights: list) -> Any:
    """Stacked, to stand on the right of a batch of rows. A bias becomes one row."""
    stacked = np.stack(weights)
    return stacked[:, None] if stacked.ndim == 2 else stacked.swapaxes(1, 2)


def _affine(rows: Any, weight: Any, bias: Any) -> Any:
    return rows @ weight if bias is None else rows @ weight + bias


def _stack(kind: str, cell: Callable[..., tuple], x: Any, **args: Any) -> tuple:
    """The last layer's output at every step, then the final states of all layers."""
    x = x.swapaxes(0, 1) if args["batch_first"] else x
    length, batch, features = x.shape
    if args["bias"] != bool(args["b_ih"]):
        raise ValueError("bias says whether there are biases")
    shapes = _shapes(kind, features, batch, args)
    for name, wanted in shapes.items():
        if (given := args[name]) is not None and wanted != (
            [weight.shape for weight in given] if isinstance(given, list) else given.shape
        ):
            raise ValueError(f"{name} does not fit the layer")
    initial = [
        np.zeros(shapes[name]) if args[name] is None else args[name]
        for name in ("h0", "c0")
        if name in shapes
    ]
    directions, finals = 1 + args["bidirectional"], []
    for first in range(0, args["num_layers"] * directions, directions):
        # Both directions advance together, along a leading axis.
        cells = slice(first, first + directions)
        w_ih, w_hh, w_hr, b_ih, b_hh = (
            _as_matrices(args[name][cells]) if args.get(name) else None for name in _WEIGHT_NAMES
        )
        from_x = _affine(np.stack([x, x[::-1]][:directions], 1), w_ih, b_ih)
        state, emitted = tuple(part[cells] for part in initial), []
        for step in range(length):
            state = cell(from_x[step], _affine(state[0], w_hh, b_hh), state)
            state = state if w_hr is None else (state[0] @ w_hr, state[1])
            emitted.append(state[0])
        both = np.stack(emitted, 1)
        x = both[0] if directions == 1 else np.concatenate([both[0], both[1, ::-1]], -1)
        finals.append(state)
    return x.swapaxes(0, 1) if args["batch_first"] else x, *map(np.concatenate, zip(*finals))


def _rnn(nonlinearity: str, **args: Any) -> tuple:
    return _stack("rnn", partial(_rnn_cell, nonlinearity=nonlinearity), **args)


def _arguments(
    kind: str, draw: st.DrawFn, dtype: str, projection: Callable[[int], int] | None = None
) -> Args:
    """`projection` gives `proj_size` from the hidden size, in place of a valid one."""
    length, batch, features, hidden = draw(_LENGTHS), draw(_LENGTHS), draw(_SIZES), draw(_SIZES)
    options: Args = {
        "hidden_size": hidden,
        "num_layers": draw(_LAYERS),
        "bidirectional": draw(_SOMETIMES),
        "bias": not draw(_SOMETIMES),
        "batch_first": draw(st.booleans()),
        "training": not draw(_SOMETIMES),
    }
    # Outside training, dropout between the layers must do nothing.
    idle_dropout = options["num_layers"] > 1 and not options["training"] and draw(st.booleans())
    options["dropout"] = 0.5 if idle_dropout else 0.0
    if kind == "rnn":
        options["nonlinearity"] = draw(st.sampled_from(["tanh", "relu"]))
    elif projection is not None:
        options["proj_size"] = projection(hidden)
    elif kind == "lstm":
        projects = hidden > 1 and draw(_SOMETIMES)
        options["proj_size"] = draw(st.integers(1, hidden - 1)) if projects else 0
    absent = ("b_ih", "b_hh") * (not options["bias"]) + ("h0", "c0") * (not draw(st.booleans()))
    leading = (batch, length) if options["batch_first"] else (length, batch)
    args: Args = {"x": Slot((*leading, features), dtype, prefer=_UNSATURATED)}
    for name, shape in _shapes(kind, features, batch, options).items():
        if name in absent or shape is None:
            args[name] = None
        elif isinstance(shape, list):
            args[name] = [Slot(each, dtype, _WEIGHTS, _TRAINED) for each in shape]
        else:
            args[name] = Slot(shape, dtype, _UNSATURATED)
    return args | options


def _wider_input(kind: str, draw: st.DrawFn, dtype: str) -> Args:
    args = _arguments(kind, draw, dtype)
    *leading, features = args["x"].shape
    return args | {"x": Slot((*leading, features + draw(st.integers(1, 3))), dtype)}


def _smaller_layers(kind: str, args: Args) -> Iterator[Args]:
    """One option at its plainest, with every tensor cropped to fit."""

    def cropped(values: Any, shape: Any) -> Any:
        if values is None or shape is None:
            return None
        if isinstance(shape, list):
            return list(map(cropped, values, shape))
        return values[tuple(map(slice, shape))]

    x, hidden, projected = args["x"], args["hidden_size"], args.get("proj_size", 0)
    changes: list[Args] = [{"num_layers": n} for n in range(1, args["num_layers"])]
    changes += [{"bidirectional": False}] * args["bidirectional"]
    changes += [{"batch_first": False, "x": x.swapaxes(0, 1)}] * args["batch_first"]
    changes += [{name: None for name in ("h0", "c0") if name in args}] * (args["h0"] is not None)
    changes += [{"proj_size": size} for size in (0, 1) if size < projected]
    changes += [{"hidden_size": n} for n in (1, 2, hidden // 2) if projected < n < hidden]
    for change in changes:
        new = args | change
        batch = new["x"].shape[not new["batch_first"]]
        shapes = _shapes(kind, x.shape[2], batch, new)
        yield new | {name: cropped(new[name], shape) for name, shape in shapes.items()}


def _recurrent(kind: str, reference: Callable[..., tuple], invalid: dict[str, Any]) -> None:
    invalid = {"an input wider than its weights": partial(_wider_input, kind)} | invalid
    define(
        kind,
        reference,
        partial(_arguments, kind),
        invalid=invalid,
        # Dropout between the layers makes the result random.
        defined=lambda a: not (a.training and a.dropout and a.num_layers > 1),
        cost=3,
        switches={"num_layers": 1, "proj_size": 0, "dropout": 0.0},
        simpler=partial(_smaller_layers, kind),
    )


_recurrent("rnn", _rnn, {})
_recurrent("gru", partial(_stack, "gru", _gru_cell), {})
_recurrent(
    "lstm",
    partial(_stack, "lstm", _lstm_cell),
    {
        "a negative proj_size": partial(_arguments, "lstm", projection=lambda size: -size),
        "a proj_size that is not below the hidden size": partial(
            _arguments, "lstm", projection=lambda size: size + size % 2
        ),
    },
)
