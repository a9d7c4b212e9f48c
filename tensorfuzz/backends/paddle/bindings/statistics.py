from tensorfuzz.backends.binding import bind

BINDINGS = {
    "cdist": bind("paddle.cdist(x, y, p)"),
    "pdist": bind("paddle.pdist(x, p)"),
    "renorm": bind(
        "paddle.renorm(x, p, axis, max_norm)", inplace="paddle.renorm_(x, p, axis, max_norm)"
    ),
    "cov": bind("paddle.linalg.cov(x, ddof=bool(correction), aweights=weights)"),
    "corrcoef": bind("paddle.linalg.corrcoef(x)"),
}
