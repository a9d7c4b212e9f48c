"""Where TensorFlow keeps its elementwise ops."""

from tensorfuzz.backends.binding import Binding, Lacks, bind
from tensorfuzz.backends.elementwise_notes import is_tensor

NUMPY = "tf.experimental.numpy"
_NO_BFLOAT16 = Lacks(
    "the NumPy API has no bfloat16",
    lambda a: any(
        is_tensor(value) and value.dtype.name == "bfloat16" for value in vars(a).values()
    ),
    source="tf.experimental.numpy, Types",
)


def call(namespace: str, name: str, arguments: str) -> Binding:
    return bind(f"{namespace}.{name}({arguments})", *[_NO_BFLOAT16] * (namespace == NUMPY))


def each(namespace: str, arguments: str, *names: str) -> dict[str, Binding]:
    """Ops that have the catalogue's name in this namespace."""
    return {name: call(namespace, name, arguments) for name in names}
