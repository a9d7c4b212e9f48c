from tensorfuzz.backends.axis_bindings import ALL_AXES, IMAGE_PADDING, Calls
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.torch_like.manipulation import LENIENT_SQUEEZE, PAD, reshaping

call = Calls("torch")

BINDINGS = {
    **reshaping("torch"),
    "permute_dims": bind(
        "torch.permute(x, axes)", method="x.T if axes == (1, 0) else x.permute(axes)"
    ),
    "broadcast_to": bind("torch.broadcast_to(x, shape)", method="x.expand(shape)"),
    "unflatten": call("unflatten", "axis, sizes"),
    "moveaxis": call("moveaxis", "source, destination"),
    "squeeze": call(
        "squeeze",
        "*([] if axis is None else [axis])",
        LENIENT_SQUEEZE.citing("torch.squeeze, description"),
    ),
    "flip": call(
        "flip", f"{ALL_AXES} if axis is None else [axis] if isinstance(axis, int) else axis"
    ),
    "roll": call("roll", "shift, () if axis is None else axis"),
    "rot90": call("rot90", "k, axes"),
    "repeat": call("repeat_interleave", "repeats, axis"),
    "pad": PAD.noting(IMAGE_PADDING.citing("torch.nn.functional.pad, Padding mode")),
    "sliding_window_view": bind("x.unfold(axis, size, step)"),
    "tril": call("tril", "k", inplace=True, out=True),
    "triu": call("triu", "k", inplace=True, out=True),
    "diag": call("diag", "k", out=True),
    "diagflat": call("diagflat", "k"),
    "diag_embed": call("diag_embed", "k"),
}
