"""The commands and their flags. Each imports what it needs late, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tensorfuzz.model.errors import UsageError

app = typer.Typer(
    help="Fuzz tensor ops against NumPy oracles.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _option(name: str, metavar: str, text: str) -> object:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


Targets = Annotated[
    list[str] | None,
    _option("--target", "TARGET", "backend[:mode][@device]. Repeatable. Default: all installed."),
]
CorpusFolder = Annotated[
    Path | None, _option("--corpus", "DIR", "Where findings are kept. Default: .tensorfuzz/corpus.")
]
Pythons = Annotated[
    list[str] | None, _option("--python", "BACKEND=PATH", "Run a backend in another interpreter.")
]
FailOn = Annotated[
    str | None, _option("--fail-on", "SEVERITY", "crash, wrong (the default), edge or imprecise.")
]
JsonFile = Annotated[Path | None, _option("--json", "FILE", "Also write the result as JSON.")]
ModeOptions = Annotated[
    list[str] | None,
    _option("--mode-option", "MODE.NAME=VALUE", "For a mode's converter, as in onnx.opset=17."),
]
Artefacts = Annotated[str | None, _option("--keep-artefacts", "DIR", "Keep each exported graph.")]
Validator = Annotated[
    str | None, _option("--validator", "MODULE:FUNCTION", "Called with each exported graph.")
]
NoUpstream = Annotated[
    bool, typer.Option("--no-upstream", help="Do not label findings as known upstream.")
]


@app.command()
def run(
    target: Targets = None,
    op: Annotated[list[str] | None, _option("--op", "GLOB", "Ops to fuzz. Repeatable.")] = None,
    dtype: Annotated[list[str] | None, _option("--dtype", "DTYPE", "Repeatable.")] = None,
    time: Annotated[
        str | None, _option("--time", "TIME", "Like 90s, 5m or 8h. Default: 1m.")
    ] = None,
    examples: Annotated[
        int | None, _option("--examples", "N", "Draws for each op and target, in place of --time.")
    ] = None,
    seed: Annotated[int | None, _option("--seed", "N", "Default: a new one.")] = None,
    jobs: Annotated[int | None, _option("--jobs", "N", "Default: one for each core.")] = None,
    corpus: CorpusFolder = None,
    no_upstream: NoUpstream = False,
    python: Pythons = None,
    fail_on: FailOn = None,
    mode_option: ModeOptions = None,
    keep_artefacts: Artefacts = None,
    validator: Validator = None,
    json: JsonFile = None,
) -> None:
    """Replay the corpus, then fuzz, shrink and save what fails."""
    from tensorfuzz.cli import running
    from tensorfuzz.cli.config import build_options

    options = build_options(
        target=target,
        op=op,
        dtype=dtype,
        time=time,
        examples=examples,
        seed=seed,
        jobs=jobs,
        corpus=corpus,
        no_upstream=no_upstream,
        python=python,
        fail_on=fail_on,
        mode_option=mode_option,
        keep_artefacts=keep_artefacts,
        validator=validator,
    )
    raise typer.Exit(running.run(options, json))


@app.command()
def replay(
    entries: Annotated[list[str] | None, typer.Argument(metavar="[ID | FILE]...")] = None,
    target: Targets = None,
    corpus: CorpusFolder = None,
    no_upstream: NoUpstream = False,
    python: Pythons = None,
    fail_on: FailOn = None,
    mode_option: ModeOptions = None,
    keep_artefacts: Artefacts = None,
    validator: Validator = None,
    json: JsonFile = None,
) -> None:
    """Run saved findings again: those named, or the whole corpus."""
    from tensorfuzz.cli import running
    from tensorfuzz.cli.config import build_options

    options = build_options(
        target=target,
        corpus=corpus,
        no_upstream=no_upstream,
        python=python,
        fail_on=fail_on,
        mode_option=mode_option,
        keep_artefacts=keep_artefacts,
        validator=validator,
    )
    raise typer.Exit(running.replay(options, entries or [], json))


@app.command()
def repro(entry: Annotated[str, typer.Argument(metavar="ID")], corpus: CorpusFolder = None) -> None:
    """Print a script that needs only the framework and NumPy, and exits 1 while the bug is there."""
    from tensorfuzz.cli import running
    from tensorfuzz.cli.config import build_options

    sys.stdout.write(running.repro(build_options(corpus=corpus), entry))


@app.command()
def ops(json: JsonFile = None) -> None:
    """List the ops, and the backends that have each."""
    from tensorfuzz.cli import listing

    listing.ops(json)


@app.command()
def targets(python: Pythons = None) -> None:
    """Show what is installed, its modes and devices, and how to get the rest."""
    from tensorfuzz.cli import listing
    from tensorfuzz.cli.config import build_options

    listing.targets(build_options(python=python).pythons)


def main() -> None:
    try:
        app(prog_name="tensorfuzz")
    except UsageError as error:
        print(f"tensorfuzz: {error}", file=sys.stderr)
        sys.exit(2)
