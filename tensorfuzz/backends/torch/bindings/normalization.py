from tensorfuzz.backends.binding import bind

BINDINGS = {
    "softmax": bind(
        "F.softmax(x, axis)",
        method="x.softmax(axis)",
        module="nn.Softmax(axis)(x)",
        out="torch.softmax(x, axis, out=out)",
    ),
    "log_softmax": bind(
        "F.log_softmax(x, axis)",
        method="x.log_softmax(axis)",
        module="nn.LogSoftmax(axis)(x)",
        out="torch.log_softmax(x, axis, out=out)",
    ),
    "glu": bind("F.glu(x, axis)", module="nn.GLU(axis)(x)"),
    "prelu": bind("F.prelu(x, weight)", method="x.prelu(weight)"),
    "layer_norm": bind("F.layer_norm(x, x.shape[-dims:], weight, bias, eps)"),
    "rms_norm": bind("F.rms_norm(x, x.shape[-dims:], weight, eps)"),
    "group_norm": bind("F.group_norm(x, groups, weight, bias, eps)"),
    "instance_norm": bind("F.instance_norm(x, weight=weight, bias=bias, eps=eps)"),
    "batch_norm": bind("F.batch_norm(x, mean, variance, weight, bias, mean is None, eps=eps)"),
    "normalize": bind("F.normalize(x, p, axis, eps)", out="F.normalize(x, p, axis, eps, out=out)"),
    "local_response_norm": bind(
        "F.local_response_norm(x, size, alpha, beta, k)",
        module="nn.LocalResponseNorm(size, alpha, beta, k)(x)",
    ),
    "embedding": bind("F.embedding(indices, weight, padding_idx)"),
    "scaled_dot_product_attention": bind(
        "F.scaled_dot_product_attention(query, key, value, mask, is_causal=is_causal, scale=scale,"
        " enable_gqa=bool(query.shape[1] != key.shape[1]))"
    ),
}
