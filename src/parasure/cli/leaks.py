"""`parasure leaks`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from parasure.cli.gate import FailOn, exit_if_failed
from parasure.cli.mining import Column, IdColumn
from parasure.cli.options import (
    AsJson,
    Out,
    StateFolder,
    Verbatim,
    comma_separated,
    file_options,
    loaded_scorer,
    option_groups,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer
    from parasure.tables.options import ReadOptions


@option_groups(options=file_options, scorer=loaded_scorer)
def leaks(
    *,
    test: Annotated[list[str], typer.Argument(metavar="TEST", help="A table, or one text a line.")],
    against: Annotated[
        list[str], typer.Option(metavar="TRAIN", help="Tables, lists or documents, of any size.")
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
    options: "ReadOptions",
    verbatim: Verbatim = False,
    state: StateFolder = None,
) -> None:
    """Find the test records that are in a training set. After an interruption, it resumes."""
    from parasure.mining.leaks.job import find_leaks
    from parasure.tables.options import ListOptions

    of_test: dict[str, Any] = options.model_dump() | {"column": column, "id_column": id_column}
    of_train = of_test.copy()
    of_train |= {"column": against_column, "id_column": against_id_column}
    of_train |= {"split": against_split, "documents": documents}
    counts = find_leaks(
        scorer,
        test,
        against,
        output,
        clean=clean,
        options=ListOptions(**of_test),
        train_options=ListOptions(**of_train),
        verbatim=verbatim,
        state=state,
        fail_on=comma_separated(fail_on),
    )
    if as_json:
        typer.echo(json.dumps(counts))
    exit_if_failed(counts)
