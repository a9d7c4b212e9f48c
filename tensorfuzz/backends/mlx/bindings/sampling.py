from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.sampling_bindings import EMPTY_RANGE, returning, sampled

_SHAPED = "shape, dtype_of(dtype)"


BINDINGS = {
    "uniform": sampled(f"mx.random.uniform(low, high, {_SHAPED})"),
    "normal": sampled(f"mx.random.normal({_SHAPED}, mean, std)"),
    "truncated_normal": sampled(f"mx.random.truncated_normal(low, high, {_SHAPED}) * std + mean"),
    "randint": sampled(
        f"mx.random.randint(low, high, {_SHAPED})",
        Lacks(
            "a range beyond 2**24, of which it reaches only some integers",
            lambda a: max(abs(a.low), abs(a.high), a.high - a.low) > 2**24,
            source="mlx.core.random.randint, note",
        ),
    ),
    "randperm": sampled(
        "mx.random.permutation(n)",
        returning("uint32", "mlx.core.random.permutation, its source, which calls argsort"),
        EMPTY_RANGE.citing("mlx.core.random.permutation, x"),
    ),
    "bernoulli": sampled(
        "mx.random.bernoulli(x)", returning("bool", "mlx.core.random.bernoulli, its source")
    ),
    "categorical": sampled("mx.random.categorical(x, num_samples=count)"),
}
