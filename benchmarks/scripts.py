"""How long the curated entries' repro scripts are, and whether each fails for its own reason.

python -m benchmarks.scripts [--python oneflow=PATH] [--target GLOB] [--lengths] [ID ...]
"""

from __future__ import annotations

import argparse
import contextlib
import fnmatch
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.script_host import SECONDS
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.finding import Evidence, Finding

# As in tests/catalogue/test_corpus.py: new memory is filled, and the processor picks no kernel.
STEADY = {
    "MALLOC_PERTURB_": "128",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "ATEN_CPU_CAPABILITY": "avx2",
}
_COMPARISON = re.compile(r"^got (.*) expected (.*)$", re.MULTILINE | re.DOTALL)


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def _run_afresh(command: list[str], environment: Mapping[str, str]) -> Ran:
    try:
        done = subprocess.run(
            command, capture_output=True, errors="replace", env=environment, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        return Ran(-signal.SIGALRM, "", f"It was stopped after {SECONDS} s.")
    return Ran(done.returncode, done.stdout, done.stderr)


class Hosts(contextlib.ExitStack):
    """Runs scripts, in a fork of a process that has their framework where that is safe."""

    def __init__(self, pythons: Mapping[str, str]) -> None:
        super().__init__()
        self._pythons = pythons
        self._hosts: dict[str, subprocess.Popen[str]] = {}
        self._path = Path(self.enter_context(tempfile.TemporaryDirectory()), "repro.py")

    def run(self, backend: str, script: str, fresh: bool = False) -> Ran:
        python, framework = self._pythons.get(backend, sys.executable), get_backend(backend)
        environment = STEADY | {"OMP_NUM_THREADS": "1"} | dict(os.environ)
        self._path.write_text(script)
        if fresh or not framework.forks:
            return _run_afresh([python, str(self._path)], environment)
        if backend not in self._hosts:
            command = [python, str(Path(__file__).with_name("script_host.py")), framework.module]
            pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
            self._hosts[backend] = self.enter_context(
                subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=quiet, text=True, env=environment
                )
            )
        host = self._hosts[backend]
        assert host.stdin is not None
        assert host.stdout is not None
        print(self._path, file=host.stdin, flush=True)
        status = int(host.stdout.readline())
        texts = (Path(f"{self._path}.{end}").read_text(errors="replace") for end in ("out", "err"))
        return Ran(status, *texts)


def lines_of_code(script: str) -> int:
    return sum(line.strip()[:1] not in ("", "#") for line in script.splitlines())


def _shows(printed: str, saved: object, slack: float) -> bool:
    """True if what a script printed is the saved value, or is an array that holds it."""
    if isinstance(saved, str):
        sides = re.findall(r"-?\d+", saved.partition("[")[2])
        has_shape = (
            "[" not in saved or re.findall(r"-?\d+", re.split(r"[(\[]", printed)[-1]) == sides
        )
        return has_shape and saved.partition("[")[0] in printed.lower()
    assert isinstance(saved, int | float | complex)
    text = printed.replace("True", "1").replace("False", "0")
    text = re.sub(r"\s*([+-])\s*([\d.e+-]+|nan|inf)\s*j", r"\1\2j", text)
    try:
        values = [complex(word) for word in text.strip("[] \n").split()]
    except ValueError:
        return False
    # NumPy prints an array with eight digits.
    return bool(np.isclose(values, saved, 1e-7, slack + 1e-8 * ("[" in text), True).any())


def _other_comparison(evidence: Evidence, ran: Ran) -> str | None:
    if (match := _COMPARISON.search(ran.out)) is None:
        return "it compared nothing"
    got, expected = match[1], match[2].strip()
    if "Traceback" in ran.err and "AssertionError" not in ran.err:
        return "its comparison raised"
    if evidence.source == "input":
        return None if got != expected else "nothing changed"
    if not _shows(got, evidence.got, 0):
        return f"it got {got[:60]}, and the entry {evidence.got}"
    overflows = "inf" in expected and abs(complex(evidence.expected or 0)) > 6e4
    if not (overflows or _shows(expected, evidence.expected, evidence.bound)):
        return f"it expected {expected[:60]}, and the entry {evidence.expected}"
    return None


def other_reason(finding: Finding, ran: Ran) -> str | None:
    """How a run of a script differs from its entry's own failure, or None if it does not."""
    summary = finding.mismatch.summary
    if ran.status != 1:
        return f"it ended with status {ran.status}"
    if finding.mismatch.evidence is not None:
        return _other_comparison(finding.mismatch.evidence, ran)
    if finding.kind == "hang":
        return None if re.search(r"Timeout \(|no answer in", ran.err) else "it did not hang"
    if finding.kind == "crash":
        death = re.search(r"SIG[A-Z]+", summary)
        status = f"status {-signal.Signals[death[0]]}." if death else "It ended with status"
        return None if status in ran.err else "it did not die in the same way"
    if finding.case.invalid:
        return None if re.search("It accepted|was accepted", ran.err) else "it was not accepted"
    raised = re.match(r"(?:It raised (\w+)|The result cannot be right):?(.*)", summary, re.DOTALL)
    assert raised is not None
    words = re.findall(r"[A-Za-z]{3,}", raised[2])[:6]
    is_same = (raised[1] or "") in ran.err and all(word in ran.err for word in words)
    return None if is_same else "it raised something else"


def _print_lengths(findings: Sequence[Finding], scripts: Sequence[str]) -> None:
    for name, is_eager in (("eager", True), ("other modes", False)):
        chosen = (s for f, s in zip(findings, scripts) if (f.target.mode == "eager") == is_eager)
        if lengths := np.array([lines_of_code(script) for script in chosen]).tolist():
            median, ninth = np.percentile(lengths, [50, 90], method="higher")
            short = sum(length <= 25 for length in lengths) / len(lengths)
            print(
                f"{name}: {len(lengths)} scripts, median {median} lines of code, "
                f"90th percentile {ninth}, longest {max(lengths)}, {short:.1%} within 25"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--python", action="append", default=[], metavar="BACKEND=PATH")
    parser.add_argument("--target", default="*", metavar="GLOB")
    parser.add_argument("--lengths", action="store_true", help="count lines, and run nothing")
    options = parser.parse_args()
    findings = [entry.finding for entry in Corpus(Path("corpus")).load()[0]]
    findings = [finding for finding in findings if finding.status == "known"]
    findings = [f for f in findings if f.id in options.ids or not options.ids]
    findings = [f for f in findings if fnmatch.fnmatch(str(f.target), options.target)]
    findings.sort(key=lambda finding: (finding.target, finding.id))
    scripts = [script_for(finding) for finding in findings]
    _print_lengths(findings, scripts)
    if options.lengths:
        return
    tally: Counter[str] = Counter()
    with Hosts(dict(pair.split("=", 1) for pair in options.python)) as hosts:
        for finding, script in zip(findings, scripts):
            backend = finding.target.backend
            ran = hosts.run(backend, script, fresh="--child" in script)
            if other_reason(finding, ran) and get_backend(backend).forks:
                ran = hosts.run(backend, script, fresh=True)
            if reason := other_reason(finding, ran):
                last = ran.err.strip().rpartition("\n")[2][:160]
                print(f"{finding.id} {finding.target} {finding.kind}: {reason}  {last}", flush=True)
            outcome = "fail otherwise" if ran.status == 1 else "do not exit 1"
            tally[outcome if reason else "fail for their own reason"] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()))


if __name__ == "__main__":
    main()
