"""The parameters of normalisations in Paddle's terms."""

from typing import Any

import paddle


def flattened(parameter: Any) -> Any:
    return None if parameter is None else parameter.flatten()


def running_statistics(x: Any, mean: Any, variance: Any) -> tuple:
    """Training needs buffers to update, though its result does not depend on them."""
    if mean is not None:
        return mean, variance
    return paddle.zeros([x.shape[1]], x.dtype), paddle.ones([x.shape[1]], x.dtype)
