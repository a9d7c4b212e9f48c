from tensorfuzz.backends.binding import Binding, Note, bind


def _unary(name: str, *notes: Note) -> Binding:
    forms = {"method": f"x.{name}()", "inplace": f"x.{name}_()", "out": f"torch.{name}(x, out=out)"}
    return bind(f"torch.{name}(x)", *notes, **forms)


def _binary(name: str, operator: str | None = None, *notes: Note) -> Binding:
    return bind(
        f"torch.{name}(x, y)",
        *notes,
        method=f"x.{name}(y)",
        operator=operator and f"x {operator} y",
        inplace=f"x.{name}_(y)",
        out=f"torch.{name}(x, y, out=out)",
    )


BINDINGS = {
    "equal": _binary("eq", "=="),
    "not_equal": _binary("ne", "!="),
    "less": _binary("lt", "<"),
    "less_equal": _binary("le", "<="),
    "greater": _binary("gt", ">"),
    "greater_equal": _binary("ge", ">="),
    "add": _binary("add", "+"),
    "subtract": _binary("sub", "-"),
    "multiply": _binary("mul", "*"),
    "divide": _binary("div", "/"),
    "pow": _binary("pow", "**"),
    "floor_divide": _binary("floor_divide", "//"),
    "remainder": _binary("remainder", "%"),
    "fmod": _binary("fmod"),
    **{name: _unary(name) for name in ("square", "sqrt", "floor", "exp", "tanh")},
}
