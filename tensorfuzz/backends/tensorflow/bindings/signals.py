from tensorfuzz.backends.axis_bindings import NO_PERIODIC
from tensorfuzz.backends.binding import Binding, Lacks, Note, bind
from tensorfuzz.backends.layer_notes import lacks


def _resize(options: str, *notes: Note) -> Binding:
    return bind(
        f"channels_first(tf.image.resize(channels_last(x), size, {options}))",
        Lacks(
            "results are always float32",
            lambda a: a.x.dtype != "float32",
            source="tf.image.resize, description",
        ),
        *notes,
    )


_AXIS = "quantization_axis=-1 if axis is None else axis"

BINDINGS = {
    "resize_antialiased": _resize("mode, antialias=True"),
    "resize_area": _resize("'area'"),
    "kaiser": bind(
        "tf.signal.kaiser_window(length, beta, dtype_of(dtype or 'float32'))",
        NO_PERIODIC.citing("tf.signal.kaiser_window, signature"),
    ),
    "stft": bind(
        "tf.linalg.matrix_transpose(tf.signal.stft(x, n_fft, hop_length, n_fft,"
        " None if window is None else lambda *_, **__: window))",
        lacks("padding", source="tf.signal.stft, signature"),
        lacks("normalized", False, source="tf.signal.stft, signature"),
        lacks("onesided", True, source="tf.signal.stft, Returns"),
        Lacks(
            "a window in the middle of a longer frame",
            lambda a: a.window is not None and len(a.window) < a.n_fft,
            source="tf.signal.stft, window_fn",
        ),
    ),
    "ctc_loss": bind(
        "tf.nn.ctc_loss(labels, x, label_lengths, lengths, blank_index=blank)",
        lacks("reduction", "none", source="tf.nn.ctc_loss, signature"),
        lacks("zero_infinity", False, source="tf.nn.ctc_loss, signature"),
    ),
    "max_pool2d_with_indices": bind(
        "pool_with_indices(x, kernel_size, stride)",
        lacks("padding", 0, source="tf.nn.max_pool_with_argmax, padding"),
        lacks("dilation", 1, source="tf.nn.max_pool_with_argmax, signature"),
        lacks("ceil_mode", False, source="tf.nn.max_pool_with_argmax, signature"),
    ),
    "quantize": bind(
        "tf.bitcast(tf.raw_ops.UniformQuantize(input=x, scales=scale, zero_points=zero_point,"
        f" Tout=dtype_of('q' + dtype), {_AXIS}, quantization_min_val=dtype_of(dtype).min,"
        " quantization_max_val=dtype_of(dtype).max), dtype_of(dtype))"
    ),
    "dequantize": bind(
        "tf.raw_ops.UniformDequantize(input=tf.bitcast(x, dtype_of('q' + x.dtype.name)),"
        f" scales=scale, zero_points=zero_point, Tout=tf.float32, {_AXIS},"
        " quantization_min_val=x.dtype.min, quantization_max_val=x.dtype.max)"
    ),
}
