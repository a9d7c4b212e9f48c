"""A note excuses a mismatch, so it must say where its framework documents that behaviour."""

import re
import subprocess
import sys

import pytest

from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.extending import Accepts, Convention, Lacks, Limit, NoGradient, Undefined, bind
from tests.support import PYTHONS, on

# Losses of accuracy that no framework documents. Each makes a mismatch `imprecise`, not a pass.
UNCITED_LIMITS = {
    "an attribute that is stored as float32",
    "vector code that overflows where exp(|x|) does",
}
PAGES = (
    "Array API standard, ",
    "MLX documentation, ",
    "ONNX specification, ",
    "OneFlow documentation, ",
    "PyTorch documentation, ",
    "StableHLO specification, ",
)
API = re.compile(r"(\w+(?:\.\w+)+), \w")
FIND_APIS = """
import pkgutil, sys

for name in sys.argv[1:]:
    pkgutil.resolve_name("tensorflow:" + name[3:] if name.startswith("tf.") else name)
"""


def notes_of(backend):
    backend = get_backend(backend)
    return [note for holder in (backend, *backend.ops.values()) for note in holder.notes]


def test_every_note_has_a_source():
    uncited = [note for backend in BUILT_IN for note in notes_of(backend) if not note.source]
    assert {note.reason for note in uncited} == UNCITED_LIMITS
    assert all(isinstance(note, Limit) for note in uncited)


@pytest.mark.parametrize("backend", [on(name) for name in BUILT_IN])
@pytest.mark.sampled(5)
def test_a_source_names_a_page_or_an_api_that_exists(backend):
    sources = {note.source for note in notes_of(backend) if note.source}
    matches = {source: API.match(source) for source in sources if not source.startswith(PAGES)}
    assert [source for source, match in matches.items() if match is None] == []
    names = [match[1] for match in matches.values()]
    command = [PYTHONS.get(backend, sys.executable), "-c", FIND_APIS, *names]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_note_of_your_own_needs_no_source():
    notes = (
        Lacks("no axis", lambda a: a.axis),
        Undefined("zero", lambda a: a.x == 0),
        Convention("it widens", None, "float64"),
        Accepts("it clamps", "an index out of range"),
        NoGradient("none for x", ("x",)),
        Limit("a short series", lambda a: a.x > 1, lambda a, failure: failure.excess < 9),
    )
    assert [note.source for note in bind("f(x)", *notes).notes] == [""] * len(notes)
