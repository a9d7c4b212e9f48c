import ast
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.run import Failed, Run
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target
from tensorfuzz.report.html import as_html
from tensorfuzz.report.junit import as_junit
from tensorfuzz.report.markdown import as_markdown
from tensorfuzz.report.terminal import TerminalReporter
from tests.corpus.samples import finding
from tests.report.conftest import HOSTILE

CONTROL = re.compile("[\x00-\x09\x0b-\x1f\u202e\ud800]")


def test_junit_has_a_test_for_each_op(night):
    root = ElementTree.parse(night.cwd / "r.xml").getroot()
    tests = {test.get("name"): test for test in root.find("testsuite[@name='planted:eager@cpu']")}
    assert sorted(tests) == ["exp", "floor", "sin", "sqrt", "square"]
    assert [name for name, test in tests.items() if test.find("failure") is not None] == [
        "exp",
        "square",
    ]
    assert "<script>window.hacked=1</script> ]]>" in tests["exp"].findtext("failure")
    assert "(known)" in tests["floor"].findtext("system-out")
    counts = [
        sum(int(suite.get(name)) for suite in root)
        for name in ("tests", "failures", "errors", "skipped")
    ]
    assert counts == [7, 2, 1, 1]


def test_markdown_has_the_verdict_the_targets_and_the_findings(night):
    html = MarkdownIt("commonmark").enable("table").render((night.cwd / "r.md").read_text())
    assert "fail the run" in html
    assert "<td>planted:eager@cpu</td>" in html
    assert "WRONG value  square" in html
    assert "&lt;script&gt;" in html


@pytest.fixture
def hostile_run():
    mismatch = Mismatch("error", "wrong", HOSTILE)
    bad = finding(HOSTILE, mismatch=mismatch, reason=HOSTILE, saved_id="x")
    run = Run(1, "wrong", versions={bad.target: f"1 | {HOSTILE}"}, faults=[HOSTILE])
    run.tallies[HOSTILE, bad.target] = Tally(cases=1, inconclusive=Counter([HOSTILE]))
    run.failed[bad.id] = Failed(bad, "generated", Path("corpus/x.json"))
    return run


def test_an_ops_name_stays_text_in_every_report(hostile_run, capsys):
    with TerminalReporter() as reporter:
        reporter(hostile_run, hostile_run.findings[0])
        reporter.summarise(hostile_run)
    reports = [render(hostile_run) for render in (as_junit, as_markdown, as_html)]
    for text in (*reports, capsys.readouterr().out):
        assert "onerror" in text
        assert not CONTROL.search(text)
    junit, markdown, html = reports
    assert ElementTree.fromstring(junit).find(".//testcase").get("name").startswith("<img src=x")
    rendered = MarkdownIt("commonmark").enable("table").render(markdown)
    assert not re.search("<(img|em|a|h1)\\b", rendered)
    assert rendered.count("<pre>") == 1
    assert re.findall('<td style="text-align:right">(.*?)</td>', rendered)[:4] == list("1011")
    assert "<img" not in html


def test_messages_stay_comments_in_a_repro_script():
    plain = finding(target=Target("numpy"), mismatch=Mismatch("error", "wrong", "It raised."))
    text = "\nimport os\rimport os\x0cimport os\u2028import os \"\"\" '''"
    hostile = finding(
        target=plain.target,
        mismatch=Mismatch("error", "wrong", text),
        reason=text,
        notes=(text,),
        versions={"numpy": text},
    )
    assert ast.dump(ast.parse(script_for(hostile))) == ast.dump(ast.parse(script_for(plain)))


def test_the_summary_stays_short_with_hundreds_of_findings_and_gaps(capsys):
    targets = [Target(name) for name in "abcdefg"]
    run = Run(1, "wrong", versions=dict.fromkeys(targets, "1"))
    for number in range(290):
        op = f"op{number}"
        for target in targets:
            vague = Counter({"ill-conditioned": number % 20 * (number % 3 == 0)})
            run.tallies[op, target] = Tally(cases=100, inconclusive=+vague)
            quiet = finding(op, severity=("edge", "imprecise")[number % 2], target=target)
            run.failed[quiet.id] = Failed(quiet, "generated", Path("x.json"))
        if number >= 40:
            run.tallies[op, targets[0]] = Tally()
            run.waiting.add((op, targets[0]))
    TerminalReporter().summarise(run)
    out = capsys.readouterr().out
    assert len(out.splitlines()) < 35
    assert "2,030 findings do not fail the run" in out
    assert "No turn on a:eager@cpu for 250 of 290 ops" in out
    shares = " ".join(out.partition("Inconclusive share")[2].split())
    assert re.search(r"15% \(!\)[^;]* op18\b", shares)
    assert all(re.search(rf"\b{op}\b", shares) for op, t in run.by_op().items() if t.inconclusive)
