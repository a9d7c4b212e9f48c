"""The call forms that most of torch's elementwise ops share."""

from tensorfuzz.backends.binding import Binding, NoGradient, Note, bind
from tensorfuzz.backends.elementwise_notes import WRAPPED_SCALAR

WRAPS = WRAPPED_SCALAR.citing("PyTorch documentation, Tensor Attributes, type promotion")


def native(name: str, rest: str = "", *notes: Note, **forms: str | None) -> Binding:
    """torch.name(x, rest), as a method, in place and with out=. `forms` adds or drops some."""
    arguments = f"x, {rest}" if rest else "x"
    usual = {
        "method": f"x.{name}({rest})",
        "inplace": f"x.{name}_({rest})",
        "out": f"torch.{name}({arguments}, out=out)",
    }
    return bind(f"torch.{name}({arguments})", *notes, **usual | forms)


def without_gradient(name: str, arguments: str = "x") -> Binding:
    source = f"torch.special.{name}, non_differentiable in torchgen's derivatives.yaml"
    return special(name, arguments, NoGradient("it is declared not differentiable", source=source))


def special(name: str, arguments: str = "x", *notes: Note) -> Binding:
    call = f"torch.special.{name}({arguments}"
    return bind(f"{call})", *notes, out=f"{call}, out=out)")
