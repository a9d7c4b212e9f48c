from tensorfuzz.backends.binding import Binding, Convention, Note
from tensorfuzz.backends.sampling_bindings import EMPTY_RANGE, ONE_DISTRIBUTION, sampled


def _random(name: str, arguments: str, *notes: Note, then: str = "") -> Binding:
    """Only the standard form of a distribution takes a dtype. `then` scales and shifts it."""
    return sampled(f"rng.{name}({arguments}){then}", *notes, state="rng")


def _always(dtype: str, name: str, arguments: str) -> Binding:
    source = f"numpy.random.Generator.{name}, signature"
    note = Convention(f"the result is always {dtype}", returns=(dtype,) * 4, source=source)
    return _random(name, arguments, note)


BINDINGS = {
    "uniform": _random("random", "shape, dtype_of(dtype)", then=" * (high - low) + low"),
    "normal": _random("standard_normal", "shape, dtype_of(dtype)", then=" * std + mean"),
    "log_normal": _always("float64", "lognormal", "mean, std, shape"),
    "exponential": _random("standard_exponential", "shape, dtype_of(dtype)", then=" / rate"),
    "geometric": _always("int64", "geometric", "p, shape"),
    "randint": _random("integers", "low, high, shape, dtype_of(dtype)"),
    "randperm": _always("int64", "permutation", "n").noting(
        EMPTY_RANGE.citing("numpy.random.Generator.permutation, x")
    ),
    "poisson": _always("int64", "poisson", "x, x.shape"),
    "standard_gamma": _random("standard_gamma", "x, x.shape, x.dtype"),
    "multinomial": _random(
        "choice",
        "x.shape[1], (1, count), replacement, x[0] / x.sum(dtype=float, keepdims=True)[0]",
        ONE_DISTRIBUTION.citing("numpy.random.Generator.choice, p"),
    ),
}
