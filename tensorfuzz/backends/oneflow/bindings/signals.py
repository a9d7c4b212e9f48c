from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.model_notes import WHOLE_PIXELS

BINDINGS = {
    "grid_sample": bind("F.grid_sample(x, grid, mode, padding_mode, align_corners)"),
    "affine_grid": bind("F.affine_grid(theta, size, align_corners)"),
    "resize_area": bind(
        "F.interpolate(x, size, mode='area')",
        WHOLE_PIXELS.citing("oneflow.nn.functional.interpolate, source"),
    ),
    "ctc_loss": bind(
        "nn.CTCLoss(blank, reduction, zero_infinity)"
        "(x.log_softmax(2), labels, lengths, label_lengths)"
    ),
}
