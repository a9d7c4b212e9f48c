from tensorfuzz.backends.layer_notes import layer
from tensorfuzz.backends.torch_like.spatial import SPATIAL

BINDINGS = {
    **SPATIAL,
    "pixel_shuffle": layer("pixel_shuffle", "PixelShuffle", "factor"),
    "pixel_unshuffle": layer("pixel_unshuffle", "PixelUnshuffle", "factor"),
}
