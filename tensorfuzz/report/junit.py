"""A run as JUnit XML: a suite for each target, and a test for each op."""

from __future__ import annotations

from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tensorfuzz.model.run import Failed, Run
from tensorfuzz.model.tally import Tally
from tensorfuzz.report import phrases
from tensorfuzz.report.failure import describe
from tensorfuzz.report.phrases import one_line, plain


def as_junit(run: Run) -> str:
    root, findings = Element("testsuites", name="tensorfuzz"), defaultdict(list)
    by_target = run.by_target()
    for failed in run.findings:
        findings[failed.finding.op, failed.finding.target].append(failed)
        by_target.setdefault(failed.finding.target, {}).setdefault(failed.finding.op, Tally())
    for target, tallies in by_target.items():
        suite = SubElement(root, "testsuite", name=str(target))
        for op, tally in sorted(tallies.items()):
            test = _test(suite, op, tally.seconds)
            _fill(test, tally, findings[op, target], run, (op, target) in run.waiting)
    suite = SubElement(root, "testsuite", name="tensorfuzz")
    for number, fault in enumerate([*run.faults, *[phrases.verdict(run)] * (not run.cases)], 1):
        SubElement(_test(suite, f"fault {number}"), "error", message=one_line(fault))
    for skipped in run.skipped:
        SubElement(_test(suite, skipped.what), "skipped", message=one_line(skipped.reason))
    if not len(suite):
        root.remove(suite)
    for element in (root, *root):
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    # Jenkins' schema allows this count on a suite only.
    del root.attrib["skipped"]
    root.set("time", f"{run.seconds:.3f}")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def _test(suite: Element, name: str, seconds: float = 0.0) -> Element:
    place = suite.attrib["name"]
    return SubElement(
        suite, "testcase", classname=place, name=one_line(name), time=f"{seconds:.3f}"
    )


def _fill(test: Element, tally: Tally, findings: list[Failed], run: Run, waiting: bool) -> None:
    def told(some: list[Failed]) -> list[str]:
        return [plain(describe(failed.finding, failed.path)) for failed in some]

    failing = [failed for failed in findings if failed.finding.fails(run.fail_on)]
    if failing:
        first = failing[0].finding
        kind, message = f"{first.severity} {first.kind}", one_line(first.mismatch.summary)
        SubElement(test, "failure", type=kind, message=message).text = "\n\n".join(told(failing))
    elif not tally.cases:
        SubElement(test, "skipped", message="no turn" if waiting else "nothing was judged")
    counts = (
        f"{tally.cases} judged, {tally.inconclusive.total()} inconclusive, "
        f"{tally.unsupported.total()} unsupported"
    )
    quiet = [failed for failed in findings if not failed.finding.fails(run.fail_on)]
    SubElement(test, "system-out").text = "\n\n".join([counts, *told(quiet)])
