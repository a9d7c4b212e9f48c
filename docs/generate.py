"""Write the pages that come from the catalogue and the corpus: python docs/generate.py"""

import itertools
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path

from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.cause import Cost
from tensorfuzz.ops.sorts import argument_names
from tensorfuzz.report.failure import describe_call

DOCS = Path(__file__).parent
_LETTERS = {"method": "m", "operator": "o", "module": "n", "inplace": "i", "out": "w"}
_GENERATED = "`python docs/generate.py` writes this page."
_MEANINGS = {
    Cost.WRONG_RESULT: "A wrong value, shape, dtype or write, on input that real code meets",
    Cost.WRONG_GRADIENT: "The same in a derivative",
    Cost.CRASH: "The process dies or hangs, on valid input or a common mistake",
    Cost.REFUSAL: "A clean exception",
    Cost.ACCEPTANCE: "A result where an exception is due",
    Cost.LOST_ACCURACY: "Some digits are lost, or an intermediate overflows",
    Cost.CORNER: "One of the first three, but only on degenerate or extreme input",
    Cost.NONE: "Documented behaviour or ordinary rounding, once taken for a defect",
}
_BEST = """
atan-52533d program-26e320-2 max-5ea562 median-500a73 instance_norm-9f0051 ldexp-6d64e1
erfcx-a52a26 polygamma-3739b5 acosh-da7c75 gcd-63fe40
while_loop-bbec89 program-319727 scatter_nd-4785f1 max_pool3d-bc8c33
add-133375 cross_entropy-cf2a80 layer_norm_layer-c6f2b8
bitwise_and-dcd4ca layer_norm-97842f isnan-2bf501
"""


def _row(*cells):
    return "| " + " | ".join(" ".join(str(c).split()).replace("|", "\\|") for c in cells) + " |"


def _table(head, rows):
    return [_row(*head), _row(*["---"] * len(head)), *(_row(*row) for row in rows), ""]


def ops_page():
    backends = [get_backend(name) for name in BUILT_IN]
    ops = sorted({op for backend in backends for op in backend.ops})

    def forms(binding):
        return "" if binding is None else "f" + "".join(_LETTERS.get(f, "") for f in binding.forms)

    def call(op):
        return f"`{op}({', '.join(argument_names(op))})`"

    rows = [[call(op), *(forms(backend.ops.get(op)) for backend in backends)] for op in ops]
    totals = [f"**{len(ops)}**", *(f"**{len(backend.ops)}**" for backend in backends)]
    return [
        "# Ops by backend\n",
        "Each op has the names by which a [binding](extending.md) sees its arguments.",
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


@cache
def _causes():
    """Each cause with its entries, by backend, and the dearest first."""
    causes = defaultdict(list)
    for entry in Corpus(DOCS.parent / "corpus").load()[0]:
        causes[entry.finding.target.backend, entry.finding.cause].append(entry)
    return dict(sorted(causes.items(), key=lambda c: (c[0][0], c[0][1].cost.place, c[0][1].name)))


def _linked(entry, up):
    cause = entry.finding.cause
    folder = f"[{cause.name}]({up}corpus/{entry.finding.target.backend}/{cause.name})"
    return f"{folder}: {cause.reason}" + f" [Source]({cause.link})" * bool(cause.link)


def _shown(finding):
    call = _code(_call(finding), 160 * (1 + finding.case.is_program))
    return [f"`{finding.id}`", call, _code(finding.mismatch.summary, 160)]


def backend_page(backend):
    causes = {cause: entries for (name, cause), entries in _causes().items() if name == backend}
    version = next(iter(causes.values()))[0].finding.versions[backend]
    lines = [
        f"# Defects found in {backend} {version}\n",
        "Each row is one model-labelled cause, with one of its entries.",
        f"[The overview](../findings.md) explains the classes. {_GENERATED}\n",
    ]
    for cost, alike in itertools.groupby(causes, lambda cause: cause.cost):
        rows = []
        for entries in (causes[cause] for cause in alike):
            first = min(entries, key=lambda e: (e.finding.target.mode != "eager", e.path.name))
            modes = ", ".join(sorted({entry.finding.target.mode for entry in entries}))
            rows.append([_linked(first, "../../"), modes, len(entries), *_shown(first.finding)])
        head = ["Cause", "Modes", "Entries", "Entry", "Input", "Result"]
        lines += [f"## {cost.capitalize()}\n", *_table(head, rows)]
    return lines


def findings_page():
    causes = _causes()
    counts = Counter((backend, cause.cost) for backend, cause in causes)
    backends = list(dict.fromkeys(backend for backend, _ in causes))
    rows = [
        [cost.capitalize(), _MEANINGS[cost], *each, f"**{sum(each)}**"]
        for cost in Cost
        for each in [[counts[backend, cost] for backend in backends]]
    ]
    entries = {entry.finding.id: entry for same in causes.values() for entry in same}
    best = [
        [entry.finding.target, _linked(entry, "../"), *_shown(entry.finding)]
        for entry in map(entries.get, _BEST.split())
    ]
    return [
        "# Defects found\n",
        "The table counts the causes in `corpus/` by what they cost a user. They are",
        "model-labelled: a language model read each entry, probed the framework where in doubt,",
        "and wrote the reason and the class. Few have been reported upstream or confirmed there.",
        f"`tensorfuzz repro ID --corpus corpus` prints a script that shows one. {_GENERATED}\n",
        *_table(["Class", "Meaning", *(f"[{b}](findings/{b}.md)" for b in backends), "All"], rows),
        "## The twenty best\n",
        *_table(["Target", "Cause", "Entry", "Input", "Result"], best),
    ]


PAGES = {"ops.md": ops_page, "findings.md": findings_page} | {
    f"findings/{folder.name}.md": partial(backend_page, folder.name)
    for folder in sorted((DOCS.parent / "corpus").glob("[!.]*/"))
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text("\n".join(page()), encoding="utf-8")
