"""What costs a user most comes first, beside what likely shares its cause."""

from dataclasses import replace

from tensorfuzz.model.finding import Evidence, Mismatch
from tensorfuzz.model.run import Failed, Run
from tensorfuzz.report.grouping import by_cause
from tensorfuzz.report.markdown import as_markdown
from tensorfuzz.report.summary import as_json
from tensorfuzz.report.terminal import TerminalReporter
from tests.corpus.samples import finding


def failing(op, kind, severity="wrong", symptom="", got=None, trigger=()):
    evidence = got and Evidence("output", 0, (0,), got, 1.0, 1e-7)
    mismatch = Mismatch(kind, severity, "So.", evidence, symptom=symptom)
    return replace(finding(op), mismatch=mismatch, trigger=trigger)


REFUSAL = "ValueError: the tensor holds no memory"
FINDINGS = [
    failing("erf", "value", got=1.0001),
    failing("cos", "error", symptom=REFUSAL),
    failing("eye", "error", symptom="invalid: a negative size"),
    failing("gcd", "hang", "crash"),
    failing("tan", "error", symptom=REFUSAL),
    failing("pow", "gradient", got=3.0),
    failing("abs", "value", got=2.0, trigger=("out form",)),
    failing("conv1d", "value", got=2.0),
    failing("conv2d", "value", got=2.0),
    failing("sin", "value", got=2.0, trigger=("out form", "strided")),
]
GROUPS = [["abs", "sin"], ["conv1d", "conv2d"], ["pow"], ["gcd"], ["cos", "tan"], ["eye"], ["erf"]]
RUN = Run(0, "wrong", failed={one.id: Failed(one, "generated", None) for one in FINDINGS})


def test_findings_are_ordered_by_cost_and_grouped():
    assert [[one.finding.op for one in group] for group in by_cause(RUN.findings)] == GROUPS
    assert len({one["group"] for one in as_json(RUN)["findings"]}) == len(GROUPS)


def test_the_terminal_and_markdown_follow_that_order(capsys):
    with TerminalReporter() as reporter:
        reporter.summarise(RUN)
    for text in (capsys.readouterr().out, as_markdown(RUN)):
        places = [
            text.index(words) for words in ("Silent wrong", "Wrong gradient", "Crash", "Lost")
        ]
        assert places == sorted(places)
        assert text.lower().count("likely the same cause") == 3
