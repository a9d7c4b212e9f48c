from tensorfuzz.backends.torch.bindings.elementwise_forms import without_gradient

_NAMES = {
    **{
        f"{family}_{kind}": f"{family}_polynomial_{kind}"
        for family in ("chebyshev", "shifted_chebyshev")
        for kind in "tuvw"
    },
    "hermite_h": "hermite_polynomial_h",
    "hermite_he": "hermite_polynomial_he",
    "laguerre": "laguerre_polynomial_l",
    "legendre": "legendre_polynomial_p",
}

BINDINGS = {name: without_gradient(function, "x, n") for name, function in _NAMES.items()}
