"""The call forms that most of Paddle's elementwise ops share."""

from tensorfuzz.backends.binding import Binding, Note, bind


def native(
    name: str, rest: str = "", *notes: Note, has_out: bool = False, **forms: str | None
) -> Binding:
    """paddle.name(x, rest), as a method and in place. `forms` adds or drops some."""
    call = f"paddle.{name}(x, {rest}" if rest else f"paddle.{name}(x"
    usual = {
        "method": f"x.{name}({rest})",
        "inplace": f"x.{name}_({rest})",
        "out": f"{call}, out=out)" if has_out else None,
    }
    return bind(f"{call})", *notes, **usual | forms)
