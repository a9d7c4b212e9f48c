"""The curated corpus: every entry still shows its bug."""

import ast
import platform
import subprocess
import sys
import warnings
from contextlib import closing

import numpy as np
import pytest

from benchmarks.scripts import Ran, lines_of_code, other_reason
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.engine.replay import replay
from tensorfuzz.model.cause import Cost
from tensorfuzz.model.finding import Mismatch, Passed, same_kind
from tensorfuzz_strategies.numerics import FLOATING
from tests.catalogue import unsteady as listed
from tests.promises.released import RELEASES
from tests.support import COMPILER, PYTHONS, ROOT, lacking, on, sample

EVERY_ENTRY, UNREADABLE = Corpus(ROOT / "corpus").load()
ENTRIES = [entry for entry in EVERY_ENTRY if entry.finding.cost is not Cost.NONE]
BACKENDS = sorted({entry.finding.target.backend for entry in ENTRIES})
# These runtimes pick kernels by processor, which decides how floats round and what crashes.
UNSTEADY = listed.UNSTEADY | {
    finding.id
    for finding in (entry.finding for entry in ENTRIES)
    if finding.target.mode in ("litert", "openvino")
    and (finding.kind == "crash" or (finding.kind == "value" and finding.case.dtype in FLOATING))
}


@pytest.fixture(autouse=True)
def same_on_every_machine(monkeypatch):
    # glibc then fills new memory with 3.4e38, so a kernel that leaves it unwritten always fails.
    monkeypatch.setenv("MALLOC_PERTURB_", "128")
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
    # TensorFlow otherwise lets the processor decide, and some entries are in oneDNN's kernels.
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    # With wider vectors PyTorch runs other kernels, which have other bugs.
    monkeypatch.setenv("ATEN_CPU_CAPABILITY", "avx2")


@pytest.fixture
def job():
    """The shared workers may have started without those variables."""
    with closing(Job(PYTHONS)) as own:
        yield own


def each(entries):
    findings = sorted((entry.finding for entry in entries), key=lambda f: (f.target, f.id))
    return [pytest.param(f, id=f.id, marks=pytest.mark.needs(f.target.backend)) for f in findings]


def test_every_entry_is_triaged():
    assert UNREADABLE == []
    assert all(entry.finding.status == "known" and entry.finding.reason for entry in ENTRIES)
    assert all(entry.path.stem == entry.finding.id for entry in ENTRIES)
    assert UNSTEADY.issubset(entry.finding.id for entry in EVERY_ENTRY)


def test_each_cause_is_on_record_once_under_its_backend():
    assert all(entry.path.parts[-3] == entry.finding.target.backend for entry in EVERY_ENTRY)
    folders = {entry.path.parent: entry.finding for entry in EVERY_ENTRY}
    assert len({(f.target.backend, f.cause.reason) for f in folders.values()}) == len(folders)
    assert len(folders) == len(list(ROOT.glob("corpus/*/*")))


def test_the_ids_of_a_release_still_resolve():
    released = {name for one in RELEASES for name in (one / "curated.txt").read_text().split()}
    assert len(released) > 1000
    assert released - {entry.finding.id for entry in EVERY_ENTRY} == set()


def test_every_entry_has_a_script_and_most_are_short():
    findings = [entry.finding for entry in sample(ENTRIES, 5)]
    scripts = {finding.id: script_for(finding) for finding in findings}
    assert all(ast.parse(script, name).body for name, script in scripts.items())
    lengths = [lines_of_code(scripts[f.id]) for f in findings if f.target.mode == "eager"]
    assert np.median(lengths) <= 12
    assert np.percentile(lengths, 90) <= 25


def is_as_saved(finding, verdict):
    failures = verdict.failures if isinstance(verdict, Mismatch) else ()
    return any(same_kind(f.kind, finding.kind) and f.severity == finding.severity for f in failures)


def verdict_on(job, finding):
    harness = job.harness(finding.op, finding.target)
    if is_as_saved(finding, verdict := replay(harness, finding)):
        return verdict
    # An earlier entry may have corrupted the worker.
    harness.runner.restart()
    return replay(harness, finding)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the entries were saved on x86-64")
@pytest.mark.parametrize("backend", [on(name) for name in BACKENDS])
def test_entries_fail_in_the_kind_and_severity_that_they_did(job, backend):
    findings = [entry.finding for entry in ENTRIES if entry.finding.target.backend == backend]
    findings = sample(findings, 10)
    compiled = [finding for finding in findings if finding.target.mode == "compile"]
    uncompiled, compiled = (compiled, []) if COMPILER is None else ([], compiled)
    findings = [finding for finding in findings if finding.target.mode != "compile"] + compiled
    verdicts = ((finding, verdict_on(job, finding)) for finding in findings)
    changed = {f.id: verdict for f, verdict in verdicts if not is_as_saved(f, verdict)}
    unsteady = [n for n in UNSTEADY & changed.keys() if isinstance(changed[n], Mismatch | Passed)]
    if unsteady:
        warnings.warn(f"These entries differ here: {', '.join(sorted(unsteady))}", stacklevel=1)
    assert {name: verdict for name, verdict in changed.items() if name not in unsteady} == {}
    if uncompiled:
        lacking(f"{len(uncompiled)} entries need a C++ compiler; the others are as they were")


def one_of_each_kind():
    """Importing a framework for every script would take many minutes."""
    eager = (e for e in ENTRIES if e.finding.target.mode == "eager" and e.finding.link)
    return {
        (e.finding.target.backend, e.finding.kind): e for e in eager if e.finding.kind != "hang"
    }.values()


@pytest.mark.parametrize("finding", each(one_of_each_kind()))
@pytest.mark.sampled(4)
def test_a_repro_script_needs_no_tensorfuzz(finding, tmp_path):
    script = script_for(finding)
    assert "import tensorfuzz" not in script
    assert "from tensorfuzz" not in script
    (tmp_path / "repro.py").write_text(script)
    python = PYTHONS.get(finding.target.backend, sys.executable)
    result = subprocess.run([python, "repro.py"], cwd=tmp_path, capture_output=True, text=True)
    ran = Ran(result.returncode, result.stdout, result.stderr)
    if finding.id in UNSTEADY:
        return
    if finding.seen is None or finding.seen.steady:
        assert other_reason(finding, ran) is None
    else:
        assert (ran.status, ran.err.splitlines()[-1]) == (1, "AssertionError")
