"""The references of reductions, sorting, indexing and shapes, against loops and known values."""

import itertools
import math
import statistics
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from tensorfuzz.engine.filling import Filler
from tensorfuzz.engine.plans import Choices, draw_plans, plans
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz_strategies.numerics import cast, widen

NAN, INF = math.nan, math.inf
RNG = np.random.default_rng(0)
CUBE = RNG.normal(size=(3, 4, 5))
HOLES = np.where(RNG.random(CUBE.shape) < 0.2, NAN, CUBE)


def reference(name, **args):
    arrays = {
        key: np.array(v) if key != "xs" and isinstance(v, list) else v for key, v in args.items()
    }
    with np.errstate(all="ignore"):
        return catalogue()[name].reference(**arrays)


def fills(name, dtype="float64", draws=12):
    """The arguments of some generated cases that have a defined result."""
    spec = catalogue()[name]
    for plan in draw_plans(plans(spec, Choices([dtype])), 1, draws):
        case = Filler(plan, 0, strided=False, tame=True).case(name, 0)
        if case.elements < 600 and (spec.defined is None or np.all(spec.defined(case.view))):
            yield case.arrays(widen)


def close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-12, atol=1e-14)
    assert np.shape(got) == np.shape(expected)


def numbers(values):
    return [value for value in values if value == value]


def logsumexp(values):
    return float(mpmath.log(mpmath.fsum(mpmath.exp(value) for value in values)))


def quantile(values, q=0.296875):
    ordered, rank = sorted(values), Fraction(q) * (len(values) - 1)
    low, high = ordered[math.floor(rank)], ordered[math.ceil(rank)]
    return low + (high - low) * float(rank % 1)


REDUCTIONS = [
    ("sum", math.fsum, {"dtype": None}),
    ("prod", math.prod, {"dtype": None}),
    ("mean", statistics.fmean, {}),
    ("max", max, {}),
    ("min", min, {}),
    ("var", statistics.variance, {"correction": 1}),
    ("std", statistics.pstdev, {"correction": 0}),
    ("median", statistics.median, {}),
    ("quantile", quantile, {"q": 0.296875, "method": "linear"}),
    ("quantile", statistics.median_low, {"q": 0.5, "method": "lower"}),
    ("quantile", statistics.median_high, {"q": 0.5, "method": "higher"}),
    ("logsumexp", logsumexp, {}),
    ("ptp", lambda values: max(values) - min(values), {}),
]


@pytest.mark.parametrize(("name", "plain", "more"), REDUCTIONS)
def test_a_reduction_agrees_with_plain_python(name, plain, more):
    rows = [CUBE[:, j].ravel().tolist() for j in range(4)]
    close(reference(name, x=CUBE, axis=(2, -3), keepdims=False, **more), [plain(r) for r in rows])
    whole = reference(name, x=CUBE, axis=None, keepdims=True, **more)
    close(whole, [[[plain(CUBE.ravel().tolist())]]])


@pytest.mark.parametrize(("name", "plain", "more"), REDUCTIONS[:-2])
def test_nan_spreads_unless_the_op_skips_it(name, plain, more):
    on = {"x": HOLES, "axis": (0, 2), "keepdims": False, **more}
    rows = [HOLES[:, j].ravel().tolist() for j in range(4)]
    close(reference(f"nan{name}", **on), [plain(numbers(row)) for row in rows])
    assert np.isnan(reference(name, **on)).tolist() == [len(numbers(row)) < 15 for row in rows]


@pytest.mark.parametrize(
    ("name", "args", "right"),
    [
        ("max", {"x": [2, NAN, 7]}, NAN),
        ("prod", {"x": [3.0, 0, 5], "dtype": None}, 0.0),
        ("prod", {"x": np.zeros(0), "dtype": None}, 1.0),
        ("logsumexp", {"x": [1000.0, 1000]}, 1000 + math.log(2)),
        ("logsumexp", {"x": [-INF, -INF]}, -INF),
        ("logsumexp", {"x": np.zeros(0)}, -INF),
        ("var", {"x": [1e9 + 1, 1e9 + 2, 1e9 + 3], "correction": 1}, 1.0),
        ("median", {"x": [-INF, INF, INF]}, INF),
        ("nanmedian", {"x": [NAN, NAN]}, NAN),
        ("argmax", {"x": [1.0, 5, 5]}, 1),
        ("sum", {"x": [2**62, 2**62], "dtype": "float64"}, 2.0**63),
    ],
)
def test_reductions_at_the_edges(name, args, right):
    close(reference(name, axis=None, keepdims=False, **args), right)


def test_the_slope_of_a_product_with_a_zero():
    def product(x):
        return reference("prod", x=x, axis=None, keepdims=False, dtype=None)

    point = np.array([3.0, 0, 5])
    assert [product(point + step) - product(point) for step in np.eye(3)] == [0, 15, 0]


@pytest.mark.parametrize(
    ("name", "plain", "more"),
    [
        ("cumulative_sum", math.fsum, {"dtype": None, "include_initial": False}),
        ("cumulative_prod", math.prod, {"dtype": None, "include_initial": False}),
        ("cummax", max, {}),
        ("cummin", min, {}),
        ("logcumsumexp", logsumexp, {}),
    ],
)
def test_a_scan_reduces_each_prefix(name, plain, more):
    right = [[plain(row[: end + 1]) for end in range(5)] for row in CUBE[0].tolist()]
    close(reference(name, x=CUBE[0].T, axis=-2, **more).T, right)


def test_differences_and_trapezoids():
    squares = [0.0, 1, 4, 9]
    close(reference("diff", x=squares, axis=0, n=2, prepend=[1.0], append=None), [2, 2, 2])
    close(reference("cumulative_trapezoid", x=squares, axis=0, dx=2.0), [1, 6, 19])
    close(reference("trapezoid", x=squares, axis=0, dx=2.0), 19)


def test_sorting_puts_nan_above_all_and_keeps_ties_in_order():
    order = {"axis": 0, "stable": True}
    close(reference("sort", x=[5, NAN, 2, 4, 1], descending=False, **order), [1, 2, 4, 5, NAN])
    close(reference("argsort", x=[1, 3, NAN, 3, 1], descending=True, **order), [2, 1, 3, 0, 4])


def observed(name, outputs, **args):
    return [a.tolist() for a in catalogue()[name].observe(tuple(map(np.array, outputs)), **args)]


def test_any_order_of_ties_is_right_but_no_wrong_index():
    args = {"x": np.array([7, 1, 7, 3]), "k": 2, "axis": 0, "largest": True}
    right = observed("topk", reference("topk", **args), **args)
    assert observed("topk", ([7, 7], [2, 0]), **args) == right
    assert observed("topk", ([7, 7], [0, 0]), **args) != right
    assert observed("topk", ([7, 7], [0, 3]), **args) != right


@pytest.mark.parametrize("stable", [False, True])
def test_only_a_stable_argsort_must_keep_ties(stable):
    args = {"x": np.array([2, 1, 2]), "axis": 0, "descending": False, "stable": stable}
    right = observed("argsort", [reference("argsort", **args)], **args)
    assert (observed("argsort", [[1, 2, 0]], **args) == right) is not stable


def test_unique_values_may_come_in_any_order():
    x = np.array([5, 2, 5, 5])
    right = observed("unique_all", reference("unique_all", x=x), x=x)
    assert observed("unique_all", ([5, 2], [0, 1], [0, 1, 0, 0], [3, 1]), x=x) == right
    assert observed("unique_all", ([5, 2], [0, 1], [0, 1, 0, 0], [1, 3]), x=x) != right


def test_runs_of_equal_values():
    values, inverse, counts = reference("unique_consecutive", x=[4, 4, 1, 4])
    assert (list(values), list(inverse), list(counts)) == ([4, 1, 4], [0, 0, 1, 2], [2, 1, 1])


PLAIN = {"sum": math.fsum, "prod": math.prod, "mean": statistics.fmean, "amax": max, "amin": min}


@pytest.mark.parametrize("name", ["put_along_axis", "scatter_add", "scatter_reduce"])
def test_a_scatter_agrees_with_a_loop(name):
    for args in fills(name, draws=30):
        x, hits = args["x"], {}
        for place in np.ndindex(args["indices"].shape):
            target = list(place)
            target[args["axis"]] = args["indices"][place]
            hits.setdefault(tuple(target), []).append(args["values"][place])
        right, keep = x.copy(), args.get("include_self", name == "scatter_add")
        for target, values in hits.items():
            right[target] = PLAIN[args.get("reduce", "sum")]([x[target]] * keep + values)
        close(reference(name, **args), right)


@pytest.mark.parametrize("name", ["index_put", "scatter_nd_add"])
def test_rows_of_coordinates_agree_with_a_loop(name):
    for args in fills(name):
        right = args["x"].copy()
        for row, value in zip(args["indices"].tolist(), args["values"]):
            right[tuple(row)] = value + (right[tuple(row)] if name == "scatter_nd_add" else 0)
        close(reference(name, **args), right)


def test_index_add_agrees_with_a_loop():
    for args in fills("index_add"):
        right = args["x"].copy()
        slices, values = (np.moveaxis(a, args["axis"], 0) for a in (right, args["values"]))
        for index, value in zip(args["indices"], values):
            slices[index] += args["alpha"] * value
        close(reference("index_add", **args), right)


@pytest.mark.parametrize("reduce", ["sum", "mean", "max", "min"])
def test_segments_agree_with_masks(reduce):
    for args in fills(f"segment_{reduce}"):
        groups = (args["x"][args["indices"] == i] for i in range(args["num_segments"]))
        close(reference(f"segment_{reduce}", **args), [getattr(g, reduce)(0) for g in groups])


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("put_along_axis", {"x": [1, 2], "indices": [0, 0], "values": [3, 4], "axis": 0}),
        ("scatter_add", {"x": [[1]], "indices": [[0], [0]], "values": [[3], [4]], "axis": 1}),
        (
            "advanced_setitem",
            {"x": [1, 2], "key": ("indices",), "indices": [0, 0], "values": [3, 4]},
        ),
        ("index_put", {"x": [1, 2], "indices": [[0], [1]], "values": [3]}),
        ("masked_scatter", {"x": [1, 2], "mask": [True, True], "values": [3]}),
        ("split", {"x": [1, 2, 3], "sizes": (1, 1), "axis": 0}),
    ],
)
def test_the_shrinker_cannot_reach_a_call_without_one_meaning(name, args):
    with pytest.raises(ValueError, match=r"left open|exceed|shape|add up"):
        reference(name, **args)


@pytest.mark.parametrize(
    ("name", "args", "right"),
    [
        (
            "advanced_getitem",
            {
                "x": [[1, 2], [3, 4]],
                "key": ("mask", "indices"),
                "mask": [False, True],
                "indices": [-1, 0],
            },
            [4, 3],
        ),
        (
            "advanced_setitem",
            {"x": [1, 2, 3], "key": (None, "indices"), "indices": [2, 0], "values": [7, 8]},
            [8, 2, 7],
        ),
        (
            "scatter_add",
            {"x": [[1], [2]], "indices": [[0]], "values": [[3, 9]], "axis": 1},
            [[4], [2]],
        ),
        ("prod", {"x": [1e200, 1e200, 0], "axis": 0, "keepdims": False, "dtype": None}, 0),
        ("prod", {"x": [INF, 1, 0], "axis": 0, "keepdims": False, "dtype": None}, NAN),
        ("pad", {"x": [1, 2, 3], "pad_width": ((1, -2),), "mode": "constant", "value": 9}, [9, 1]),
        ("getitem", {"x": [[1, 2, 3]], "key": (None, "...", (None, None, -2))}, [[[3, 1]]]),
        ("setitem", {"x": [[1, 2, 3]], "key": (0, (1, None, None)), "values": 9}, [[1, 9, 9]]),
        ("gather_nd", {"x": [[1, 2], [3, 4]], "indices": [[1, 0], [0, 1]]}, [3, 2]),
        (
            "masked_scatter",
            {"x": [[1, 2]] * 2, "mask": [False, True], "values": [7, 8, 9]},
            [[1, 7], [1, 8]],
        ),
        ("one_hot", {"indices": [2, 0], "num_classes": 3}, [[0, 0, 1], [1, 0, 0]]),
        ("tile", {"x": [1, 2], "repetitions": (2, 1, 2)}, [[[1, 2, 1, 2]]] * 2),
        ("flatten", {"x": [[[1], [2]], [[3], [4]]], "start": 0, "end": -2}, [[1], [2], [3], [4]]),
        ("unflatten", {"x": [1, 2, 3, 4], "axis": -1, "sizes": (-1, 2)}, [[1, 2], [3, 4]]),
        (
            "sliding_window_view",
            {"x": [1, 2, 3, 4, 5], "axis": 0, "size": 2, "step": 2},
            [[1, 2], [3, 4]],
        ),
        ("diag_embed", {"x": [[5]], "k": -1}, [[[0, 0], [5, 0]]]),
        (
            "meshgrid",
            {"xs": [np.array(7), np.array([1, 2])], "indexing": "xy"},
            [[[7], [7]], [[1], [2]]],
        ),
        (
            "pad",
            {"x": [1, 2, 3], "pad_width": ((2, 1),), "mode": "reflect", "value": None},
            [3, 2, 1, 2, 3, 2],
        ),
        ("arange", {"start": 7, "stop": 0, "step": -3, "dtype": None}, [7, 4, 1]),
        ("hanning", {"length": 4, "periodic": True, "dtype": None}, [0, 0.5, 1, 0.5]),
        ("hamming", {"length": 1, "periodic": True, "dtype": None}, [1]),
        ("vander", {"x": [2.0, 0.0], "n": 3, "increasing": False}, [[4, 2, 1], [0, 0, 1]]),
        ("init_dirac", {"x": np.ones((2, 1, 3)), "groups": 2}, [[[0, 1, 0]]] * 2),
    ],
)
def test_known_results(name, args, right):
    close(reference(name, **args), right)


def test_no_undefined_cast_is_drawn():
    spec, targets = catalogue()["astype"], set()
    for plan, number in itertools.product(
        draw_plans(plans(spec, Choices(["float64", "float16", "int64"])), 1, 120), range(3)
    ):
        case = Filler(plan, 0, strided=False).case("astype", number)
        if "int" in (target := case.args["dtype"]):
            values = widen(case.tensors["x"].values).ravel()[:50]
            assert cast(values, target).tolist() == [math.trunc(v) for v in values.tolist()]
            targets.add(target)
    assert len(targets) > 3
