from typing import Any

import numpy as np

from tensorfuzz.backends.balancing import balancing
from tensorfuzz.backends.binding import Lacks, NoGradient, bind
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz.backends.mlx.bindings.notes import DATA_TYPES
from tensorfuzz.backends.standard_linalg import standard_fourier

_TRANSFORMS = ("fft", "ifft", "rfft", "irfft", "fftn", "ifftn", "rfftn", "irfftn")
_FOURIER = standard_fourier("mx")
_FRAMES = "x, n_fft, hop_length, None if window is None else len(window), window"
_NORM = "'ortho' if normalized else 'backward'"
_NO_COMPLEX128 = Lacks(
    "no complex128, so it transforms float64 in float32",
    lambda a: a.x.dtype == "float64",
    source=DATA_TYPES,
)
_BALANCING = balancing("mlx.core.linalg.eig, its source, which calls geev")


def _has_several_axes(a: Any) -> bool:
    return a.x.ndim > 1 if a.axis is None else isinstance(a.axis, tuple) and len(a.axis) > 1


def _drops_singular_values(a: Any) -> Any:
    spectrum = np.linalg.svd(a.x.astype(complex), compute_uv=False)
    return (spectrum > 0) & (spectrum < a.rtol * spectrum[..., :1])


BINDINGS = {
    **{name: _FOURIER[name].noting(_NO_COMPLEX128) for name in _TRANSFORMS},
    "stft": bind(
        f"mx.fft.stft({_FRAMES}, padding is not None, 'reflect' if padding is None else padding,"
        f" {_NORM}, onesided)",
        _NO_COMPLEX128,
    ),
    "istft": bind(f"mx.fft.istft({_FRAMES}, center, {_NORM}, True, length)"),
    **{name: _FOURIER[name] for name in ("fftshift", "ifftshift")},
    **{
        name: bind(f"mx.linalg.{name}(x)") for name in ("det", "slogdet", "inv", "eigh", "eigvalsh")
    },
    "cholesky": bind("mx.linalg.cholesky(x, upper)"),
    "cholesky_inverse": bind("mx.linalg.cholesky_inv(x, upper)"),
    **{
        name: bind(f"mx.linalg.{name}(x)", _BALANCING, _NO_COMPLEX128)
        for name in ("eig", "eigvals")
    },
    "solve": bind(
        "mx.linalg.solve(x, y)",
        NoGradient(
            "Its LU factorisation has no derivative.",
            ("x",),
            source="mlx.core.linalg.lu, its error message",
        ),
    ),
    "solve_triangular": bind(
        "mx.linalg.solve_triangular(x, y, upper=upper)",
        lacks("unit_diagonal", False, source="mlx.core.linalg.solve_triangular, signature"),
    ),
    "qr": bind(
        "mx.linalg.qr(x)",
        Lacks(
            "a complete Q for a tall matrix",
            lambda a: a.mode == "complete" and a.x.shape[-2] > a.x.shape[-1],
            source="mlx.core.linalg.qr, signature",
        ),
    ),
    "svd": bind(
        "mx.linalg.svd(x)",
        Lacks(
            "thin factors",
            lambda a: not a.full_matrices and a.x.shape[-2] != a.x.shape[-1],
            source="mlx.core.linalg.svd, signature",
        ),
    ),
    "svdvals": bind("mx.linalg.svd(x, compute_uv=False)"),
    "pinv": bind(
        "mx.linalg.pinv(x)",
        Lacks(
            "a cutoff for small singular values",
            _drops_singular_values,
            source="mlx.core.linalg.pinv, signature",
        ),
    ),
    "matrix_norm": bind("mx.linalg.norm(x, ord, (-2, -1), keepdims)"),
    "vector_norm": bind(
        "mx.linalg.norm(x, ord, axis, keepdims)",
        Lacks(
            "several axes, which it takes for a matrix",
            _has_several_axes,
            source="mlx.core.linalg.norm, axis",
        ),
    ),
}
