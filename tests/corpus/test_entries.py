import errno
import json
import os
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensorfuzz.corpus.entry import dump_entry, load_entry
from tensorfuzz.corpus.store import MAX_ENTRY_BYTES, Corpus, Entry, Unreadable, read_entry
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.errors import UsageError
from tensorfuzz_strategies.numerics import ALL, numpy_dtype
from tests.cli.harness import contents
from tests.corpus.samples import finding

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=100)
LARGE = finding(values=np.arange(1000), saved_id="large")


@SEEDED
@given(st.sampled_from([d for d in ALL if d != "bool"]), st.binary(min_size=64, max_size=64))
def test_any_bits_come_back_exactly(dtype, data):
    case = Case.of("square", {"x": Tensor(np.frombuffer(data, numpy_dtype(dtype)))})
    with np.errstate(all="ignore"):
        text, _ = dump_entry(finding(calls=(case,)))
    tensor = load_entry(text, None).case.tensors["x"]
    assert (tensor.dtype, tensor.values.tobytes()) == (dtype, data)


def test_attributes_keep_their_types_and_order():
    args = {"z": -0.0, "y": 1.0, "x": 1, "w": True, "v": (2**63, None, "a"), "u": [1j], "t": np.inf}
    text, _ = dump_entry(finding(calls=(Case.of("square", args),)))
    assert repr(load_entry(text, None).case.args) == repr(args)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), sort_keys=True, separators=(",", ":")).encode(),
        lambda text: json.dumps(json.loads(text), indent="\t", ensure_ascii=False).encode(),
    ],
)
def test_an_entry_reads_the_same_however_it_was_saved(resave):
    text, _ = dump_entry(finding(values=[0.1, -0.0, np.nan], reason='naïve " [[[' * 40))
    assert dump_entry(load_entry(resave(text.decode()), None))[0] == text


def with_tensor(**tensor):
    data = json.loads(dump_entry(finding())[0])
    data["calls"][0]["args"][0][1] = {"dtype": "float32", "shape": [1]} | tensor
    return json.dumps(data)


def with_fields(**fields):
    return json.dumps(json.loads(dump_entry(finding())[0]) | fields)


BAD = {
    "not valid JSON": "",
    "cut short": with_fields()[:-20],
    "no format number": "[1]",
    "format 3": with_fields(format=3),
    "$.severity": with_fields(severity="dire"),
    "$.id": with_fields(id="../outside"),
    "not a target": with_fields(target="a b"),
    "length <= 1024": with_fields(calls=[{"args": []}] * 1025),
    "nested more than 32": "[" * 100_000,
    "larger than": " " * (MAX_ENTRY_BYTES + 1),
    "more than 16777216 elements": with_tensor(shape=[10**6, 10**6], values="1"),
    "has 2 values": with_tensor(values="1 2"),
    "does not fit int8": with_tensor(dtype="int8", values="300"),
    "unknown dtype": with_tensor(dtype="object", values="1"),
    "plain name of a file": with_tensor(file="../0123456789abcdef.bin"),
    "No such file": with_tensor(shape=[2**24], file="0123456789abcdef.bin"),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_entry_is_refused_with_its_cause_before_much_is_allocated(tmp_path, cause):
    (path := tmp_path / "bad.json").write_text(BAD[cause])
    tracemalloc.start()
    result = read_entry(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cause in result.cause
    assert peak < 2**21


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0x1 -:é", max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["float", "int", "list", "dtype"]), inner)
    ),
    max_leaves=3,
)


@SEEDED
@given(st.data(), JSON)
def test_no_change_to_an_entry_raises_anything_but_a_refusal(data, value):
    entry = place = json.loads(with_fields())
    while True:
        key = data.draw(
            st.sampled_from(list(place if isinstance(place, dict) else range(len(place))))
        )
        if not (isinstance(place[key], dict | list) and place[key]):
            break
        place = place[key]
    place[key] = value
    try:
        outcome = load_entry(json.dumps(entry).encode(), None).id
    except ValueError as refusal:
        outcome = str(refusal)
    assert outcome


def test_one_tensor_cannot_be_named_over_and_over(tmp_path, monkeypatch):
    monkeypatch.setattr("tensorfuzz.corpus.store.MAX_TENSOR_BYTES", 10_000)
    path = Corpus(tmp_path).save(replace(LARGE, calls=LARGE.calls * 3))
    assert "take more than 10,000 bytes" in read_entry(path).cause


def test_links_and_pipes_are_not_followed(tmp_path):
    outside, corpus = Corpus(tmp_path / "outside"), Corpus(tmp_path / "corpus")
    corpus.save(LARGE)
    corpus.path("link").symlink_to(outside.save(LARGE))
    (tensor,) = corpus.folder.glob("*.bin")
    tensor.unlink()
    tensor.symlink_to(outside.folder / tensor.name)
    os.mkfifo(corpus.path("pipe"))
    entries, (large, link, pipe) = corpus.load()
    assert entries == []
    assert "is a link" in large.cause
    assert "is a link" in link.cause
    assert "not a plain file" in pipe.cause


def test_a_damaged_tensor_is_noticed(tmp_path):
    path = Corpus(tmp_path).save(LARGE)
    (tensor,) = tmp_path.glob("*.bin")
    tensor.write_bytes(tensor.read_bytes()[::-1])
    assert isinstance(read_entry(path), Unreadable)


@pytest.mark.parametrize("writes_that_fit", [0, 1])
def test_a_full_disk_leaves_the_corpus_as_it_was(tmp_path, monkeypatch, writes_that_fit):
    corpus = Corpus(tmp_path)
    corpus.save(LARGE)
    before, room = contents(tmp_path), iter(range(writes_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(UsageError, match=r"Cannot save .*large\.json: No space left"):
        corpus.save(finding(values=-np.arange(1000), saved_id="large"))
    assert contents(tmp_path) == before


def test_add_does_not_overwrite_and_remove_takes_the_tensors_along(tmp_path):
    corpus = Corpus(tmp_path)
    assert corpus.add(LARGE) is not None
    assert corpus.add(finding(saved_id="large")) is None
    assert corpus.find("large").finding.case.elements == 1000
    corpus.remove("large")
    assert contents(tmp_path) == {}


def test_an_entry_is_found_by_its_id_after_its_file_is_renamed(tmp_path):
    Corpus(tmp_path).save(finding()).rename(tmp_path / "renamed.json")
    assert isinstance(Corpus(tmp_path).find(finding().id), Entry)


def test_the_sample_of_format_1_still_reads_the_same():
    """These files are never rewritten: they stand for the corpora that users have."""
    entries, unreadable = Corpus(Path(__file__).with_name("format1")).load()
    everything, square = (entry.finding for entry in entries)
    assert unreadable == []
    assert (square.id, square.status, square.case.elements) == ("square-sample", "new", 600)
    assert square.case.tensors["x"].values.tolist() == [n / 8 for n in range(600)]
    first, last = everything.calls
    assert (everything.status, everything.link) == ("known", "https://example.org/1")
    assert (str(everything.target), everything.kind) == ("torch:compile@cuda:0", "gradient")
    assert everything.mismatch.evidence.expected == 0.1
    assert first.tensors["x"].values.view("u4").tolist() == [0x80000000, 0x7FC00001, 0x3DCCCCCD]
    assert (first.form, first.out.dtype, first.invalid) == ("out", "bool", "a bad axis")
    assert {path: (t.dtype, t.layout) for path, t in last.tensors.items()} == {
        "xs[0]": ("bfloat16", "transposed"),
        "xs[1]": ("complex64", "contiguous"),
    }
    assert last.tensors["xs[1]"].values.tolist() == 1 - 2j
    assert (last.args["axis"], last.args["alpha"], last.args["big"]) == ((0, -1), 1e-5, 2**63)
    assert (last.derivative_kind, last.wrt, last.constants) == ("second", ("xs[0]",), ("xs[1]",))
    assert (last.upstream[1], last.tangents["xs[0]"].shape) == (None, (1, 2))
    assert (last.free, last.options, last.device) == (("xs[0]",), {"opset": 17}, "cuda:0")
