from tensorfuzz.backends.binding import Binding, bind
from tensorfuzz.backends.layer_notes import FOURIER_1D, FOURIER_ND


def _fft(name: str, arguments: str) -> Binding:
    return bind(f"torch.fft.{name}({arguments})", out=f"torch.fft.{name}({arguments}, out=out)")


BINDINGS = {
    **{name: _fft(name, "x, n, axis, norm") for name in FOURIER_1D},
    **{name: _fft(name, "x, s, axes, norm") for name in FOURIER_ND},
    **{name: bind(f"torch.fft.{name}(x, axes)") for name in ("fftshift", "ifftshift")},
    **{name: _fft(name, "n, d, dtype=dtype_of(dtype)") for name in ("fftfreq", "rfftfreq")},
}
