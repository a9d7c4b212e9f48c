from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.model_notes import new_tensors

BINDINGS = {
    **new_tensors(),
    "view": bind("x.view(shape)"),
    "contiguous": bind("x.contiguous()"),
    "gather": bind("flow.gather(x, axis, indices)", method="x.gather(axis, indices)"),
    "fill": bind("x.clone().fill_(value)", inplace="x.fill_(value)"),
}
