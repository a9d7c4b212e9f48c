"""Moving the channels around a call that wants them last."""

from typing import Any


def to_format(x: Any, data_format: str) -> Any:
    return x if data_format == "channels_first" else x.moveaxis(1, -1)


def from_format(y: Any, data_format: str) -> Any:
    return y if data_format == "channels_first" else y.moveaxis(-1, 1)
