"""The references of binning, warping, audio, quantisation and returned indices."""

import itertools

import numpy as np
import pytest
from scipy import ndimage, signal, special

from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.source import op_source
from tensorfuzz.engine.generator import CaseGenerator
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue


def run(name, *args, **options):
    with np.errstate(all="ignore"):
        return catalogue()[name].reference(*args, **options)


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


@pytest.mark.parametrize(
    ("padding_mode", "align_corners", "mode"),
    [
        ("zeros", False, "grid-constant"),
        ("border", True, "nearest"),
        ("reflection", True, "mirror"),
        ("reflection", False, "reflect"),
    ],
)
def test_grid_sample_matches_scipy(padding_mode, align_corners, mode):
    x, grid, sides = normal(1, 1, 4, 5), normal(1, 6, 7, 2), np.array([5, 4])
    places = (grid[0] + 1) / 2 * (sides - align_corners) - 0.5 * (not align_corners)
    right = ndimage.map_coordinates(x[0, 0], [places[..., 1], places[..., 0]], order=1, mode=mode)
    got = run("grid_sample", x, grid, "bilinear", padding_mode, align_corners)
    np.testing.assert_allclose(got[0, 0], right, atol=1e-12)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic", "nearest"])
@pytest.mark.parametrize("align_corners", [False, True])
def test_sampling_on_the_grid_of_the_identity_changes_nothing(mode, align_corners):
    x = normal(1, 2, 3, 5)
    grid = run("affine_grid", np.eye(2, 3)[None], x.shape, align_corners)
    np.testing.assert_allclose(run("grid_sample", x, grid, mode, "zeros", align_corners), x)


def test_filters_weigh_the_pixels_that_they_cover():
    row = np.array([3.0, 6, 12, 24]).reshape(1, 1, 1, 4)
    np.testing.assert_allclose(run("resize_area", row, (1, 3)).ravel(), [3.75, 9, 21])
    halved = run("resize_antialiased", row, (1, 2), "bilinear")
    np.testing.assert_allclose(halved.ravel(), [39 / 7, 114 / 7])


@pytest.mark.parametrize("labels", [(1, 2), (1, 1), (2,), (), (1, 1, 1)])
def test_ctc_loss_sums_over_every_path(labels):
    x = normal(4, 1, 3)
    shares = special.softmax(x[:, 0], -1)
    total = sum(
        shares[range(4), path].prod()
        for path in itertools.product(range(3), repeat=4)
        if tuple(label for label, _ in itertools.groupby(path) if label) == labels
    )
    lengths = {"lengths": np.array([4]), "label_lengths": np.array([len(labels)])}
    loss = run("ctc_loss", "sum", False, x=x, labels=np.array([[*labels, 1]]), blank=0, **lengths)
    assert np.exp(-loss) == pytest.approx(total)


@pytest.mark.parametrize("normalized", [False, True])
def test_istft_undoes_stft(normalized):
    x, window = normal(2, 21), 1 + np.abs(normal(8))
    spectra = run("stft", x, window, 8, 3, "reflect", normalized, True)
    np.testing.assert_allclose(run("istft", spectra, window, 8, 3, True, normalized, 21), x)


@pytest.mark.parametrize("periodic", [False, True])
def test_kaiser_matches_scipy(periodic):
    right = signal.windows.kaiser(9, 8.6, sym=not periodic)
    np.testing.assert_allclose(run("kaiser", 9, periodic, None, 8.6), right)


def test_histograms_match_numpy_and_leave_out_what_is_outside():
    x, edges = np.append(normal(50) * 2, [-2, 0, 2]), np.array([-2.0, 0, 0.5, 2])
    spoiled = np.append(x, [np.nan, np.inf])
    assert run("histc", spoiled, 4, -2, 2).tolist() == np.histogram(x, 4, (-2, 2))[0].tolist()
    right = np.histogram(x, edges, weights=np.abs(x), density=True)[0]
    np.testing.assert_allclose(run("histogram", x, edges, np.abs(x), True), right)


@pytest.mark.parametrize(
    ("name", "options", "right"),
    [
        ("sum", {}, [5, 0, 3]),
        ("prod", {}, [6, 1, 3]),
        ("mean", {}, [2.5, 0, 3]),
        ("max", {"dtype": "float32"}, [3, -np.inf, 3]),
        ("min", {"dtype": "int8"}, [2, 127, 3]),
    ],
)
def test_unsorted_segments_drop_negative_indices_and_may_be_empty(name, options, right):
    x, indices = np.array([3.0, 2, 9, 3]), np.array([2, 0, -1, 0])
    assert run(f"unsorted_segment_{name}", x, indices, 3, **options).tolist() == right


@pytest.mark.parametrize(("mode", "right"), [("sum", -5), ("mean", -2.5), ("max", -1)])
def test_a_bag_leaves_out_the_padding_row(mode, right):
    weight, indices = np.array([[-1.0], [7], [-4]]), np.array([0, 1, 2, 1])
    bags = run("embedding_bag", weight, indices, np.array([0, 3]), mode, None, 1, False)
    assert bags.ravel().tolist() == [right, 0]


def test_quantisation_clips_and_keeps_zero():
    x = np.array([0, 0.3, -1.1, 100, -np.inf])
    parameters = {"scale": np.array(0.25), "zero_point": np.array(10), "axis": None}
    levels = run("quantize", x, "uint8", **parameters)
    assert levels.tolist() == [10, 11, 6, 255, 0]
    restored = run("dequantize", levels, **parameters).tolist()
    assert restored == run("fake_quantize", x, 0, 255, **parameters).tolist()
    assert restored == [0, 0.25, -1, 61.25, -2.5]


ROW = np.array([5.0, 1, 5, 5])
ALONG = {"x": ROW, "axis": 0, "keepdims": False}
PLANE = ROW.reshape(1, 1, 4)
WINDOW = {"kernel_size": (2,), "stride": (2,), "padding": (0,), "dilation": (1,)}


@pytest.mark.parametrize(
    ("name", "args", "right", "wrong"),
    [
        ("max", ALONG | {"ties": "any"}, [0, 2, 3], [1, 4, -1]),
        ("max", ALONG | {"ties": "first"}, [0], [2, 3]),
        ("median", ALONG, [0, 3], [1]),
        (
            "cummax",
            {"x": ROW, "axis": 0},
            [[0, 0, 0, 0], [0, 0, 2, 3]],
            [[0, 2, 2, 2], [0, 1, 2, 3]],
        ),
        ("max_pool1d", {"x": PLANE, **WINDOW, "ceil_mode": False}, [[0, 2], [0, 3]], [[2, 2]]),
        ("adaptive_max_pool1d", {"x": PLANE, "output_size": (2,)}, [[0, 3]], [[0, 0], [1, 2]]),
    ],
)
def test_any_index_of_a_tie_is_right_but_none_from_elsewhere(name, args, right, wrong):
    spec = catalogue()[f"{name}_with_indices"]
    values, own = map(np.asarray, spec.reference(**args))

    def is_accepted(indices):
        seen = (spec.observe((values, np.reshape(i, own.shape)), **args) for i in (own, indices))
        return all(map(np.array_equal, *seen))

    assert all(map(is_accepted, right))
    assert not any(map(is_accepted, wrong))


def test_any_most_frequent_value_is_a_mode():
    x, observe = np.array([3.0, 1, 3, 1, 2]), catalogue()["mode"].observe

    def seen(value, index):
        return [part.item() for part in observe((np.array(value), np.array(index)), x, 0)]

    assert seen(*run("mode", x, 0, False)) == seen(3.0, 0) == [2, True]
    assert seen(2.0, 4) == [1, True]
    assert seen(3.0, 1) == [2, False]


def test_an_optional_argument_may_be_absent_and_a_binding_may_lack_it():
    backend, old = get_backend("torch"), {"x": Tensor(np.ones(2, np.float32)), "axis": 0}
    cases = [Case.of("softmax", old | more) for more in ({}, {"dtype": None}, {"dtype": "float64"})]
    assert "dtype = None" in op_source(cases[0], backend.ops["softmax"], False)

    def lacked(binding):
        noted = CaseGenerator(catalogue()["softmax"], binding, backend, Target("torch")).binding
        return [any(note.when(case.view) for note in noted.each(Lacks)) for case in cases]

    assert lacked(backend.ops["softmax"]) == [False, False, False]
    assert lacked(bind("F.softmax(x, axis)")) == [False, False, True]


def test_a_scaled_python_integer_wraps():
    reference = catalogue()["subtract_scaled"].reference
    with np.errstate(all="ignore"):
        assert reference(x=np.array([1]), y=2**62, alpha=100) == [1]
