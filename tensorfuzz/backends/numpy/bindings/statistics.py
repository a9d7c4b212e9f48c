from tensorfuzz.backends.binding import bind

BINDINGS = {
    "cov": bind("np.cov(x, ddof=correction, aweights=weights, dtype=x.dtype)"),
    "corrcoef": bind("np.corrcoef(x, dtype=x.dtype)"),
    "gradient": bind("np.gradient(x, spacing, axis=axis, edge_order=edge_order)"),
    "vdot": bind("np.vdot(x, y)"),
    "multi_dot": bind("np.linalg.multi_dot(xs)"),
}
