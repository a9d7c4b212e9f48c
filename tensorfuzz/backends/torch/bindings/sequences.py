from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import layer

call = Calls("torch")
_FRAMES = "n_fft, hop_length, None if window is None else window.shape[0], window"

BINDINGS = {
    "kaiser": bind("torch.kaiser_window(length, periodic, beta, dtype=dtype_of(dtype))"),
    "stft": call(
        "stft",
        f"{_FRAMES}, padding is not None, 'reflect' if padding is None else padding,"
        " normalized, onesided, return_complex=True",
    ),
    "istft": call("istft", f"{_FRAMES}, center, normalized, True, length"),
    # Its gradient is only meant for the result of a log_softmax.
    "ctc_loss": layer(
        "ctc_loss",
        "CTCLoss",
        "blank, reduction, zero_infinity",
        "x.log_softmax(2), labels, lengths, label_lengths",
    ),
    "multi_head_attention": bind(
        "F.multi_head_attention_forward(query, key, value, query.shape[2], heads, in_weight,"
        " in_bias, None, None, False, 0.0, out_weight, out_bias,"
        " key_padding_mask=None if key_mask is None else ~key_mask,"
        " attn_mask=None if mask is None else ~mask, need_weights=weights is not None,"
        " average_attn_weights=weights == 'mean')[: 1 if weights is None else 2]"
    ),
}
