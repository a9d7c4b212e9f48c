"""The curated corpus: every entry still shows its bug."""

import os
import subprocess
import sys
import warnings

import pytest

from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.engine.replay import replay
from tensorfuzz.model.finding import Mismatch, Passed
from tests.support import PYTHONS, ROOT, on

ENTRIES, UNREADABLE = Corpus(ROOT / "corpus").load()
BACKENDS = sorted({entry.finding.target.backend for entry in ENTRIES})
# glibc then fills new memory with 3.4e38, so a kernel that leaves it unwritten fails every time.
FILLED_HEAP = {"MALLOC_PERTURB_": "128", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def each(entries):
    findings = sorted((entry.finding for entry in entries), key=lambda f: (f.target, f.id))
    return [pytest.param(f, id=f.id, marks=pytest.mark.needs(f.target.backend)) for f in findings]


def test_every_entry_is_triaged():
    assert UNREADABLE == []
    assert all(entry.finding.status == "known" and entry.finding.reason for entry in ENTRIES)
    assert all(entry.path.stem == entry.finding.id for entry in ENTRIES)


@pytest.mark.parametrize("backend", [on(name) for name in BACKENDS])
def test_entries_fail_as_they_did(job, backend):
    findings = [entry.finding for entry in ENTRIES if entry.finding.target.backend == backend]
    verdicts = {f.id: replay(job.subject(f.op, f.target), f) for f in findings}
    silent = {name: v for name, v in verdicts.items() if not isinstance(v, Mismatch)}
    unjudged = {name: v for name, v in silent.items() if not isinstance(v, Passed)}
    # The processor picks the kernel, as with TensorFlow's oneDNN, and some bugs read stray memory.
    if silent:
        warnings.warn(f"These entries do not fail on this machine: {silent}", stacklevel=1)
    assert len(silent) <= len(findings) / 5, silent
    assert len(unjudged) <= len(findings) / 100, unjudged


def one_of_each_kind():
    """Importing a framework for every script would take many minutes."""
    eager = (e for e in ENTRIES if e.finding.target.mode == "eager" and e.finding.link)
    return {
        (e.finding.target.backend, e.finding.kind): e for e in eager if e.finding.kind != "hang"
    }.values()


@pytest.mark.parametrize("finding", each(one_of_each_kind()))
def test_a_repro_script_needs_no_tensorfuzz(finding, tmp_path):
    script = script_for(finding)
    assert "import tensorfuzz" not in script
    assert "from tensorfuzz" not in script
    (tmp_path / "repro.py").write_text(script)
    python = PYTHONS.get(finding.target.backend, sys.executable)
    result = subprocess.run(
        [python, "repro.py"],
        cwd=tmp_path,
        env=os.environ | FILLED_HEAP,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert finding.kind == "error" or "Traceback" not in result.stderr
