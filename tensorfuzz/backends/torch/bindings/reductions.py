from tensorfuzz.backends.binding import bind

BINDINGS = {
    "sum": bind("torch.sum(x, axis, keepdims)", method="x.sum(axis, keepdims)"),
    "mean": bind("torch.mean(x, axis, keepdims)", method="x.mean(axis, keepdims)"),
    "max": bind("torch.amax(x, () if axis is None else axis, keepdims)"),
}
