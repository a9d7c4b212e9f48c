"""Write the pages that come from the catalogue and the corpus: python docs/generate.py"""

import itertools
from collections import Counter
from pathlib import Path

from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.finding import SEVERITIES, rank
from tensorfuzz.report.failure import describe_call

DOCS = Path(__file__).parent
_LETTERS = {"method": "m", "operator": "o", "module": "n", "inplace": "i", "out": "w"}
_GENERATED = "`python docs/generate.py` writes this page."


def _row(*cells):
    return "| " + " | ".join(" ".join(str(c).split()).replace("|", "\\|") for c in cells) + " |"


def _table(head, rows):
    return [_row(*head), _row(*["---"] * len(head)), *(_row(*row) for row in rows), ""]


def ops_page():
    backends = [get_backend(name) for name in BUILT_IN]
    ops = sorted({op for backend in backends for op in backend.ops})

    def forms(binding):
        return "" if binding is None else "f" + "".join(_LETTERS.get(f, "") for f in binding.forms)

    rows = [[f"`{op}`", *(forms(backend.ops.get(op)) for backend in backends)] for op in ops]
    totals = [f"**{len(ops)}**", *(f"**{len(backend.ops)}**" for backend in backends)]
    return [
        "# Ops by backend\n",
        "The letters are call forms: **f**unction, **m**ethod, **o**perator (reflected too),",
        f"**n**n module, **i**n-place and **w**riting to `out=`. {_GENERATED}\n",
        *_table(["Op", *(backend.name for backend in backends)], [totals, *rows]),
    ]


def _code(text, limit):
    text = text.replace("`", "'")
    return f"`{text[:limit]}{'...' * (len(text) > limit)}`"


def _call(finding):
    lines = describe_call(finding.case, finding.target)
    return "; ".join(line.strip() for line in lines if not line.startswith("def op("))


def _cause_row(findings):
    first = findings[0]
    links = [f"[{finding.op}](../corpus/{finding.id}.json)" for finding in findings]
    report = next((f" [Upstream report]({f.link})" for f in findings if f.link), "")
    return [
        f"{first.severity} {first.kind}",
        first.target.mode,
        first.reason + report,
        _code(_call(first), 160 * (1 + first.case.is_program)),
        _code(first.mismatch.summary, 160),
        ", ".join(links),
    ]


def findings_page():
    findings = [entry.finding for entry in Corpus(DOCS.parent / "corpus").load()[0]]
    findings.sort(key=lambda f: (f.target.backend, -rank(f.severity), f.op, f.id))
    sections, totals = [], []
    for backend, group in itertools.groupby(findings, lambda finding: finding.target.backend):
        causes = {}
        for finding in group:
            causes.setdefault(finding.reason, []).append(finding)
        counts = Counter(same[0].severity for same in causes.values())
        totals.append([backend, *(counts[severity] for severity in reversed(SEVERITIES))])
        version = next(iter(causes.values()))[0].versions[backend]
        head = ["Finding", "Mode", "Cause", "Input", "Result and right value", "Entries"]
        sections += [f"## {backend} {version}\n", *_table(head, map(_cause_row, causes.values()))]
    return [
        "# Defects found\n",
        "Each row is one cause, with its entries in `corpus/`. Input and result are those of the",
        "first entry, and `tensorfuzz repro ID --corpus corpus` prints a script that shows it. The",
        "causes are model-labelled, from the behaviour seen; few have been reported upstream or",
        f"confirmed there. {_GENERATED}\n",
        *_table(["Backend", *reversed(SEVERITIES)], totals),
        *sections,
    ]


PAGES = {"ops.md": ops_page, "findings.md": findings_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text("\n".join(page()), encoding="utf-8")
