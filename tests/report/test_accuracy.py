"""What verdicts say was checked reaches every report."""

import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt

from tensorfuzz.campaign.agenda import Pair
from tensorfuzz.campaign.checkpoint import Checkpoint
from tensorfuzz.campaign.options import Options
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Checked, Inconclusive, Mismatch, Passed
from tensorfuzz.model.run import Run
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target
from tensorfuzz.report.html import as_html
from tensorfuzz.report.markdown import as_markdown
from tensorfuzz.report.summary import as_json
from tensorfuzz.report.terminal import TerminalReporter
from tensorfuzz.testing.journal import Journal

TARGET = Target("numpy")
UNTRACED = "checked less closely, by finite differences"


def counted(verdict, dtype="float32"):
    tally = Tally()
    tally.count(verdict, Case.of("op", {"x": Tensor(np.ones(1, dtype))}))
    return tally


def exp_tally():
    total = Tally()
    for tally in (
        counted(Passed(checked=Checked(1000, 2, np.float32(0.5)))),
        counted(Mismatch("value", "wrong", "Off.", checked=Checked(np.int64(200), 0, 840.0))),
        counted(Passed(checked=Checked(30, 0, 0.75))),
        counted(Passed(checked=Checked(4, 0, 0.0)), "float16"),
        counted(Inconclusive("ill-conditioned", Checked(0, 5))),
    ):
        # Tallies reach the run from other processes.
        total.add(pickle.loads(pickle.dumps(tally)))
    return total


@pytest.fixture
def run():
    untraced = counted(Passed(checked=Checked(100, 10, by_differences=True)))
    tallies = {("exp", TARGET): exp_tally(), ("mine", TARGET): untraced}
    return Run(1, "wrong", versions={TARGET: "2"}, tallies=tallies)


def summary(run, capsys):
    TerminalReporter().summarise(run)
    return capsys.readouterr().out


def test_json_has_the_elements_and_the_table(run):
    report = json.loads(json.dumps(as_json(run)))
    for counts in (report, report["targets"][str(TARGET)]):
        assert (counts["judged_elements"], counts["inconclusive_elements"]) == (1334, 17)
    assert [(op["inconclusive_elements"], op["by_differences"]) for op in report["ops"]] == [
        (7, 0),
        (10, 1),
    ]
    assert report["accuracy"] == [
        {"op": "exp", "target": str(TARGET), "dtype": "float16", "ulps": 0.0},
        {"op": "exp", "target": str(TARGET), "dtype": "float32", "ulps": 840.0},
    ]


def test_pages_have_the_elements_and_the_table(run):
    markdown = MarkdownIt("commonmark").enable("table").render(as_markdown(run))
    for page in (markdown, as_html(run)):
        cells = "|".join(re.findall(r"<t[hd]\b[^>]*>([^<]*)", page))
        assert f"Op|Target|float32|float16|exp|{TARGET}|840|0.00" in cells
        assert "|1,334|17|" in cells
        assert f"traced for mine, so the gradients there were {UNTRACED}" in page


def test_the_terminal_names_only_the_worst(run, capsys):
    for number in range(200):
        run.tallies[f"op{number}", TARGET] = counted(Passed(checked=Checked(0, 0, number / 100)))
    out = summary(run, capsys)
    assert len(out.splitlines()) < 12
    assert re.findall(r"(\w+) ([\d.]+) \(float32", " ".join(out.split())) == [
        ("exp", "840"),
        *((f"op{number}", str(number / 100)) for number in (199, 198, 197, 196)),
    ]
    assert "1,334 elements judged, 17 inconclusive" in out
    assert UNTRACED in out


def test_what_was_not_measured_is_not_mentioned(run, capsys):
    run.tallies = {("sum", TARGET): counted(Passed(checked=Checked(3)))}
    for text in (summary(run, capsys), as_markdown(run), as_html(run)):
        assert "ULPs" not in text
        assert UNTRACED not in text


@pytest.mark.parametrize("is_old", [False, True])
def test_a_resumed_run_keeps_its_counts(run, tmp_path, is_old):
    options, pairs = Options(corpus=tmp_path), [Pair(*key, ("float32",)) for key in run.tallies]
    Checkpoint(options, run, pairs).save()
    (path,) = tmp_path.glob(".runs/*.run")
    if is_old:
        added = ("judged_elements", "inconclusive_elements", "by_differences", "ulps")
        state = json.loads(path.read_text())
        for *_, counts in state["pairs"].values():
            for name in added:
                del counts[name]
        path.write_text(json.dumps(state))
        empty = {name: getattr(Tally(), name) for name in added}
        run.tallies = {key: replace(tally, **empty) for key, tally in run.tallies.items()}
    resumed = Run(1, "wrong")
    Checkpoint(replace(options, resume=path), resumed, pairs)
    assert resumed.tallies == run.tallies
    assert resumed.total() == run.total()


def test_the_summary_of_checks(pytester, run):
    (pytester.path / "tallies").write_bytes(pickle.dumps(list(run.tallies.values())))
    pytester.makepyfile(
        """
        import pathlib, pickle, pytest
        from tensorfuzz.testing.journal import JOURNAL

        @pytest.mark.parametrize("tally", pickle.loads(pathlib.Path("tallies").read_bytes()))
        def test_op(tally):
            JOURNAL.record(tally, [])
        """
    )
    pytester.runpytest_subprocess().stdout.fnmatch_lines(
        [
            "*tally1*; 100 elements judged, 10 inconclusive",
            f"  The reference could not be traced, so its gradients were {UNTRACED}.",
            "2 checks:*1,334 elements judged, 17 inconclusive; largest error 840 ULPs, in float32",
        ]
    )


def test_an_untraced_reference_is_named_without_pytest(run, capsys):
    Journal().record(run.tallies["mine", TARGET], [])
    assert UNTRACED in capsys.readouterr().err
