from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.sampling_bindings import sampled
from tensorfuzz_strategies.numerics import HALF

_EMPTY = "paddle.empty(shape, dtype_of(dtype))"

BINDINGS = {
    "uniform": sampled("paddle.uniform(shape, dtype_of(dtype), low, high)"),
    "normal": sampled(
        "paddle.randn(shape, dtype_of(dtype)) if (mean, std) == (0, 1)"
        f" else {_EMPTY}.normal_(mean, std)"
    ),
    "truncated_normal": sampled(
        "paddle.create_parameter(shape, dtype, default_initializer="
        "nn.initializer.TruncatedNormal(mean, std, mean + low * std, mean + high * std))"
    ),
    "log_normal": sampled(f"{_EMPTY}.log_normal_(mean, std)"),
    "exponential": sampled(f"{_EMPTY}.exponential_(rate)"),
    "geometric": sampled(
        f"{_EMPTY}.geometric_(p)",
        Lacks("no half precision", lambda a: a.dtype in HALF, source="paddle.geometric_, x"),
    ),
    "randint": sampled("paddle.randint(low, high, shape, dtype_of(dtype))"),
    "randperm": sampled("paddle.randperm(n, dtype_of(dtype))"),
    "bernoulli": sampled("paddle.bernoulli(x)"),
    "poisson": sampled("paddle.poisson(x)"),
    "standard_gamma": sampled("paddle.standard_gamma(x)"),
    "multinomial": sampled("paddle.multinomial(x, count, replacement)"),
    "categorical": sampled("paddle.distribution.Categorical(x).sample([count]).T"),
    "dropout2d": sampled("F.dropout2d(x, p)"),
}
