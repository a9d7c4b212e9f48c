"""Notes and spellings of transforms and network layers that several frameworks share."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Accepts, Binding, Convention, Lacks, bind
from tensorfuzz.model.limit import Limit, times_the_bound

FOURIER_1D = ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
FOURIER_ND = ("fftn", "ifftn", "rfftn", "irfftn")


def layer(function: str | None, module: str, options: str, tensors: str = "x") -> Binding:
    """A function of `F` and a module of `nn` that take the same options; or a module alone."""
    as_module = f"nn.{module}({options})({tensors})"
    if function is None:
        return bind(as_module)
    return bind(f"F.{function}({tensors}, {options})", module=as_module)


def loss(function: str | None, module: str, *options: str, tensors: str = "x, target") -> Binding:
    """An option without "=" has the same name in the framework and in the spec."""
    keywords = (name if "=" in name else f"{name}={name}" for name in (*options, "reduction"))
    return layer(function, module, ", ".join(keywords), tensors)


def with_dtype(binding: Binding) -> Binding:
    """A softmax with an optional `dtype`. A module has none, so the function stands in for it."""
    given = "dtype=dtype_of(dtype)"
    calls = {form: f"{call[:-1]}, {given})" for form, call in binding.forms.items()}
    calls["module"] = calls["function"]
    forms = {
        form: f"{call} if dtype is None else {calls[form]}" for form, call in binding.forms.items()
    }
    return replace(binding, forms=forms).taking("dtype")


def lacks(name: str, usual: Any = None, *, source: str) -> Lacks:
    """The API has no such argument, so only its usual value, for every dim, can be asked for."""

    def differs(a: Any) -> bool:
        value = getattr(a, name)
        if usual is None:
            return value is not None
        return any(one != usual for one in (value if isinstance(value, tuple) else (value,)))

    reason = f"no `{name}`" if usual is None else f"no `{name}` but {usual!r}"
    return Lacks(reason, differs, source=source)


def float32_attributes(*names: str) -> Limit:
    """Kernels that declare these attributes as C floats round them even for float64 tensors."""

    def rounds(a: Any) -> bool:
        values = [getattr(a, name) for name in names]
        return a.x.dtype == np.float64 and any(float(np.float32(v)) != v for v in values)

    # float32 has 29 bits fewer.
    return Limit("an attribute that is stored as float32", rounds, times_the_bound(2.0**29))


def _cosine_with_one_floor(cosine: Any, x: Any, y: Any, axis: int, eps: float) -> Any:
    lengths = np.hypot.reduce(np.abs(x), axis) * np.hypot.reduce(np.abs(y), axis)
    exact = cosine(x, y, axis, 0.0)
    return np.where(lengths < eps, np.sum(x * y, axis) / eps, exact)


ONE_FLOOR = Convention("`eps` bounds the product of the norms, not each", _cosine_with_one_floor)
NO_WINDOWS = Accepts("the result is empty where no window fits", "a kernel larger than the input")
NO_BROADCASTING = Lacks("no broadcasting", lambda a: a.x.shape != a.y.shape)
NO_BATCH_BROADCASTING = Lacks("no broadcast batches", lambda a: a.x.shape[:-2] != a.y.shape[:-2])
NO_BATCHES = Lacks("one matrix only", lambda a: a.x.ndim > 2)


def with_eps(eps: float, reason: str, source: str) -> Convention:
    """The framework guards a division with a fixed `eps`, for which the reference has a place."""
    return Convention(reason, lambda original, **args: original(**args, eps=eps), source=source)
