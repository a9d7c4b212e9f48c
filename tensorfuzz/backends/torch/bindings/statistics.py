from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import with_eps
from tensorfuzz.backends.torch.bindings.elementwise_forms import native

BINDINGS = {
    "cdist": bind("torch.cdist(x, y, p)"),
    "pdist": bind("F.pdist(x, p)"),
    "renorm": native(
        "renorm",
        "p, axis, max_norm",
        with_eps(1e-7, "1e-7 is added to each norm", "torch._refs.renorm, eps in its source"),
    ),
    "cov": bind(
        "torch.cov(x, correction=correction, aweights=weights)",
        method="x.cov(correction=correction, aweights=weights)",
    ),
    "corrcoef": bind("torch.corrcoef(x)", method="x.corrcoef()"),
    "gradient": bind("torch.gradient(x, spacing=spacing, dim=axis, edge_order=edge_order)[0]"),
}
