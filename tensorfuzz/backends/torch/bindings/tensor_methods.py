from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.model_notes import new_tensors

BINDINGS = {
    **new_tensors(),
    "view": bind("x.view(shape)"),
    "contiguous": bind("x.contiguous()"),
    "view_as_real": bind("torch.view_as_real(x)"),
    # An empty tensor from NumPy has strides of 0, and the last one must be 1.
    "view_as_complex": bind(
        "torch.view_as_complex(x if x.numel() else x.clone(memory_format=torch.contiguous_format))"
    ),
    "fill": bind(
        "x.clone().fill_(value) if torch.is_tensor(value) else torch.fill(x, value)",
        inplace="x.fill_(value)",
    ),
    "fill_diagonal": bind(
        "x.clone().fill_diagonal_(value, wrap)", inplace="x.fill_diagonal_(value, wrap)"
    ),
}
