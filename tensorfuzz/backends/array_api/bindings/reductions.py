from tensorfuzz.backends.binding import bind

_MORE = {
    "": "mean max min all any argmax argmin count_nonzero",
    ", dtype=dtype_of(dtype)": "sum prod",
    ", correction=correction": "var std",
}

BINDINGS = {
    name: bind(f"xp.{name}(x, axis=axis, keepdims=keepdims{more})")
    for more, names in _MORE.items()
    for name in names.split()
}
