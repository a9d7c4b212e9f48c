"""The call forms that most of OneFlow's elementwise ops share."""

from tensorfuzz.backends.binding import Binding, Note, bind

_IN_PLACE = (
    "add",
    "sub",
    "mul",
    "div",
    "addcmul",
    "addcdiv",
    "clamp",
    "floor",
    "sin",
    "erfinv",
    "relu",
)


def native(name: str, rest: str = "", *notes: Note, **forms: str | None) -> Binding:
    """flow.name(x, rest), as a method and in place. `forms` adds or drops some."""
    usual = {
        "method": f"x.{name}({rest})",
        "inplace": f"x.{name}_({rest})" if name in _IN_PLACE else None,
    }
    return bind(f"flow.{name}(x, {rest})" if rest else f"flow.{name}(x)", *notes, **usual | forms)
