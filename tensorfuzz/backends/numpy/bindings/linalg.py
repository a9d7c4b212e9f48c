from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz.backends.standard_linalg import standard_fourier, standard_linalg

BINDINGS = {
    **standard_linalg("np"),
    **standard_fourier("np"),
    **{
        name: bind(f"np.fft.{name}(n, d)", lacks("dtype", source=f"numpy.fft.{name}, signature"))
        for name in ("fftfreq", "rfftfreq")
    },
}
