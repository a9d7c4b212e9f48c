"""What is inferred from an example, by asking its reference."""

import re

import pytest

import tensorfuzz
from tensorfuzz import Input
from tensorfuzz.strategies import Dim, Domain
from tensorfuzz.testing.comparing import prepare

torch = pytest.importorskip("torch")
F, randn = torch.nn.functional, torch.randn


def inferred(reference, like, **options):
    return " ".join(one.inferred for one, _ in prepare(reference, reference, like, None, options))


def grouped_attention(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, enable_gqa=True)


SHAPES = {
    "(a,b),(b)->(a,b)": (lambda x, w: x * w, [(8, 8), (8,)]),
    "(a,b),(b,c)->(a,c)": (torch.matmul, [(16, 16), (16, 16)]),
    "(a,2*b)->(a,b)": (lambda x: F.glu(x), [(4, 64)]),
    "(a,3*b),(b)->(a,b)": (lambda x, w: x.unflatten(1, (3, -1)).sum(1) * w, [(4, 48), (16,)]),
    "(a+1),(a)->(a)": (lambda x, w: x.diff() * w, [(10,), (9,)]),
    "(a,64)->(a,64)": (lambda x: F.layer_norm(x, (64,)), [(4, 64)]),
    "(a,b),(1,b)->(a,b)": (lambda x, w: x * w, [(4, 9), (1, 9)]),
    "(a,b),(a+c,b)->(a,b)": (lambda x, table: x * table[: len(x)], [(6, 4), (128, 4)]),
    "(a,b*c,d,e),(a,b,d,e),(a,b,d,e)->(a,b*c,d,e)": (
        grouped_attention,
        [(3, 8, 10, 16), (3, 2, 10, 16), (3, 2, 10, 16)],
    ),
}


@pytest.mark.parametrize("signature", SHAPES)
def test_dims(signature):
    reference, shapes = SHAPES[signature]
    assert f'signature="{signature}"' in inferred(reference, tuple(map(randn, shapes)))


def masked(x, mask):
    return x.masked_fill(~mask, -torch.inf).softmax(-1)


def packed(x, cu_seqlens):
    return torch.stack([part.sum(0) for part in x.split(cu_seqlens.diff().tolist())])


INPUTS = {
    'below="b", ignore=-100': lambda: (F.cross_entropy, randn(3, 50), torch.tensor([7, -100, 49])),
    'below="b"': lambda: (F.embedding, torch.tensor([1, 1, 2]), randn(20, 4)),
    'offsets="a"': lambda: (packed, randn(12, 4), torch.tensor([0, 5, 12])),
    'mask="causal"': lambda: (masked, randn(6, 6), torch.ones(6, 6).bool().tril()),
    'mask="padding"': lambda: (masked, randn(2, 6), torch.arange(6) < torch.tensor([[3], [6]])),
    'mask="causal", fill=(0, -10000.0)': lambda: (
        torch.add,
        randn(6, 6),
        torch.full((6, 6), -1e4).triu(1),
    ),
    'domain="positive"': lambda: (lambda x, v: x * v.rsqrt(), randn(5), torch.rand(5) + 1),
    'domain="probability"': lambda: (F.binary_cross_entropy, torch.rand(5), torch.rand(5)),
    'dtype="float16"': lambda: (torch.mul, randn(5), randn(5).half()),
    "gradient=False": lambda: (torch.mul, randn(5, requires_grad=True), randn(5)),
}


@pytest.mark.parametrize("words", INPUTS)
def test_inputs_stay_valid_and_the_line_can_be_pasted(compare, notes, words):
    reference, *example = INPUTS[words]()
    line = inferred(reference, tuple(example))
    assert words in line
    names = {"Input": Input, "Dim": Dim, "Domain": Domain}
    options = eval(f"dict({line.removeprefix('Inferred: ')})", names)
    compare(reference, reference, options.pop("signature"), target="torch", **options)
    assert "Inferred" not in notes()


def test_an_additive_mask_does_not_make_a_failure_an_edge_case(failure):
    def reference(x, mask):
        return (x + mask).softmax(-1)

    example = randn(6, 6), torch.full((6, 6), -torch.inf).triu(1)
    assert failure(lambda x, mask: x.softmax(-1), reference, example).finding.severity == "wrong"


def test_arguments_pass_through_by_keyword_and_nested(compare, failure):
    def reference(x, extras, *, dtype, shift, power=1):
        return (x * extras["scales"][0] * extras["scales"][1] + shift).to(dtype) ** power

    def kernel(x, extras, *, dtype, shift, power=1):
        return reference(x, extras, dtype=dtype, shift=shift)

    example = randn(4, 6), {"scales": [randn(6), 0.5], "label": "<unused>"}
    keywords = {"dtype": torch.float64, "shift": randn(6)}
    compare(kernel, reference, example, attributes=keywords)
    found = failure(kernel, reference, example, attributes=keywords | {"power": [1, 2]})
    assert list(found.finding.case.tensors) == ["x", "extras_scales_0", "shift"]


def test_each_example_has_its_own_shape_tried_among_far_smaller_ones(compare):
    shapes = []

    def kernel(x):
        shapes.append(tuple(x.shape))
        return x * 2

    compare(kernel, lambda x: x + x, [(randn(37, 1111),), (randn(5, 777),), (randn(2, 3, 91),)])
    assert {(37, 1111), (5, 777), (2, 3, 91)} <= set(shapes)
    assert sum(torch.Size(shape).numel() < 4000 for shape in shapes) > len(shapes) / 2
    assert any(max(shape) > 65536 for shape in shapes)
    assert any(shape[-1] in (768, 1024, 2048, 4096) and shape[-2] > 16 for shape in shapes)


MISTAKES = {
    "no tensor among": (tensorfuzz.UsageError, torch.neg, (1.0,)),
    "use tensorfuzz.check": (tensorfuzz.UsageError, torch.neg, (randn(3).numpy(),)),
    "does not take the 2 inputs": (tensorfuzz.UsageError, lambda x: x, (randn(3), randn(3))),
    "not empty": (tensorfuzz.UsageError, torch.neg, (randn(0),)),
    'mutates=["x"]': (tensorfuzz.UsageError, lambda x: [x.zero_(), None][1], (randn(3),)),
    "on the example": (tensorfuzz.BadReference, torch.matmul, (randn(2, 3), randn(2, 3))),
    "random numbers": (tensorfuzz.BadReference, F.dropout, (randn(3),)),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_an_error_and_no_finding(compare, tmp_path, words):
    error, reference, like = MISTAKES[words]
    with pytest.raises(error, match=re.escape(words)):
        compare(reference, reference, like)
    assert not list(tmp_path.rglob("*.json"))


def test_check_points_to_compare_for_a_reference_that_wants_tensors():
    with pytest.raises(tensorfuzz.BadReference, match=r"use tensorfuzz\.compare"):
        tensorfuzz.check(torch.exp, torch.exp, "(n)->(n)", target="torch", corpus=False)
