"""Where TensorFlow keeps its elementwise ops."""

from tensorfuzz.backends.binding import Binding, bind

NUMPY = "tf.experimental.numpy"


def each(namespace: str, arguments: str, *names: str) -> dict[str, Binding]:
    """Ops that have the catalogue's name in this namespace."""
    return {name: bind(f"{namespace}.{name}({arguments})") for name in names}
