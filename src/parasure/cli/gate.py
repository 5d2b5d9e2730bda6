"""`--fail-on`, which lets a command fail a build."""

from typing import Annotated, Any

import typer

FAILED = 3  # the exit status. An error has 1, and a wrong usage 2

FailOn = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B", help=f"Afterwards, exit with {FAILED} if a result is one of these."
    ),
]


def exit_if_failed(counts: dict[str, Any]) -> None:
    """Show the first rows at fault and exit, if a command's counts have any."""
    from parasure.common.console import printable, say

    failed = counts.get("failed")
    if not (failed and failed["rows"]):
        return
    say(f"Failed: {failed['rows']:,} of {counts['rows']:,} rows, by --fail-on.")
    for row in failed["first"]:
        first, second = map(printable, row["texts"])
        say(f"row {row['row']}: {row['outcome']}\n  1: {first}\n  2: {second}")
    raise typer.Exit(FAILED)
