from tensorfuzz.backends.binding import Lacks, Undefined, bind

_QUANTIZED = "torch.qint8 if dtype == 'int8' else torch.quint8"
# Unlike contiguous(), this also sets the strides of dims of length 1, which the kernel checks.
_DENSE = "clone(memory_format=torch.contiguous_format)"
_WHOLE_TILES = Lacks(
    "sides of the second matrix that are no multiples of 16",
    lambda a: any(side % 16 for side in a.y.shape),
    device="cuda",
    source="torch._scaled_mm, error message",
)

BINDINGS = {
    "quantize": bind(
        f"(torch.quantize_per_tensor(x, scale, zero_point, {_QUANTIZED}) if axis is None"
        f" else torch.quantize_per_channel(x, scale, zero_point, axis, {_QUANTIZED})).int_repr()"
    ),
    "dequantize": bind(
        "(torch._make_per_tensor_quantized_tensor(x, scale.item(), zero_point.item())"
        " if axis is None else torch._make_per_channel_quantized_tensor(x, scale, zero_point, axis)"
        ").dequantize()"
    ),
    "fake_quantize": bind(
        "torch.fake_quantize_per_tensor_affine(x, scale, zero_point, low, high) if axis is None"
        " else torch.fake_quantize_per_channel_affine(x, scale, zero_point, axis, low, high)",
        Undefined(
            "it is meant for float32, and a float64 is computed in that",
            lambda a: a.x.dtype == "float64",
            source="torch.fake_quantize_per_tensor_affine, input and Returns",
        ),
    ),
    # Off the CPU, the first matrix must lie row by row and the second column by column.
    "scaled_mm": bind(
        "torch._scaled_mm(x.to(dtype_of(x_format)).contiguous(),"
        " y.to(dtype_of(y_format)).t().contiguous().t(),"
        f" x_scale.{_DENSE}, y_scale.{_DENSE}, bias, out_dtype=x.dtype)",
        _WHOLE_TILES,
    ),
}
