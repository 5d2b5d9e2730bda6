"""`parasure leaks`."""

from typing import TYPE_CHECKING, Annotated

import typer

import parasure
from parasure.cli.gate import FailOn, finish
from parasure.cli.mining import Column, IdColumn
from parasure.cli.options import (
    AsJson,
    Keywords,
    Out,
    StateFolder,
    Verbatim,
    existing,
    file_options,
    files,
    loaded_scorer,
    option_groups,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer


@option_groups(options=file_options, scorer=loaded_scorer)
def leaks(
    *,
    test: Annotated[
        list[str],
        typer.Argument(metavar="TEST", callback=existing, help="A table, or one text a line."),
    ],
    against: Annotated[
        list[str],
        typer.Option(
            metavar="TRAIN", callback=existing, help="Tables, lists or documents, of any size."
        ),
    ],
    output: Out,
    clean: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the test records that stay.")
    ] = None,
    fail_on: FailOn = None,
    as_json: AsJson = False,
    column: Column = None,
    id_column: IdColumn = None,
    against_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="In TRAIN. Default: every field.")
    ] = None,
    against_id_column: IdColumn = None,
    against_split: Annotated[
        str | None, typer.Option(metavar="NAME", help="TRAIN's split, if it is a data set.")
    ] = None,
    documents: Annotated[
        bool, typer.Option("--documents", help="In TRAIN, read each .txt file as one record.")
    ] = False,
    scorer: "Scorer",
    options: Keywords,
    verbatim: Verbatim = False,
    state: StateFolder = None,
) -> None:
    """Find the test records that are in a training set. After an interruption, it resumes."""
    summary = parasure.leaks(
        files(test),
        files(against),
        output,
        clean=clean,
        model=scorer,
        fail_on=fail_on,
        column=column,
        id_column=id_column,
        against_column=against_column,
        against_id_column=against_id_column,
        against_split=against_split,
        documents=documents,
        verbatim=verbatim,
        state=state,
        **options,
    )
    finish(summary.counts, as_json)
