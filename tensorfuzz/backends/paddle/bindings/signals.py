from tensorfuzz.backends.binding import Lacks, Undefined, bind
from tensorfuzz.backends.layer_notes import layer
from tensorfuzz.backends.model_notes import WHOLE_PIXELS

_FRAMES = "n_fft, hop_length, None if window is None else window.shape[0], window"

BINDINGS = {
    "grid_sample": bind(
        "F.grid_sample(x, grid, mode, padding_mode, align_corners)",
        Lacks(
            "no bicubic mode",
            lambda a: a.mode == "bicubic",
            source="paddle.nn.functional.grid_sample, error message",
        ),
    ),
    "affine_grid": bind("F.affine_grid(theta, list(size), align_corners)"),
    "resize_antialiased": bind("F.interpolate(x, size, mode=mode, antialias=True)"),
    "resize_area": bind(
        "F.interpolate(x, size, mode='area')",
        WHOLE_PIXELS.citing("paddle.nn.functional.interpolate, source"),
    ),
    "channel_shuffle": layer("channel_shuffle", "ChannelShuffle", "groups").noting(
        Lacks(
            "only images", lambda a: a.x.ndim != 4, source="paddle.nn.functional.channel_shuffle, x"
        )
    ),
    "kaiser": bind("paddle.kaiser_window(length, periodic, beta, dtype=dtype or 'float32')"),
    "stft": bind(
        f"paddle.signal.stft(x, {_FRAMES}, padding is not None,"
        " 'reflect' if padding is None else padding, normalized, onesided)"
    ),
    "istft": bind(f"paddle.signal.istft(x, {_FRAMES}, center, normalized, True, length)"),
    "ctc_loss": bind(
        "F.ctc_loss(x, labels, lengths, label_lengths, blank, reduction,"
        " zero_infinity=zero_infinity)",
        Undefined(
            "the mean divides by the number of labels, even where there are none",
            lambda a: a.reduction == "mean" and not a.label_lengths.all(),
            source="paddle.nn.functional.ctc_loss, reduction",
        ),
    ),
}
