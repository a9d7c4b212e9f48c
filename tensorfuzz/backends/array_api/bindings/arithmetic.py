from tensorfuzz.backends.binding import bind

BINDINGS = {"add": bind("xp.add(x, y)", operator="x + y", inplace="x += y")}
