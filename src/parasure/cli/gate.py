"""`--fail-on`, which lets a command fail a build."""

import json
from typing import Annotated, Any, NoReturn

import typer

FAILED = 3  # the exit status. An error has 1, and a wrong usage 2

FailOn = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B", help=f"Afterwards, exit with {FAILED} if a result is one of these."
    ),
]


def finish(counts: dict[str, Any], as_json: bool) -> None:
    """Print a command's counts if they are wanted, and fail if they have rows at fault."""
    from parasure.common.console import printable

    if as_json:
        typer.echo(json.dumps(counts))
    if (failed := counts.get("failed")) and failed["rows"]:
        shown = [
            "row {}: {}\n  1: {}\n  2: {}".format(
                row["row"], row["outcome"], *map(printable, row["texts"])
            )
            for row in failed["first"]
        ]
        fail(f"{failed['rows']:,} of {counts['rows']:,} rows", *shown)


def fail(cause: str, *details: str) -> NoReturn:
    """Say why the build fails, and exit."""
    from parasure.common.console import say

    say("\n".join([f"Failed: {cause}, by --fail-on.", *details]))
    raise typer.Exit(FAILED)
