from tensorfuzz.backends.binding import bind

BINDINGS = {"copy": bind("x.clone()")}
