"""Where TensorFlow's tensors are, and its logical devices."""

import contextlib
from collections.abc import Iterator
from typing import Any

import tensorflow as tf


def add_devices() -> None:
    """Split the CPU in two, unless it is split already or TensorFlow has started."""
    cpu = tf.config.list_physical_devices("CPU")[0]
    if tf.config.get_logical_device_configuration(cpu) is None:
        with contextlib.suppress(RuntimeError):
            halves = [tf.config.LogicalDeviceConfiguration() for _ in range(2)]
            tf.config.set_logical_device_configuration(cpu, halves)


def device_name(tensor: Any) -> str:
    return str(tensor.device).rpartition("device:")[2].lower()


@contextlib.contextmanager
def device_scope(device: str, inputs: list) -> Iterator[None]:
    """TensorFlow runs an op where the scope says, wherever its inputs are."""
    # TF32 keeps 10 bits of a float32, and is on by default.
    switches = tf.config.experimental
    before = switches.tensor_float_32_execution_enabled()
    switches.enable_tensor_float_32_execution(False)
    try:
        with tf.device(device if ":" in device else f"{device}:0"):
            yield
    finally:
        switches.enable_tensor_float_32_execution(before)
