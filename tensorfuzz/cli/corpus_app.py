"""The commands under `tensorfuzz corpus`."""

from pathlib import Path
from typing import Annotated

import typer

from tensorfuzz.cli import flags

app = flags.group("List, show, mark, merge and shrink saved findings.")
_Named = Annotated[list[str], typer.Argument(metavar="ID...", show_default=False)]


@app.command("list")
def list_entries(
    op: flags.Ops = None,
    target: Annotated[
        flags.Many, flags.option("--target", "TARGET", "A bare backend means all its modes.")
    ] = None,
    dtype: flags.Dtypes = None,
    kind: Annotated[flags.Many, flags.option("--kind", "KIND", "value, gradient, ...")] = None,
    severity: Annotated[
        flags.Many, flags.option("--severity", "SEVERITY", "crash, wrong, edge or imprecise.")
    ] = None,
    status: Annotated[
        flags.Many, flags.option("--status", "STATUS", "new, known or fixed.")
    ] = None,
    corpus: flags.CorpusFolder = None,
    json: flags.Json = None,
) -> None:
    """List entries, new and severe ones first. Every filter is repeatable."""
    from tensorfuzz.cli import curating

    choices = {"dtype": dtype, "kind": kind, "severity": severity, "status": status}
    raise typer.Exit(curating.list_entries(corpus, op or [], target or [], choices, json))


@app.command()
def show(entries: _Named, corpus: flags.CorpusFolder = None) -> None:
    """Show entries in full, as they were saved. Nothing is run."""
    from tensorfuzz.cli import curating

    raise typer.Exit(curating.show(corpus, entries))


@app.command()
def mark(
    status: Annotated[str, typer.Argument(metavar="known|fixed|new")],
    entries: _Named,
    reason: Annotated[str, flags.option("--reason", "TEXT", "Why. Needed but for new.")] = "",
    link: Annotated[str, flags.option("--link", "URL", "The upstream report or fix.")] = "",
    corpus: flags.CorpusFolder = None,
) -> None:
    """Set the status of entries. A known entry no longer fails a run."""
    from tensorfuzz.cli import curating

    curating.mark_entries(corpus, entries, status, reason, link)


@app.command()
def merge(
    sources: Annotated[list[Path], typer.Argument(metavar="DIR...", show_default=False)],
    corpus: flags.CorpusFolder = None,
) -> None:
    """Add the entries of other corpora to this one, without duplicates."""
    from tensorfuzz.cli import curating

    raise typer.Exit(curating.merge_into(corpus, sources))


@app.command()
def shrink(
    entries: _Named,
    time: Annotated[str, flags.option("--time", "TIME", "For each entry. Default: 1m.")] = "1m",
    corpus: flags.CorpusFolder = None,
    load: flags.Load = None,
    python: flags.Pythons = None,
    mode_option: flags.ModeOptions = None,
    validator: flags.Validator = None,
) -> None:
    """Shrink entries further, keeping their ids and their status."""
    given = dict(locals())
    from tensorfuzz.cli import curating

    raise typer.Exit(curating.shrink(entries, given))
