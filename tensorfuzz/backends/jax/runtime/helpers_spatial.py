"""Convolution arguments in JAX's terms."""


def transposed_margins(
    kernel: tuple, padding: tuple, output_padding: tuple, dilation: tuple
) -> list[tuple[int, int]]:
    """JAX pads the spread-out input, where others crop the output."""
    lows = [d * (k - 1) - p for k, d, p in zip(kernel, dilation, padding)]
    return [(low, low + more) for low, more in zip(lows, output_padding)]
