"""What a release offered keeps working, and what it saved keeps opening."""

import json

import pytest

from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.corpus.entry import dump_entry
from tensorfuzz.engine.replay import replay
from tensorfuzz.model.finding import Passed
from tests.promises import kernels
from tests.promises.released import RELEASES, released_findings
from tests.promises.surface import surface
from tests.support import on

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@each_release
def test_names_parameters_flags_ops_and_json_fields_stay(release, tmp_path):
    released = (release / "surface.txt").read_text().splitlines()
    assert len(released) > 394
    assert set(released) - set(surface(tmp_path)) == set()


@each_release
@pytest.mark.parametrize("kernel", kernels.KERNELS)
def test_a_released_id_still_waives_its_finding(release, kernel):
    released = json.loads((release / "ids.json").read_text())[kernel]
    today = kernels.finding_id(kernel)
    # The id of an exception was made from its words, and now is not.
    if kernel == "raises":
        assert today is not None
        assert kernels.finding_id(kernel, waive={released: "Known."}) is None
    else:
        assert today == released


@each_release
def test_an_entry_of_every_op_opens_whole(release, tmp_path):
    findings = released_findings(release, tmp_path)
    lines = (release / "surface.txt").read_text().splitlines()
    assert {f"op {f.op}" for f in findings} == {line for line in lines if line.startswith("op ")}
    saved = map(json.loads, (release / "entries.jsonl").read_text().splitlines())
    rewritten = {f.id: json.loads(dump_entry(f)[0]) for f in findings}
    assert rewritten == {entry["id"]: entry for entry in saved}


@each_release
@pytest.mark.parametrize(
    "backend", [on(name) for name in BUILT_IN if name in ("torch", "numpy", "tensorflow")]
)
def test_an_entry_of_every_op_replays(release, backend, job, tmp_path):
    findings = [f for f in released_findings(release, tmp_path) if f.target.backend == backend]
    verdicts = {f.id: replay(job.harness(f.op, f.target), f) for f in findings}
    assert verdicts
    assert {name: v for name, v in verdicts.items() if not isinstance(v, Passed)} == {}
