"""The `parasure` program. Each command imports what it needs when it runs, to start quickly."""

import os
import sys
from typing import Annotated

import typer

from parasure.cli.compare import compare
from parasure.cli.help import CommandsByTask, CommandWithExample
from parasure.cli.labelling import adapt, calibrate, evaluate, sample, select
from parasure.cli.leaks import leaks
from parasure.cli.mining import deduplicate, mine
from parasure.cli.options import Command
from parasure.cli.runs import diff, rollback, runs
from parasure.cli.scoring import report, score
from parasure.cli.workspace import doctor, init, run, serve
from parasure.common.calls import as_command
from parasure.common.errors import short_errors

app = typer.Typer(
    cls=CommandsByTask,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _add(task: str, examples: dict[Command, str]) -> None:
    """List some commands under their task, each with the arguments of an example."""
    for command, arguments in examples.items():
        example = f"parasure {command.__name__} {arguments}"
        app.command(cls=CommandWithExample, epilog=example, rich_help_panel=task)(command)


_add(
    "Compare texts",
    {
        compare: "old.md new.md -o changes.html",
        score: "pairs.csv -o scored.parquet --explain",
        report: "scored.parquet",
    },
)
_add(
    "Search a collection",
    {
        mine: "texts.txt -o pairs.parquet --deduplicated clean.txt",
        deduplicate: "texts.txt --pairs pairs.parquet -o clean.txt",
        leaks: "test.jsonl --against train.jsonl -o leaks.csv",
    },
)
_add(
    "Get an error rate on your own text",
    {
        sample: "scored.parquet -o sheet.xlsx",
        calibrate: "sheet.xlsx -o models/mine",
        evaluate: "other-sheet.xlsx --model models/mine",
        select: "scored.parquet -o kept.csv --label precise --fdr 0.05 --labelled sheet.xlsx",
    },
)
_add(
    "Train and operate a model",
    {
        init: "my-workspace",
        doctor: "--json",
        run: "--jobs 2",
        serve: "--mlflow-port 5001",
        runs: "--json",
        diff: "3f2a 9c1d",
        rollback: "--to 3",
        adapt: "--model models/spt --device cuda",
    },
)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version  # slow to import

        typer.echo(f"parasure {version('parasure')}")
        raise typer.Exit


@app.callback()
def _program(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Say how two texts relate, and how sure that is. Each command's --help has an example."""
    context.with_resource(as_command())


def main() -> None:
    if os.name == "nt":  # where a wheel that was built elsewhere installs
        sys.exit("error: Parasure runs on Linux and macOS. On Windows, install it in WSL 2.")
    with short_errors():
        try:
            raise SystemExit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
        except typer.TyperException as error:  # Typer would print the usage too
            print(f"error: {error.format_message()} Add --help for the usage.", file=sys.stderr)
            raise SystemExit(error.exit_code) from None
