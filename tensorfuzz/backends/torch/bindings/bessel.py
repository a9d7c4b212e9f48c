from tensorfuzz.backends.torch.bindings.elementwise_forms import without_gradient

BINDINGS = {
    **{f"bessel_{kind}": without_gradient(f"bessel_{kind}") for kind in ("j0", "j1", "y0", "y1")},
    **{f"bessel_k{order}": without_gradient(f"modified_bessel_k{order}") for order in (0, 1)},
    **{
        f"bessel_k{order}e": without_gradient(f"scaled_modified_bessel_k{order}")
        for order in (0, 1)
    },
    **{name: without_gradient(name) for name in ("spherical_bessel_j0", "airy_ai")},
}
