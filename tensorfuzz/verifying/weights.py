"""Finding where a candidate holds each of the model's weights. This runs in the worker."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.nn.modules import module as hooks

from tensorfuzz.model.wrapping import wrapped
from tensorfuzz.verifying.setup import Holder, Weight
from tensorfuzz.verifying.source import seed_everything

Pairing = dict[str, Holder]
_MOST_PAIRINGS = 8
_MOST_AXES = 5


def held_by(model: Any) -> dict[str, Any]:
    """Its float parameters, buffers and plain tensor attributes, in that order."""
    plain = {
        f"{path}.{name}".lstrip("."): value
        for path, module in model.named_modules()
        for name, value in vars(module).items()
        if isinstance(value, torch.Tensor)
    }
    found = dict(model.named_parameters()) | dict(model.named_buffers()) | plain
    return {n: x for n, x in found.items() if x.is_floating_point() and not _is_lazy(x)}


def is_statistic(name: str) -> bool:
    return name.rpartition(".")[2].startswith("running_")


def _is_lazy(tensor: Any) -> bool:
    return bool(torch.nn.parameter.is_lazy(tensor))


def fill_lazy_layers(
    model: Any, names: Sequence[str], args: Sequence[Any], inputs: Iterable[Any], seed: int
) -> None:
    """A lazy layer draws its weights in its first call."""
    if any(map(_is_lazy, model.parameters())):
        seed_everything(seed)
        with torch.no_grad():
            wrapped(model, names, args)(*(x.to("cpu", copy=True) for x in inputs))


def in_form(weight: Any, holder: Holder, like: Any) -> Any:
    return weight.permute(tuple(holder.axes)).reshape(like.shape).to(like.device, like.dtype)


def _orders(weight: Any) -> Iterator[tuple[int, ...]]:
    """The orders of its axes, starting with its own."""
    orders = itertools.permutations(range(weight.ndim))
    return orders if weight.ndim <= _MOST_AXES else itertools.islice(orders, 1)


def _by_values(weight: Weight, values: Any, name: str, held: Any) -> Holder | None:
    # The seed alone gives the candidate a random weight. Any other must be written.
    start, is_written = (values, False) if weight.start is None else (weight.start, True)
    holders = (Holder(name, axes, is_written, is_written) for axes in _orders(start))
    return next((one for one in holders if torch.equal(in_form(start, one, held), held)), None)


def _by_shape(weight: Weight, values: Any, name: str, held: Any) -> Holder | None:
    for axes in _orders(values):
        if values.permute(axes).squeeze().shape == held.squeeze().shape:
            return Holder(name, axes, True, True)
    is_flattened = values.ndim != held.ndim and values.shape[:1] == held.shape[:1]
    return Holder(name, range(values.ndim), True, True) if is_flattened else None


def _likeness(one: str, other: str) -> int:
    words, others = (set(re.findall(r"[a-z]+|\d+", name.lower())) for name in (one, other))
    return len(words & others) + 100 * (one == other)


def pairings(model: Any, weights: Mapping[Weight, Any]) -> tuple[list[Pairing], list[str]]:
    """The ways in which the model may hold the weights, likeliest first; and what it holds besides.

    The model was built under the same seed as the weights, so equal values are the surest sign.
    Names and shapes only give guesses, between which the model's outputs must decide.
    """
    free, parameters = held_by(model), dict(model.named_parameters())

    def paired(wanted: list[Weight], match: Any, same_name: bool) -> Pairing:
        found = {}
        for weight in wanted:
            values = weights[weight]
            names = [weight.name] if same_name else free
            names = [n for n in names if n in free and free[n].numel() == values.numel()]
            is_learned = not is_statistic(weight.name)
            names = [name for name in names if not (is_learned and is_statistic(name))]
            if match is _by_shape and not same_name:
                names = [name for name in names if name in parameters]
            names.sort(key=lambda n: ((n in parameters) != is_learned, -_likeness(n, weight.name)))
            holders = (match(weight, values, name, free[name]) for name in names)
            if (holder := next(filter(None, holders), None)) is not None:
                found[weight.name] = holder._replace(axes=list(holder.axes))
                del free[holder.name]
        return found

    steps: list[Pairing] = []
    for match, same_name in itertools.product((_by_values, _by_shape), (True, False)):
        rest = [weight for weight in weights if not any(weight.name in step for step in steps)]
        steps.append(paired(rest, match, same_name))
    sure, renamed, named, shaped = steps
    first = sure | renamed | named | shaped
    # A constructor may fold a factor into a weight, or derive another tensor from it.
    folded = renamed | {name: one._replace(late=False) for name, one in (sure | named).items()}
    squares = [w.name for w, x in weights.items() if x.ndim == 2 and x.shape[0] == x.shape[1]]
    turned = {n: one._replace(axes=[1, 0]) for n, one in (named | shaped).items() if n in squares}
    found = [first, folded, first | turned, *_exchanges(first, [*renamed, *shaped], weights)]
    distinct = [one for number, one in enumerate(found) if one not in found[:number]]
    return distinct[:_MOST_PAIRINGS], [name for name in free if not is_statistic(name)]


def _exchanges(
    pairing: Pairing, guessed: list[str], weights: Mapping[Weight, Any]
) -> Iterator[Pairing]:
    """With weights that nothing tells apart in each other's places."""
    groups = defaultdict(list)
    for weight, values in weights.items():
        if weight.name in guessed and pairing[weight.name].late:
            start = None if weight.start is None else float(weight.start.sum())
            groups[start, values.numel()].append(weight.name)
    orders = [
        itertools.islice(itertools.permutations(names), _MOST_PAIRINGS) for names in groups.values()
    ]
    for order in itertools.islice(itertools.product(*orders), _MOST_PAIRINGS):
        places = zip(itertools.chain(*groups.values()), itertools.chain(*order))
        yield pairing | {a: pairing[a]._replace(name=pairing[b].name) for a, b in places}


def write(held: Mapping[str, Any], placed: Mapping[str, tuple[Holder, Any]]) -> None:
    """`placed` has a holder and a weight's values for some of the names in `held`."""
    for name, (holder, values) in placed.items():
        if name in held and held[name].numel() == values.numel():
            with torch.no_grad():
                held[name].copy_(in_form(values, holder, held[name]))


@contextlib.contextmanager
def written_early(kind: type, placed: Mapping[str, tuple[Holder, Any]]) -> Iterator[None]:
    """Writes each weight at the moment when a model of this class is given its holder."""

    def on_tensor(owner: Any, name: str, tensor: Any) -> None:
        if isinstance(owner, kind) and tensor is not None and not _is_lazy(tensor):
            write({name: tensor}, placed)

    def on_module(owner: Any, path: str, module: Any) -> None:
        if isinstance(owner, kind) and module is not None:
            write({f"{path}.{name}": x for name, x in held_by(module).items()}, placed)

    with (
        hooks.register_module_parameter_registration_hook(on_tensor),
        hooks.register_module_buffer_registration_hook(on_tensor),
        hooks.register_module_module_registration_hook(on_module),
    ):
        yield
