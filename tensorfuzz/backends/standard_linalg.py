"""The linalg and fft parts of the Array API, for each namespace that follows it."""

from __future__ import annotations

from tensorfuzz.backends.binding import Binding, bind
from tensorfuzz.backends.layer_notes import FOURIER_1D, FOURIER_ND

_LINALG = {
    **dict.fromkeys(("det", "slogdet", "inv", "svdvals", "eigh", "eigvalsh"), "x"),
    "cholesky": "x, upper=upper",
    "matrix_power": "x, n",
    "solve": "x, y",
    "qr": "x, mode=mode",
    "svd": "x, full_matrices=full_matrices",
    "pinv": "x, rtol=rtol",
    "matrix_rank": "x, rtol=rtol",
    "matrix_norm": "x, keepdims=keepdims, ord=ord",
    "vector_norm": "x, axis=axis, keepdims=keepdims, ord=ord",
}
_FOURIER = {
    **dict.fromkeys(FOURIER_1D, "x, n=n, axis=axis, norm=norm"),
    **dict.fromkeys(FOURIER_ND, "x, s=s, axes=axes, norm=norm"),
    **dict.fromkeys(("fftshift", "ifftshift"), "x, axes=axes"),
    **dict.fromkeys(("fftfreq", "rfftfreq"), "n, d=d, dtype=dtype_of(dtype)"),
}


def standard_linalg(namespace: str) -> dict[str, Binding]:
    return {name: bind(f"{namespace}.linalg.{name}({rest})") for name, rest in _LINALG.items()}


def standard_fourier(namespace: str) -> dict[str, Binding]:
    return {name: bind(f"{namespace}.fft.{name}({rest})") for name, rest in _FOURIER.items()}
