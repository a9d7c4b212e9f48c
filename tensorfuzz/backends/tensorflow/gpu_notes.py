"""What TensorFlow documents about its GPU kernels, for several ops."""

from tensorfuzz.backends.binding import Accepts
from tensorfuzz.model.arguments import BAD_INDEX


def unchecked_on_gpu(source: str) -> Accepts:
    return Accepts("A GPU kernel does not check indices.", BAD_INDEX, device="gpu", source=source)


# Other ops inherit this by calling tf.gather.
UNCHECKED_GATHER = unchecked_on_gpu("tf.gather, validate_indices")
