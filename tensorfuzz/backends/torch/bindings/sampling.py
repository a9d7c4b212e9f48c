from tensorfuzz.backends.sampling_bindings import sampled

_DTYPE = "dtype=dtype_of(dtype)"
_EMPTY = f"torch.empty(shape, {_DTYPE})"

BINDINGS = {
    "uniform": sampled(
        f"torch.rand(shape, {_DTYPE}) if (low, high) == (0, 1) else {_EMPTY}.uniform_(low, high)"
    ),
    "normal": sampled(
        f"torch.randn(shape, {_DTYPE}) if (mean, std) == (0, 1)"
        f" else torch.normal(mean, std, shape, {_DTYPE})"
    ),
    "truncated_normal": sampled(
        f"nn.init.trunc_normal_({_EMPTY}, mean, std, mean + low * std, mean + high * std)"
    ),
    "log_normal": sampled(f"{_EMPTY}.log_normal_(mean, std)"),
    "exponential": sampled(f"{_EMPTY}.exponential_(rate)"),
    "geometric": sampled(f"{_EMPTY}.geometric_(p)"),
    "randint": sampled(f"torch.randint(low, high, shape, {_DTYPE})"),
    "randperm": sampled(f"torch.randperm(n, {_DTYPE})"),
    "bernoulli": sampled("torch.bernoulli(x)"),
    "poisson": sampled("torch.poisson(x)"),
    "standard_gamma": sampled("torch.distributions.Gamma(x, 1.0, validate_args=False).sample()"),
    "multinomial": sampled("torch.multinomial(x, count, replacement)"),
    "categorical": sampled("torch.distributions.Categorical(logits=x).sample((count,)).T"),
    "dropout2d": sampled("F.dropout2d(x, p)"),
}
