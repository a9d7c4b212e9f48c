from tensorfuzz.backends.sampling_bindings import sampled

_DTYPE = "dtype=dtype_of(dtype)"
_EMPTY = f"flow.empty(shape, {_DTYPE})"

# F.dropout2d is left out, since it raises for every rate.
BINDINGS = {
    "uniform": sampled(
        f"flow.rand(shape, {_DTYPE}) if (low, high) == (0, 1) else {_EMPTY}.uniform_(low, high)"
    ),
    "normal": sampled(
        f"flow.randn(shape, {_DTYPE}) if (mean, std) == (0, 1)"
        f" else flow.normal(mean, std, shape, {_DTYPE})"
    ),
    "truncated_normal": sampled(
        f"nn.init.trunc_normal_({_EMPTY}, mean, std, mean + low * std, mean + high * std)"
    ),
    "exponential": sampled(f"{_EMPTY}.exponential_(rate)"),
    "randint": sampled(f"flow.randint(low, high, shape, {_DTYPE})"),
    "randperm": sampled(f"flow.randperm(n, {_DTYPE})"),
    "bernoulli": sampled("flow.bernoulli(x, dtype=x.dtype)"),
    "multinomial": sampled("flow.multinomial(x, count, replacement)"),
    "categorical": sampled("flow.distributions.Categorical(x.softmax(-1)).sample((count,)).T"),
}
