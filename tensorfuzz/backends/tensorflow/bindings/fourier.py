from tensorfuzz.backends.binding import Binding, Note, bind
from tensorfuzz.backends.layer_notes import lacks


def _transform(name: str, axes: str, *notes: Note, lengths: str = "None") -> Binding:
    return bind(
        f"over_axes('{name}', x, {axes}, {lengths})",
        lacks("norm", "backward", source=f"tf.signal.{name}, signature"),
        *notes,
    )


BINDINGS = {
    **{
        name: _transform(name, "[axis]", lacks("n", source=f"tf.signal.{name}, signature"))
        for name in ("fft", "ifft")
    },
    **{
        f"{name}n": _transform(name, "axes", lacks("s", source=f"tf.signal.{name}2d, signature"))
        for name in ("fft", "ifft")
    },
    **{name: _transform(name, "[axis]", lengths="n and [n]") for name in ("rfft", "irfft")},
    **{f"{name}n": _transform(name, "axes", lengths="s") for name in ("rfft", "irfft")},
    **{name: bind(f"tf.signal.{name}(x, axes)") for name in ("fftshift", "ifftshift")},
}
