"""A script as the text of an issue, or as a regression test."""

from __future__ import annotations

import re

from tensorfuzz.backends.spelling import indented
from tensorfuzz.model.finding import Finding, id_stem
from tensorfuzz.report.failure import printable
from tensorfuzz.report.scripts.script import Script

_SYMPTOMS = {
    "value": "returns a wrong value",
    "gradient": "has a wrong derivative",
    "shape": "returns a wrong shape",
    "dtype": "returns a wrong dtype",
    "mutation": "writes to memory that it should leave alone",
    "alias": "returns a tensor with the wrong aliasing",
    "memory": "has a memory fault",
    "error": "raises on valid input",
    "crash": "crashes the process",
    "hang": "hangs",
}
_IN_A_PROCESS = """\
# A regression test from tensorfuzz. Its script needs a process of its own.
#
import subprocess
import sys

SCRIPT = {script}


def {name}(tmp_path):
    path = tmp_path / "repro.py"
    path.write_text(SCRIPT, encoding="utf-8")
    done = subprocess.run([sys.executable, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
"""


def _span(text: str) -> str:
    """A Markdown code span, which the text cannot end."""
    return f"`{printable(' '.join(text.replace('`', ' ').split()))[:200] or '?'}`"


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _title(finding: Finding) -> str:
    case, target, symptom = finding.case, finding.target, _SYMPTOMS[finding.kind]
    subject = _span(finding.op)
    if case.is_program:
        subject = f"A program of {', '.join(map(_span, list(dict.fromkeys(case.program.ops))[:4]))}"
    if case.invalid:
        verb = "accepts" if finding.kind == "error" else f"{symptom} on"
        symptom = f"{verb} {_span(case.invalid)[1:-1]}"
    elif finding.severity == "imprecise":
        symptom = "has an imprecise derivative" if finding.kind == "gradient" else "loses accuracy"
    return f"{subject} {symptom} ({case.dtype}, {_span(str(target))})"


def as_issue(finding: Finding, script: Script | str) -> str:
    """Markdown. Text from the entry stays inside code spans and fences."""
    versions = sorted(finding.versions.items(), key=lambda pair: pair[0] != finding.target.backend)
    parts = [
        f"# {_title(finding)}",
        _fenced(printable(finding.mismatch.summary), "text"),
        "## To reproduce",
        _fenced(str(script), "python"),
        "## Versions",
        "\n".join(f"- {_span(f'{name} {version}')}" for name, version in versions) or "Not saved.",
    ]
    return "\n\n".join(parts) + "\n"


def as_test(finding: Finding, script: Script | str) -> str:
    """A module for pytest, whose one test fails while the bug is there."""
    name = f"test_{id_stem(finding.id).removeprefix('test_')}"
    if isinstance(script, str) or script.dies:
        escaped = str(script).replace("\\", "\\\\").replace('"""', r"\"\"\"")
        return _IN_A_PROCESS.format(name=name, script=f'"""\\\n{escaped}"""')
    test = "\n".join([f"\ndef {name}():", *indented([script.statements])])
    return script.text("A regression test from tensorfuzz.", test)
