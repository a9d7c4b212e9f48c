"""A whole run as JSON."""

from __future__ import annotations

from typing import Any

from tensorfuzz.model.run import Failed, Run
from tensorfuzz.model.tally import Tally


def _counts(tally: Tally) -> dict[str, Any]:
    return {
        "cases": tally.cases,
        "graphs": tally.graphs,
        "inconclusive": tally.inconclusive.total(),
        "unsupported": tally.unsupported.total(),
    }


def _finding(failed: Failed) -> dict[str, Any]:
    finding = failed.finding
    return {
        "id": finding.id,
        "op": finding.op,
        "target": str(finding.target),
        "kind": finding.kind,
        "severity": finding.severity,
        "dtype": finding.case.dtype,
        "elements": finding.case.elements,
        "status": finding.status,
        "origin": failed.origin,
        "path": str(failed.path),
        "summary": finding.mismatch.summary,
        "trigger": list(finding.trigger),
    }


def as_json(run: Run) -> dict[str, Any]:
    return {
        "seed": run.seed,
        "seconds": round(run.seconds, 2),
        **_counts(run.total()),
        "skipped": [{"id": skipped.what, "reason": skipped.reason} for skipped in run.skipped],
        "targets": {
            str(target): {
                "version": version,
                **_counts(run.total(target)),
                "ops": sum(t.cases > 0 for (_, where), t in run.tallies.items() if where == target),
            }
            for target, version in run.versions.items()
        },
        "findings": [_finding(failed) for failed in run.findings],
        "now_pass": [entry.finding.id for entry in run.now_pass],
        "faults": run.faults,
        "ops": [
            {
                "op": op,
                "target": str(target),
                **_counts(tally),
                "derivatives": tally.derivatives,
                "masked": tally.masked,
                "not_judged": dict(tally.inconclusive + tally.unsupported),
            }
            for (op, target), tally in run.tallies.items()
        ],
    }
