"""Short-time Fourier transforms, the Kaiser window, and the loss of speech recognition."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy import special

from tensorfuzz.ops.catalogue import derive, op, spec_of
from tensorfuzz.ops.drawing import pick, rarely
from tensorfuzz.ops.families import creation  # noqa: F401
from tensorfuzz.ops.families.gating import log_softmax
from tensorfuzz.ops.families.scattering import combined
from tensorfuzz.ops.formulas import computed
from tensorfuzz.ops.layers import FLAGS, ORDINARY, optional, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import COMPLEX, real_dtype

_FFT_SIZES = (4, 2, 3, 5, 8, 15, 16, 40)
# Away from 0, so that the frames' windows cover every sample.
_COVERING = Domain(min=0.125, max=2, edges=False)


def _kaiser(length: int, periodic: bool, dtype: str | None, beta: float) -> Any:
    if length < 2:
        return np.ones(length)
    places = computed(np.arange(length) * 2.0) / (length - 1 + periodic) - 1
    return special.i0(beta * np.sqrt(np.abs(1 - places * places))) / special.i0(computed(beta))


def _kaiser_arguments(draw: st.DrawFn, dtype: str) -> Args:
    beta = pick(draw, 4.0, 12.0, 0.0, 0.5, 8.6, 30.0)
    return spec_of("hanning").arguments(draw, dtype) | {"beta": beta}


derive("kaiser", "hanning", reference=_kaiser, arguments=_kaiser_arguments)


def _frames(count: int, n_fft: int, hop_length: int) -> Any:
    """The samples of each frame."""
    return np.arange(count)[:, None] * hop_length + np.arange(n_fft)


def _stft(
    x: Any, window: Any, n_fft: int, hop_length: int, padding: Any, normalized: bool,
    onesided: bool,
) -> Any:  # fmt: skip
    """The result is (..., frequencies, frames). With `padding`, frames are centred on their hop."""
    require(x.ndim in (1, 2) and not (onesided and x.dtype.kind == "c"), "signals with this half")
    if padding:
        require(padding == "constant" or n_fft // 2 < x.shape[-1], "enough samples to reflect")
        x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(n_fft // 2, n_fft // 2)], padding)
    require(x.shape[-1] >= n_fft, "a whole frame")
    frames = x[..., _frames((x.shape[-1] - n_fft) // hop_length + 1, n_fft, hop_length)]
    if window is not None:
        require(window.ndim == 1 and len(window) > 0, "a window")
        spare = n_fft - len(window)
        frames = frames * np.pad(window, (spare // 2, spare - spare // 2))
    transform = np.fft.rfft if onesided else np.fft.fft
    return np.swapaxes(transform(frames, norm="ortho" if normalized else None), -1, -2)


@op("stft", _stft, dtypes=("float32", "float64", *COMPLEX), returns="complex", normwise=True)
def _signals(draw: st.DrawFn, dtype: str) -> Args:
    n_fft, batch = pick(draw, *_FFT_SIZES), pick(draw, (), (1,), (2,), (3,))
    width = pick(draw, n_fft, n_fft, n_fft, n_fft - 1, (n_fft + 1) // 2)
    return {
        "x": Slot((*batch, n_fft + pick(draw, 0, 1, 2, 7, 32)), dtype, ORDINARY),
        "window": optional(draw, Slot((width,), real_dtype(dtype), ORDINARY)),
        "n_fft": n_fft,
        "hop_length": pick(draw, 1, 2, 3, n_fft // 2, n_fft, n_fft + 1),
        "padding": pick(draw, None, None, "reflect", "constant"),
        "normalized": rarely(draw),
        "onesided": dtype not in COMPLEX and not rarely(draw),
    }


def _istft(
    x: Any, window: Any, n_fft: int, hop_length: int, center: bool, normalized: bool,
    length: int | None,
) -> Any:  # fmt: skip
    """The real signal whose frames are nearest to those of these half spectra."""
    require(x.ndim in (2, 3) and x.shape[-2] == n_fft // 2 + 1, "half a spectrum for each frame")
    require(x.size and x.dtype.kind == "c" and hop_length <= n_fft, "frames with no gaps")
    window = np.ones(n_fft) if window is None else window
    require(window.shape == (n_fft,), "a window as long as a frame")
    frames = np.fft.irfft(np.swapaxes(x, -1, -2), n_fft, norm="ortho" if normalized else None)
    places = _frames(x.shape[-1], n_fft, hop_length)
    size, margin = places.max() + 1, n_fft // 2 * center

    def overlapped(parts: Any) -> Any:
        silence = np.zeros_like(parts, shape=(*parts.shape[:-2], size))
        return combined(np.add, silence, (..., places), parts)

    signal = overlapped(frames * window) / overlapped(
        np.broadcast_to(window * window, places.shape)
    )
    stop = size - margin if length is None else margin + length
    require(margin < stop <= size, "some samples, and no more than the frames have")
    return signal[..., margin:stop]


@op("istft", _istft, dtypes=COMPLEX, returns="real", normwise=True)
def _spectra(draw: st.DrawFn, dtype: str) -> Args:
    n_fft, batch = pick(draw, *_FFT_SIZES), pick(draw, (), (1,), (2,), (3,))
    count, hop_length = pick(draw, 2, 3, 5, 9), pick(draw, 1, 2, n_fft // 2, n_fft)
    return {
        "x": Slot((*batch, n_fft // 2 + 1, count), dtype, ORDINARY),
        "window": optional(draw, Slot((n_fft,), real_dtype(dtype), _COVERING)),
        "n_fft": n_fft,
        "hop_length": hop_length,
        "center": draw(FLAGS),
        "normalized": rarely(draw),
        "length": pick(draw, None, None, None, 1, (count - 1) * hop_length + 1),
    }


def _alignment_loss(scores: Any, labels: Any, blank: int) -> Any:
    """Minus the log of the summed probability of all paths through (time, classes) `scores`.

    A path's states are the labels with blanks around them. It stays, moves on by one, or skips a
    blank between two labels that differ.
    """
    states = np.full(2 * len(labels) + 1, blank)
    states[1::2] = labels
    sources = np.arange(len(states)) - np.arange(3)[:, None]
    allowed = sources >= 0
    allowed[2] &= states != np.roll(states, 2)
    sources, emitted = np.maximum(sources, 0), scores[:, states]
    totals, reached = emitted[0], np.arange(len(states)) < 2
    for row in emitted[1:]:
        ways = allowed & reached[sources]
        reached = ways.any(0)
        # A state that no path has reached keeps a finite number, which nothing reads.
        ways[0] |= ~reached
        totals = np.logaddexp.reduce(np.where(ways, totals[sources], -np.inf), 0) + row
    ends = np.flatnonzero(reached[-2:]) + max(len(states) - 2, 0)
    return -np.logaddexp.reduce(totals[ends], 0) if len(ends) else np.full_like(totals[0], np.inf)


def ctc_losses(x: Any, labels: Any, lengths: Any, label_lengths: Any, blank: int) -> Any:
    """`x` is (time, batch, classes), and holds logits."""
    require(x.ndim == 3 and labels.ndim == 2 and x.size and labels.size, "logits and labels")
    require(x.shape[1:2] == labels.shape[:1] == lengths.shape == label_lengths.shape, "one batch")
    require(((lengths > 0) & (lengths <= len(x))).all(), "lengths within the logits")
    require(((label_lengths >= 0) & (label_lengths <= labels.shape[1])).all(), "that many labels")
    require(blank < x.shape[2] and (labels != blank).all(), "a blank that is no label")
    require(labels.max() < x.shape[2], "labels among the classes")
    scores = log_softmax(x)
    each = zip(range(len(labels)), lengths, label_lengths)
    return np.stack([_alignment_loss(scores[:t, n], labels[n, :s], blank) for n, t, s in each])


def _ctc_loss(reduction: str, zero_infinity: bool, **args: Any) -> Any:
    losses = ctc_losses(**args)
    losses = np.where(np.isinf(losses), 0, losses) if zero_infinity else losses
    if reduction == "mean":
        return np.mean(losses / np.maximum(args["label_lengths"], 1))
    return np.sum(losses) if reduction == "sum" else losses


@op("ctc_loss", _ctc_loss, auxiliary=("labels", "lengths", "label_lengths"), cost=3)
def _sequences(draw: st.DrawFn, dtype: str) -> Args:
    batch, classes = pick(draw, 1, 2, 3), pick(draw, 3, 2, 5, 17)
    most, blank = pick(draw, 1, 2, 3, 5), pick(draw, 0, 0, classes - 1)
    # Repeated labels need a blank between them, so the shortest may have no path.
    steps = most + pick(draw, most, 0, 1, most + 4)

    def lengths(*options: int) -> Slot:
        values = np.array([options[0], *(pick(draw, *options) for _ in range(batch - 1))])
        return Slot((batch,), "int64", values=values)

    labels = Domain(min=int(blank == 0), max=classes - 1 - (blank > 0))
    return {
        "x": Slot((steps, batch, classes), dtype, ORDINARY),
        "labels": Slot((batch, most), "int32", labels),
        "lengths": lengths(steps, steps, max(steps - 1, 1), (steps + 1) // 2),
        "label_lengths": lengths(most, most - 1, most // 2),
        "blank": blank,
        "reduction": pick(draw, "none", "none", "mean", "sum"),
        "zero_infinity": rarely(draw),
    }
