from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import layer
from tensorfuzz.backends.model_notes import WHOLE_PIXELS

BINDINGS = {
    "grid_sample": bind("F.grid_sample(x, grid, mode, padding_mode, align_corners)"),
    "affine_grid": bind("F.affine_grid(theta, size, align_corners)"),
    "resize_antialiased": bind("F.interpolate(x, size, mode=mode, antialias=True)"),
    "resize_area": bind(
        "F.interpolate(x, size, mode='area')",
        WHOLE_PIXELS.citing("torch.nn.functional.interpolate, source"),
    ),
    "channel_shuffle": layer("channel_shuffle", "ChannelShuffle", "groups"),
}
