"""What the commands under `tensorfuzz corpus` do."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tensorfuzz.backends.index import backend_names
from tensorfuzz.campaign.config import merged_values
from tensorfuzz.campaign.curating import merge, shrink_further
from tensorfuzz.campaign.entries import fault_of, reason_to_skip
from tensorfuzz.campaign.found import explain
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.options import installed_backends, is_selected, named_dtypes
from tensorfuzz.cli.config import build_options
from tensorfuzz.cli.files import write_json
from tensorfuzz.corpus.store import DEFAULT_CORPUS, Corpus, Entry, Unreadable, mark
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import COVERED_UPSTREAM, KINDS, SEVERITIES, STATUSES, Finding, rank
from tensorfuzz.model.target import ANY_DEVICE, Target
from tensorfuzz.ops import loading
from tensorfuzz.report.failure import describe
from tensorfuzz.report.phrases import counted, one_line, plain
from tensorfuzz.report.summary import finding_json
from tensorfuzz.report.terminal import finding_line
from tensorfuzz_strategies.numerics import DTYPES
from tensorfuzz_strategies.spelling import unknown_name

_CHOICES = {"dtype": tuple(DTYPES), "kind": KINDS, "severity": SEVERITIES, "status": STATUSES}


def _corpus(folder: Path | None) -> Corpus:
    return Corpus(merged_values({"corpus": folder}).get("corpus", DEFAULT_CORPUS))


def _existing(corpus: Corpus) -> Corpus:
    if not corpus.folder.is_dir():
        raise UsageError(f"There is no corpus {corpus.folder}.")
    return corpus


def _complain(faults: Sequence[object]) -> int:
    for fault in faults:
        print(f"tensorfuzz: {one_line(fault)}", file=sys.stderr)
    return 2 if faults else 0


def _target_filter(text: str) -> Callable[[Target], bool]:
    """Whatever the text leaves out matches anything."""
    named = Target.parse(text)
    any_mode = ":" not in text.partition("@")[0] or named.mode == "*"
    any_device = "@" not in text or named.device == ANY_DEVICE
    return lambda target: (
        target.backend == named.backend
        and (any_mode or target.mode == named.mode)
        and (any_device or target.device == named.device)
    )


def list_entries(
    folder: Path | None,
    ops: Sequence[str],
    targets: Sequence[str],
    choices: Mapping[str, Sequence[str] | None],
    json: Path | None,
) -> int:
    choices = {**choices, "dtype": named_dtypes(choices.get("dtype") or ())}
    for what, names in choices.items():
        if unknown := [name for name in names or () if name not in _CHOICES[what]]:
            raise UsageError(unknown_name(what, unknown[0], _CHOICES[what]))
    places = [_target_filter(text) for text in targets]

    def matches(finding: Finding, facts: Mapping[str, Any]) -> bool:
        return (
            all(facts[what] in names for what, names in choices.items() if names)
            and (not ops or is_selected(finding.op, ops))
            and (not places or any(place(finding.target) for place in places))
        )

    # Only a line of each entry is kept, since its tensors may be large.
    rows, unreadable, total, backends = [], [], 0, set(backend_names())
    for entry in _existing(_corpus(folder)).read():
        if isinstance(entry, Unreadable):
            unreadable.append(entry)
            continue
        finding, total = entry.finding, total + 1
        backends.add(finding.target.backend)
        if matches(finding, facts := finding_json(finding, entry.path)):
            status, cost = STATUSES.index(finding.status), finding.cost.place
            is_upstream = finding.status == "new" and COVERED_UPSTREAM in finding.notes
            order = (status, is_upstream, cost, -rank(finding.severity), finding.id)
            rows.append((order, "upstream " * is_upstream + finding_line(finding), json and facts))
    for name in {Target.parse(text).backend for text in targets} - backends:
        raise UsageError(unknown_name("backend", name, backends))
    rows.sort(key=lambda row: row[0])
    write_json(json, [facts for *_, facts in rows])
    for _, line, _ in rows:
        print(line)
    print(f"{len(rows):,} of " * (len(rows) < total) + counted(total, "entry", "entries"))
    return _complain(unreadable)


def show(folder: Path | None, names: Sequence[str]) -> int:
    entries, unreadable = _corpus(folder).select(names)
    for entry in entries:
        versions = ", ".join(f"{name} {number}" for name, number in entry.finding.versions.items())
        print(plain(describe(entry.finding, entry.path)))
        print(f"  {one_line(f'{entry.path}: {entry.finding.status}; found with {versions}')}\n")
    return _complain(unreadable)


def mark_entries(
    folder: Path | None, names: Sequence[str], status: str, reason: str, link: str
) -> None:
    if status not in STATUSES:
        raise UsageError(unknown_name("status", status, STATUSES))
    if status != "new" and not reason.strip():
        raise UsageError(f"Say why with --reason, for whoever meets this {status} entry next.")
    entries, unreadable = _corpus(folder).select(names)
    if unreadable:
        raise UsageError(f"{unreadable[0]} Nothing was marked.")
    for entry in entries:
        mark(entry, status, reason, link or entry.finding.link)
        print(f"{entry.finding.id} is {status}.")


def merge_into(folder: Path | None, sources: Sequence[Path]) -> int:
    into = _corpus(folder)
    merged = merge([_existing(Corpus(source)) for source in sources], into)
    for conflict in merged.conflicts:
        print(conflict)
    print(
        f"Added {counted(merged.added, 'entry', 'entries')} to {into.folder}, "
        f"and left out {counted(merged.duplicates, 'duplicate')}."
        + f" {merged.triaged:,} took the status of a duplicate."
        * bool(merged.triaged)
    )
    return _complain(merged.unreadable)


def shrink(names: Sequence[str], flags: Mapping[str, Any]) -> int:
    options = build_options(**flags)
    loading.load(options.load)
    corpus, installed = Corpus(options.corpus), installed_backends(options.pythons)
    entries, unreadable = corpus.select(names)
    faults: list[object] = [*unreadable]
    with closing(Job(options.pythons, options.modes)) as job:
        for entry in entries:
            finding = entry.finding
            try:
                if cause := reason_to_skip(entry, installed) or fault_of(finding):
                    raise UsageError(cause)
                _keep_smaller(corpus, entry, shrink_further(finding, job, options.seconds))
            except Exception as error:
                faults.append(f"Cannot shrink {finding.id}: {explain(error).rstrip('.')}.")
    return _complain(faults)


def _keep_smaller(corpus: Corpus, entry: Entry, smaller: Finding | None) -> None:
    if smaller is None:
        print(f"{entry.finding.id} does not shrink any further.")
        return
    corpus.save(smaller, entry.path)
    before, after = entry.finding.case.elements, smaller.case.elements
    change = f"shrank from {before:,} to {counted(after, 'element')}"
    print(f"{smaller.id} {change if after < before else 'is plainer now'}.")
    print(f"{plain(describe(smaller, entry.path))}\n")
