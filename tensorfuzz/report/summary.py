"""A whole run as JSON. docs/commands.md describes the fields."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

from tensorfuzz.model.finding import Finding
from tensorfuzz.model.run import Run
from tensorfuzz.model.tally import Tally
from tensorfuzz.report import accuracy
from tensorfuzz.report.coverage import unchecked
from tensorfuzz.report.failure import source_of
from tensorfuzz.report.grouping import by_cause
from tensorfuzz.report.phrases import target_counts


def _counts(tally: Tally) -> dict[str, Any]:
    return {
        "cases": tally.cases,
        "derivatives": tally.derivatives,
        "graphs": tally.graphs,
        "inconclusive": tally.inconclusive.total(),
        "unsupported": tally.unsupported.total(),
        "judged_elements": tally.judged_elements,
        "inconclusive_elements": tally.inconclusive_elements,
    }


def finding_json(finding: Finding, path: Path | None) -> dict[str, Any]:
    return {
        "id": finding.id,
        "op": finding.op,
        "target": str(finding.target),
        "kind": finding.kind,
        "severity": finding.severity,
        "dtype": finding.case.dtype,
        "elements": finding.case.elements,
        "status": finding.status,
        "reason": finding.reason,
        "path": path and str(path),
        "summary": finding.mismatch.summary,
        "trigger": list(map(str, finding.trigger)),
        "cost": finding.cost.value,
        "cause": finding.cause and finding.cause.name,
    } | _program_json(finding)


def _program_json(finding: Finding) -> dict[str, Any]:
    if not (case := finding.case).is_program:
        return {}
    return {"ops": case.program.ops, "source": source_of(case, finding.target)}


def as_json(run: Run) -> dict[str, Any]:
    masked = run.total().excused_by
    groups = {id(one): group[0].finding.id for group in by_cause(run.findings) for one in group}
    return {
        "seed": run.seed,
        "seconds": round(run.seconds, 2),
        **_counts(run.total()),
        "programs": run.total().programs,
        "exit_status": run.exit_status,
        "interrupted": run.interrupted,
        "not_checked": unchecked(run)._asdict(),
        "skipped": [{"id": skipped.what, "reason": skipped.reason} for skipped in run.skipped],
        "targets": {
            str(target): {
                "version": run.versions.get(target),
                **target_counts(tallies),
                "rewrites": dict(run.total(target).rewrites.most_common()),
            }
            for target, tallies in run.by_target().items()
        },
        "findings": [
            finding_json(failed.finding, failed.path)
            | {
                "origin": failed.origin,
                "masked": masked[failed.finding.id],
                "group": groups[id(failed)],
            }
            for failed in run.findings
        ],
        "now_pass": [entry.finding.id for entry in run.now_pass],
        "upgrades": [asdict(upgrade) for upgrade in run.upgrades],
        "faults": run.faults,
        "notes": run.notes,
        "accuracy": [
            {"op": op, "target": str(target), "dtype": dtype, "ulps": error}
            for op, target, ulps in accuracy.rows(run)
            for dtype, error in sorted(ulps.items())
        ],
        "ops": [
            {
                "op": op,
                "target": str(target),
                **_counts(tally),
                "draws": tally.draws,
                "seconds": round(tally.seconds, 3),
                "masked": tally.masked,
                "masked_by_known": min(tally.excused, tally.cases),
                "by_differences": tally.by_differences,
                "no_turn": (op, target) in run.waiting,
                "by_dtype": dict(tally.by_dtype),
                "not_judged": dict(tally.inconclusive + tally.unsupported),
            }
            for (op, target), tally in sorted(run.tallies.items())
        ],
    }
