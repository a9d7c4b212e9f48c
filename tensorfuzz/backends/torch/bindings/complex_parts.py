from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.elementwise_notes import ANGLE_OF_NEGATIVE_ZERO
from tensorfuzz.backends.torch.bindings.elementwise_forms import native

BINDINGS = {
    "real": bind("torch.real(x)", method="x.real"),
    "imag": bind("torch.imag(x)", method="x.imag"),
    "conj": native("conj_physical", method="x.conj()"),
    "angle": native("angle", "", ANGLE_OF_NEGATIVE_ZERO.citing("torch.angle, Note"), inplace=None),
    **{name: native(name, "y", method=None, inplace=None) for name in ("complex", "polar")},
}
