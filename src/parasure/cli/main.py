"""The `parasure` program. Each command imports what it needs when it runs, to start quickly."""

import sys

import typer

from parasure.cli.labelling import adapt, calibrate, evaluate, sample, select
from parasure.cli.leaks import leaks
from parasure.cli.mining import deduplicate, mine
from parasure.cli.options import Command
from parasure.cli.runs import diff, rollback, runs
from parasure.cli.scoring import compare, report, score
from parasure.cli.workspace import doctor, init, run, serve
from parasure.common.errors import short_errors

COMMANDS: tuple[Command, ...] = (
    *(compare, score, report, mine, deduplicate, leaks),
    *(sample, calibrate, evaluate, select, adapt),
    *(init, doctor, run, serve, runs, diff, rollback),
)

app = typer.Typer(
    help="Say how two texts relate, and how sure that is.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in COMMANDS:
    app.command()(command)


def main() -> None:
    with short_errors():
        try:
            raise SystemExit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
        except typer.TyperException as error:  # Typer would print the usage too
            print(f"error: {error.format_message()} Add --help for the usage.", file=sys.stderr)
            raise SystemExit(error.exit_code) from None
