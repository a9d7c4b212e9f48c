from tensorfuzz.backends.elementwise_notes import ANGLE_OF_NEGATIVE_ZERO
from tensorfuzz.backends.paddle.bindings.elementwise_forms import native

BINDINGS = {
    **{name: native(name, inplace=None) for name in ("real", "imag", "conj")},
    "angle": native(
        "angle", "", ANGLE_OF_NEGATIVE_ZERO.citing("paddle.angle, description"), inplace=None
    ),
    "complex": native("complex", "y", has_out=True, method=None, inplace=None),
    "polar": native("polar", "y", has_out=True, inplace=None),
}
