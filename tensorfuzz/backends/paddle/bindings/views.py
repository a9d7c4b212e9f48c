from tensorfuzz.backends.binding import bind

BINDINGS = {
    "copy": bind("x.clone()"),
    "select_scatter": bind("paddle.select_scatter(x, values, axis % x.ndim, index)"),
    "diagonal_scatter": bind("paddle.diagonal_scatter(x, values, offset)"),
    "cond": bind(
        "paddle.static.nn.cond(condition, lambda: stepped(x, y, then),"
        " lambda: stepped(x, y, otherwise))"
    ),
    "while_loop": bind(
        "paddle.static.nn.while_loop(lambda p, n: n < limit,"
        " lambda p, n: [stepped(p, y, body), n + step],"
        " [x.clone(), paddle.full([], start, 'int32')])"
    ),
}
