from tensorfuzz.backends.binding import bind

BINDINGS = {"copy": bind("np.copy(x)"), "view_dtype": bind("x.view(dtype_of(dtype))")}
