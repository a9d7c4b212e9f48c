from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.model_notes import new_tensors

BINDINGS = {
    **new_tensors(),
    "view": bind("x.view(shape)"),
    "contiguous": bind("x.contiguous()"),
    "fill": bind("x.clone().fill_(value)", inplace="x.fill_(value)"),
}
