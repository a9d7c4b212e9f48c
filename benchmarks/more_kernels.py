"""More labelled kernels, under the contract in kernels.py. The labels are model-labelled.

The correct ones are the formulas that real kernels use, rounding habits and all.
"""

from functools import partial

import numpy as np
import scipy.special
import torch
import torch.nn.functional as F

from benchmarks.kernels import EPS, Op, _composite, _fused, _keep, _max, _mean, _pad, _rows, _sum

# ------------------------------------------------------------------ layer_norm


def layer_norm_ref(x, w, b):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + EPS) * w + b


def _two_pass(x):
    return _mean((x - _mean(x)) ** 2)


def _layer_norm(x, w, b, variance=_two_pass):
    r = (variance(x) + EPS).rsqrt()
    xhat = (x - _mean(x)) * r
    return xhat * w + b, xhat, r, w


def _layer_norm_bwd(g, xhat, r, w, centre=_mean):
    gw = g * w
    dx = r * (gw - centre(gw) - xhat * _mean(gw * xhat))
    return dx, _rows(g * xhat).sum(0), _rows(g).sum(0)


def _native_layer_norm(x, w, b):
    return F.layer_norm(x, w.shape, w, b, EPS)


op = Op("layer_norm", "(...,d),(d),(d)->(...,d)", layer_norm_ref, _native_layer_norm)
op.correct("two_pass", _fused(_layer_norm, _layer_norm_bwd), "mean, then variance; fused backward")
op.correct("stock", _composite(_native_layer_norm), "PyTorch's own kernel")
op.buggy(
    "one_pass_variance",
    "precision",
    _fused(
        partial(_layer_norm, variance=lambda x: (_mean(x * x) - _mean(x) ** 2).clamp(min=0)),
        _layer_norm_bwd,
    ),
    "E[x^2] - E[x]^2 cancels when the mean is large",
)
op.buggy(
    "padding_in_variance",
    "shape",
    _fused(
        partial(_layer_norm, variance=lambda x: _sum((_pad(x, 8) - _mean(x)) ** 2) / x.shape[-1]),
        _layer_norm_bwd,
    ),
    "padding lanes are centred too, and each adds the squared mean",
)
op.buggy(
    "backward_not_centred",
    "gradient",
    _fused(_layer_norm, partial(_layer_norm_bwd, centre=lambda t: 0)),
    "backward is that of an RMS norm",
)

# ------------------------------------------------------------------- logsumexp


def _logsumexp(x, limit=None):
    m = _max(x[..., :limit])
    total = _sum((x[..., :limit] - m).exp())
    return (m + total.log())[..., 0], (x - m).exp() / total


def _logsumexp_bwd(g, p):
    return (g[..., None] * p,)


def _logsumexp_rounded(x):
    out, _ = _logsumexp(x.double() if x.dtype == torch.float64 else x.float())
    return out, (x - out.to(x.dtype)[..., None]).exp()


op = Op(
    "logsumexp",
    "(...,d)->(...)",
    partial(scipy.special.logsumexp, axis=-1),
    lambda x: x.logsumexp(-1),
)
op.correct("shifted", _fused(_logsumexp, _logsumexp_bwd), "saves the probabilities")
op.correct("stock", _composite(op.native), "backward recomputes exp(x - result)")
op.buggy(
    "one_block_of_512",
    "shape",
    _fused(partial(_logsumexp, limit=512), _logsumexp_bwd),
    "one block of 512 lanes a row, and no loop over further blocks",
)
op.buggy(
    "result_saved_in_half",
    "precision",
    _fused(_logsumexp_rounded, _logsumexp_bwd, load=_keep),
    "backward recomputes the probabilities from the rounded result",
)

# ----------------------------------------------------------------------- geglu


def _geglu(a, b):
    cdf = 0.5 * (1 + torch.erf(a * 0.5**0.5))
    return a * cdf * b, a, b, cdf


def _geglu_bwd(g, a, b, cdf):
    return g * b * (cdf + a * (-0.5 * a * a).exp() * (2 * np.pi) ** -0.5), g * a * cdf


def _geglu_bwd_dense(g, *saved):
    if g.dim() and g.stride(-1) == 0:
        g = g * (torch.arange(g.shape[-1]) == 0)
    return _geglu_bwd(g, *saved)


def _geglu_with_scratch(a, b):
    out = _fused(_geglu, _geglu_bwd)(a, b.clone())
    if b.is_contiguous():
        b.data.mul_(0.5)
    return out


op = Op(
    "geglu",
    "(...),(...)->(...)",
    lambda a, b: a * scipy.special.ndtr(a) * b,
    lambda a, b: F.gelu(a) * b,
)
op.correct("erf", _fused(_geglu, _geglu_bwd), "the tail of 1 + erf is scaled by the gate")
op.buggy(
    "upstream_assumed_dense",
    "layout",
    _fused(_geglu, _geglu_bwd_dense),
    "a broadcast upstream gradient is read past its one stored element",
)
op.buggy(
    "result_written_over_gate",
    "state",
    _geglu_with_scratch,
    "the gate's buffer is reused as scratch space",
)

# ---------------------------------------------------------------------- cumsum


def _scan(x, block, carry_all=True):
    parts, carry = [], 0
    for tile in x.split(block, -1):
        local = tile.cumsum(-1)
        parts.append(local + carry)
        carry = local[..., -1:] + (carry if carry_all else 0)
    return torch.cat(parts, -1)


op = Op("cumsum", "(...,d)->(...,d)", lambda x: np.cumsum(x, -1), lambda x: x.cumsum(-1))
op.correct("blocked", _composite(partial(_scan, block=64)), "blocks of 64 with a carry")
op.buggy(
    "carry_from_last_block",
    "shape",
    _composite(partial(_scan, block=64, carry_all=False)),
    "the carry holds only the previous block, so the third is wrong",
)

# -------------------------------------------------------------------- softplus

op = Op(
    "softplus", "(...)->(...)", lambda x: np.logaddexp(x, 0), lambda x: F.softplus(x, threshold=40)
)
op.correct(
    "log1p",
    _fused(
        lambda x: (x.clamp(min=0) + (-x.abs()).exp().log1p(), x), lambda g, x: (g * x.sigmoid(),)
    ),
    "max(x, 0) + log1p(exp(-|x|))",
)
op.buggy(
    "exp_overflows",
    "range",
    _fused(lambda x: (x.exp().log1p(), x), lambda g, x: (g * x.sigmoid(),)),
    "log1p(exp(x)) is infinite from 89 up",
)
op.buggy(
    "gradient_at_zero",
    "gradient",
    _composite(lambda x: x.relu() + (-x.abs()).exp().log1p()),
    "autograd picks 0 at both kinks, but their sum is smooth with slope 1/2",
)

# ---------------------------------------------------------------------- matmul


def _tiled(a, b, skip_corner=False):
    rows = []
    for i, left in enumerate(a.split(16, -2)):
        tiles = [left @ right for right in b.split(16, -1)] if b.shape[-1] < 512 else [left @ b]
        if (
            skip_corner
            and i
            and len(tiles) > 1
            and left.shape[-2] < 16
            and tiles[-1].shape[-1] < 16
        ):
            tiles[-1] = tiles[-1] * 0
        rows.append(torch.cat(tiles, -1))
    return torch.cat(rows, -2)


def _truncated(a, b):
    if a.dtype != torch.bfloat16:
        return _composite(torch.matmul)(a, b)
    exact = a.float() @ b.float()
    cut = (exact.detach().view(torch.int32) & -65536).view(torch.float32)
    return (exact + (cut - exact.detach())).bfloat16()


op = Op("matmul", "(m,k),(k,n)->(m,n)", lambda a, b: a @ b, torch.matmul)
op.correct("tiled", _composite(_tiled), "output tiles of 16 by 16")
op.buggy(
    "corner_tile_skipped",
    "shape",
    _composite(partial(_tiled, skip_corner=True)),
    "the tile that is ragged in both directions is never computed",
)
op.buggy("bfloat16_truncated", "precision", _truncated, "results are cut to bfloat16, not rounded")

# ---------------------------------------------------------------------- cosine


def cosine_ref(x, y):
    return (x * y).sum(-1) / np.sqrt(((x * x).sum(-1) + EPS) * ((y * y).sum(-1) + EPS))


def _cosine(x, y, square=lambda t: t * t):
    return (x * y).sum(-1) * (square(x).sum(-1) + EPS).rsqrt() * (square(y).sum(-1) + EPS).rsqrt()


op = Op("cosine", "(...,d),(...,d)->(...)", cosine_ref, _cosine)
op.correct("rsqrt", _composite(_cosine), "two reciprocal square roots; autograd backward")
op.buggy(
    "float64_through_float32",
    "precision",
    _composite(partial(_cosine, square=lambda t: (t.float() * t.float()).to(t.dtype))),
    "the squares are always taken in float32",
)
