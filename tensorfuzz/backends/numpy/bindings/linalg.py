from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz.backends.standard_linalg import standard_fourier, standard_linalg

BINDINGS = {
    **standard_linalg("np"),
    **standard_fourier("np"),
    **{name: bind(f"np.fft.{name}(n, d)", lacks("dtype")) for name in ("fftfreq", "rfftfreq")},
}
