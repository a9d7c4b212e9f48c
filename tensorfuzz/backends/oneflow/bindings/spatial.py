from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.layer_notes import layer
from tensorfuzz.backends.torch_like.spatial import SPATIAL

_NO_SAME = Lacks("only modules take 'same'", lambda a: a.padding == "same")
_NO_EXACT = Lacks(
    "no nearest-exact mode",
    lambda a: a.mode == "nearest-exact",
    source="oneflow.nn.functional.interpolate, mode",
)

BINDINGS = {
    **SPATIAL,
    **{
        name: SPATIAL[name].noting(_NO_SAME.citing(f"oneflow.nn.functional.{name}, padding"))
        for name in ("conv1d", "conv2d", "conv3d")
    },
    "interpolate": SPATIAL["interpolate"].noting(_NO_EXACT),
    "pixel_shuffle": layer(None, "PixelShuffle", "factor"),
}
