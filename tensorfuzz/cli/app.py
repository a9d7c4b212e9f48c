"""The commands. Each imports what it needs late, so that `--help` is instant."""

import io
import os
import sys
from typing import Annotated

import typer

from tensorfuzz.cli import corpus_app, flags
from tensorfuzz.model.errors import UsageError

app = flags.group("Fuzz tensor ops against NumPy oracles.")
app.add_typer(corpus_app.app, name="corpus")


@app.command()
def run(
    target: flags.Targets = None,
    op: flags.Ops = None,
    dtype: flags.Dtypes = None,
    time: flags.Time = None,
    examples: flags.Examples = None,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    shard: flags.Shard = None,
    programs: flags.Programs = None,
    resume: flags.Resume = False,
    corpus: flags.CorpusFolder = None,
    no_upstream: flags.NoUpstream = False,
    load: flags.Load = None,
    python: flags.Pythons = None,
    fail_on: flags.FailOn = None,
    mode_option: flags.ModeOptions = None,
    keep_artefacts: flags.Artefacts = None,
    validator: flags.Validator = None,
    json: flags.Json = None,
    junit: flags.Junit = None,
    markdown: flags.Markdown = None,
    html: flags.Html = None,
) -> None:
    """Replay the corpus, then fuzz, shrink and save what fails."""
    given = dict(locals())
    from tensorfuzz.cli import running

    raise typer.Exit(running.run(given))


@app.command()
def replay(
    entries: flags.Entries = None,
    target: flags.Targets = None,
    jobs: flags.Jobs = None,
    corpus: flags.CorpusFolder = None,
    no_upstream: flags.NoUpstream = False,
    load: flags.Load = None,
    python: flags.Pythons = None,
    baseline: flags.Baseline = None,
    fail_on: flags.FailOn = None,
    mode_option: flags.ModeOptions = None,
    keep_artefacts: flags.Artefacts = None,
    validator: flags.Validator = None,
    json: flags.Json = None,
    junit: flags.Junit = None,
    markdown: flags.Markdown = None,
    html: flags.Html = None,
) -> None:
    """Run saved findings again: those named, or the whole corpus."""
    given = dict(locals())
    from tensorfuzz.cli import running

    raise typer.Exit(running.replay(entries or [], baseline or [], given))


@app.command()
def repro(
    entry: Annotated[str, typer.Argument(metavar="ID")],
    corpus: flags.CorpusFolder = None,
    load: flags.Load = None,
    mode_option: flags.ModeOptions = None,
    form: flags.ScriptFormat = "script",
) -> None:
    """Print a script that shows a finding with only the framework and NumPy."""
    from tensorfuzz.cli import running

    given = {"corpus": corpus, "load": load, "mode_option": mode_option}
    print(running.repro(entry, form, given), end="", flush=True)


@app.command()
def verify(
    problem: flags.Problem,
    candidates: flags.Candidates,
    target: flags.Device = None,
    time: flags.VerifyTime = None,
    seed: flags.Seed = None,
    gradients: flags.Gradients = False,
    given_shape: flags.GivenShape = False,
    json: flags.Json = None,
) -> None:
    """Judge generated kernels against a problem in KernelBench's format.

    PROBLEM.py defines Model, get_inputs and get_init_inputs, and each CANDIDATE.py defines
    ModelNew. The problem's sizes are scaled down. Each candidate gets a verdict on one line.

    A candidate runs in a worker process, and a worker is no sandbox: the code can do whatever you
    can. Run code that you do not trust in a container.
    """
    given = dict(locals())
    from tensorfuzz.cli import verifying

    raise typer.Exit(verifying.run(**given))


@app.command()
def ops(load: flags.Load = None, json: flags.Json = None) -> None:
    """List the ops, and the backends that have each."""
    from tensorfuzz.campaign.config import merged_values
    from tensorfuzz.cli import listing

    listing.ops(tuple(merged_values({"load": load})["load"]), json)


@app.command()
def targets(python: flags.Pythons = None) -> None:
    """Show what is installed, its modes and devices, and how to get the rest."""
    from tensorfuzz.campaign.config import merged_values
    from tensorfuzz.cli import listing

    listing.targets(merged_values({"python": python})["python"])


@app.command()
def gaps(
    backend: Annotated[str, typer.Argument(metavar="BACKEND")],
    load: flags.Load = None,
    python: flags.Pythons = None,
) -> None:
    """List a framework's public functions that have no op yet."""
    from tensorfuzz.campaign.config import merged_values
    from tensorfuzz.cli import listing

    values = merged_values({"load": load, "python": python})
    listing.gaps(backend, tuple(values["load"]), values["python"])


def main() -> None:
    # Jobs fill the cores, and idle thread pools spin. NumPy reads these when it is imported.
    for pool in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{pool}_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A framework's message may hold what the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="tensorfuzz")
    except (UsageError, OSError) as error:
        from tensorfuzz.cli.output import dispensable_output
        from tensorfuzz.report.phrases import plain

        with dispensable_output():
            print(f"tensorfuzz: {plain(error)}", file=sys.stderr)
        sys.exit(2)
