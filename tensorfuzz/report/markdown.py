"""A run as Markdown, short enough for a CI job's page."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensorfuzz.model.run import Failed, Run
from tensorfuzz.report import accuracy, excuses, phrases
from tensorfuzz.report.failure import describe
from tensorfuzz.report.grouping import by_cause
from tensorfuzz.report.phrases import one_line, plain

# GitHub drops a summary of more than 1 MiB.
_FINDINGS_SHOWN, _ITEMS_SHOWN, _LONGEST_TEXT = 25, 40, 4000
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#!$@:]|^[-+=]|(?<=^\d)[.)]|(?<=www)\.")


def _text(text: object) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[0]}", one_line(text)[:_LONGEST_TEXT])


def _block(text: str) -> str:
    text = plain(text)[:_LONGEST_TEXT]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _section(title: str, items: Sequence[str]) -> list[str]:
    lines = [f"- {_text(item)}" for item in items[:_ITEMS_SHOWN]]
    lines += [f"- and {len(items) - _ITEMS_SHOWN:,} more"] * (len(items) > _ITEMS_SHOWN)
    return [f"### {title}", "\n".join(lines)] if items else []


def _table(run: Run) -> str:
    rows = [
        "| Target | Version | Ops | Programs | Judged | Inconclusive | Unsupported "
        "| Elements judged | Elements inconclusive | Findings |",
        "| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | --- |",
    ]
    for target, tallies in run.by_target().items():
        counts = phrases.target_counts(tallies)
        cells = [
            _text(target),
            _text(run.versions.get(target, "?")),
            *(f"{counts[name]:,}" for name in ("ops", "programs", "cases")),
            *(f"{counts[name]:,}" for name in ("inconclusive", "unsupported")),
            *(f"{counts[name]:,}" for name in ("judged_elements", "inconclusive_elements")),
            phrases.census(f.finding for f in run.failed.values() if f.finding.target == target),
        ]
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def _accuracy(run: Run) -> list[str]:
    table = accuracy.rows(run)
    dtypes = accuracy.dtypes(table)
    rows = [["Op", "Target", *dtypes], ["---", "---", *["---:"] * len(dtypes)]]
    for op, target, ulps in table:
        rows.append([_text(op), _text(target), *(accuracy.figure(ulps.get(d)) for d in dtypes)])
    lines = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    folded = ["<details><summary>The largest error of each function, in ULPs</summary>", lines]
    return ["### Accuracy", *folded, "</details>"] if table else []


def _group(group: Sequence[Failed]) -> str:
    first, *others = group
    parts = [f"#### {first.finding.cost.capitalize()}", _block(describe(first.finding, first.path))]
    names = phrases.some([f"{one.finding.id} ({one.finding.target.mode})" for one in others])
    return "\n\n".join(parts + [_text(f"Likely the same cause: {names}.")] * bool(others))


def as_markdown(run: Run) -> str:
    failing = by_cause(run.failing)
    parts = [
        "## tensorfuzz",
        f"**{phrases.verdict(run)}** {phrases.progress(run)}.{phrases.seed(run)}",
        _table(run),
        *["### Findings that fail the run"] * bool(failing),
        *map(_group, failing[:_FINDINGS_SHOWN]),
    ]
    if rest := failing[_FINDINGS_SHOWN:]:
        parts.append(
            _text(f"Also: {phrases.some([one.finding.id for group in rest for one in group])}.")
        )
    unchecked = [*phrases.gaps(run), *filter(None, [phrases.inconclusive_shares(run)])]
    parts += _section("Faults", run.faults)
    parts += _section("Changes", phrases.changes(run))
    parts += _section("Not checked", unchecked)
    parts += _section("Masked", [*excuses.mostly_masked(run), *excuses.masked_cases(run)])
    parts += _section("Rewrites that ran", phrases.rewrites(run))
    parts += _section("Notes", phrases.remarks(run))
    parts += _accuracy(run)
    return "\n\n".join(parts) + "\n"
