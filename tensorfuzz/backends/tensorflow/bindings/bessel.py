from tensorfuzz.backends.binding import bind

BINDINGS = {
    f"bessel_{kind}": bind(f"tf.math.special.bessel_{kind}(x)")
    for kind in ("j0", "j1", "y0", "y1", "k0", "k1", "k0e", "k1e")
}
