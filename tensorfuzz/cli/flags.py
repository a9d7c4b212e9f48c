"""The flags that the commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


def group(text: str) -> typer.Typer:
    return typer.Typer(
        help=text,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


Many = list[str] | None
Entries = Annotated[Many, typer.Argument(metavar="[ID | FILE]...", show_default=False)]
Targets = Annotated[
    Many, option("--target", "TARGET", "backend[:mode][@device]. Repeatable. Default: all.")
]
Ops = Annotated[Many, option("--op", "GLOB", "Only these ops. Repeatable.")]
Programs = Annotated[
    bool | None,
    typer.Option(
        "--programs/--no-programs",
        help="Only programs of many ops, or only single ops. Default: both, unless --op is given.",
        show_default=False,
    ),
]
ScriptFormat = Annotated[
    str, option("--format", "FORMAT", "script, issue (Markdown) or pytest. Default: script.")
]
Dtypes = Annotated[Many, option("--dtype", "DTYPE", "Only these dtypes. Repeatable.")]
Time = Annotated[str | None, option("--time", "TIME", "Like 90s, 5m or 8h. Default: 1m.")]
Examples = Annotated[
    int | None, option("--examples", "N", "Draws for each op and target, in place of --time.")
]
Seed = Annotated[int | None, option("--seed", "N", "Default: a new one.")]
Jobs = Annotated[int | None, option("--jobs", "N", "Default: one for each core.")]
Scheduler = Annotated[str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.")]
Shard = Annotated[str | None, option("--shard", "I/N", "Take part I of N of the ops, from 1.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Go on with a run that was interrupted or killed.")
]
CorpusFolder = Annotated[
    Path | None, option("--corpus", "DIR", "Where findings are kept. Default: .tensorfuzz/corpus.")
]
NoUpstream = Annotated[
    bool, typer.Option("--no-upstream", help="Do not label findings as known upstream.")
]
Load = Annotated[
    Many, option("--load", "MODULE_OR_FILE", "Import this for ops of your own. Repeatable.")
]
Pythons = Annotated[
    Many, option("--python", "BACKEND=PATH", "Run a backend in another interpreter.")
]
Baseline = Annotated[
    Many,
    option("--baseline", "BACKEND=PATH", "Replay in this interpreter too, and say what changed."),
]
FailOn = Annotated[
    str | None, option("--fail-on", "SEVERITY", "crash, wrong (the default), edge or imprecise.")
]
ModeOptions = Annotated[
    Many, option("--mode-option", "MODE.NAME=VALUE", "For a mode's converter, as in onnx.opset=17.")
]
Artefacts = Annotated[str | None, option("--keep-artefacts", "DIR", "Keep each exported graph.")]
Validator = Annotated[
    str | None, option("--validator", "MODULE:FUNCTION", "Called with each exported graph.")
]
Json = Annotated[Path | None, option("--json", "FILE", "Also write the result as JSON.")]
Junit = Annotated[Path | None, option("--junit", "FILE", "Also write JUnit XML.")]
Markdown = Annotated[Path | None, option("--markdown", "FILE", "Also write a Markdown summary.")]
Html = Annotated[Path | None, option("--html", "FILE", "Also write a self-contained HTML page.")]
Problem = Annotated[Path, typer.Argument(metavar="PROBLEM.py", show_default=False)]
Candidates = Annotated[list[Path], typer.Argument(metavar="CANDIDATE.py...", show_default=False)]
Device = Annotated[
    str | None, option("--target", "TARGET", "torch[@device]. Default: CUDA if present, else CPU.")
]
VerifyTime = Annotated[
    str | None,
    option("--time", "TIME", "For all candidates, like 90s. Default: a fixed list of cases."),
]
Gradients = Annotated[
    bool, typer.Option("--gradients", help="Check the gradients of inputs and weights too.")
]
GivenShape = Annotated[
    bool,
    typer.Option("--given-shape", help="For candidates that only promise the problem's own shape."),
]
