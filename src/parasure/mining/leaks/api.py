"""`parasure.leaks`."""

from collections.abc import Sequence
from typing import Any, Unpack, overload

import polars as pl

from parasure.common.calls import public
from parasure.common.labels import label_list
from parasure.mining.leaks.job import find_leaks
from parasure.scoring.gate import check_has_summary
from parasure.scoring.models import Model, as_scorer
from parasure.tables.locations import PathOrUrl
from parasure.tables.options import ColumnChoice, ListOptions, Reading
from parasure.tables.staging import Data, Summary, staging


@overload
def leaks(test: Data, against: Data, output: None = None, **options: Any) -> pl.DataFrame: ...
@overload
def leaks(test: Data, against: Data, output: PathOrUrl, **options: Any) -> Summary: ...
@public  # type: ignore[misc]
def leaks(
    test: Data,
    against: Data,
    output: PathOrUrl | None = None,
    *,
    clean: PathOrUrl | None = None,
    model: Model = None,
    fail_on: str | Sequence[str] | None = None,
    column: ColumnChoice = None,
    id_column: str | int | None = None,
    against_column: ColumnChoice = None,
    against_id_column: str | int | None = None,
    against_split: str | None = None,
    documents: bool = False,
    verbatim: bool = False,
    state: PathOrUrl | None = None,
    **reading: Unpack[Reading],
) -> pl.DataFrame | Summary:
    """Find the test records that are in a training set, even in other words.

    In doubt, a record is flagged. The verdicts have no guaranteed error rate.

    Args:
        test: A list of strings or of records, a table, or the path, glob or URL of files.
        against: The training set, in any of those forms. Files stream, so they may be of any size.
        output: A file or folder to stream the rows into, in place of returning them.
        clean: A file to write the test records to that have not leaked.
        model: A `Scorer`, or what `Scorer.load` takes. The default is `models/spt` where that
            exists, and otherwise `general`.
        fail_on: With `output`, the verdicts to count under `failed` in the summary.
        column: The texts' column or nested field, if it isn't found. Several are compared together.
        id_column: The column of ids. The default is one named `id`.
        against_column: The columns to search in the training set. The default is all of them.
        against_id_column: The training set's column of ids.
        against_split: The training set's split, if it is a data set on the Hub.
        documents: Whether a `.txt` file of the training set is one record, and not one a line.
        verbatim: Whether to leave would-be formulas unescaped in a CSV or TSV output.
        state: A folder for what an interrupted job needs to resume. The default is beside `output`.
        **reading: How to read a file, if that isn't detected: `header`, `separator`,
            `quoting`, `encoding`, `sheet` and `split`, as in docs/files.md.

    Returns:
        Each test record with its `verdict` (`copy`, `contained`, `paraphrase`, `variant` or
        `clean`) and the training record that it matches. With `output`, a `Summary`.

    Raises:
        ParasureError: A set can't be read, an argument is wrong, or a model can't be loaded.

    Example:
        >>> test = ["What is the capital of Peru?", "Who painted the ceiling?"]
        >>> parasure.leaks(test, against=["Q: what is the capital of Peru"])["verdict"].to_list()
        ['copy', 'clean']
    """
    options = ListOptions.of(column=column, id_column=id_column, **reading)
    of_train = {"column": against_column, "id_column": against_id_column, "split": against_split}
    train_options = ListOptions.of(**{**reading, **of_train}, documents=documents)
    check_has_summary(fail_on, output)
    with staging() as staged:
        sets = staged.sources(test, "test", "texts"), staged.sources(against, "against", "texts")
        counts = find_leaks(
            as_scorer(model),
            *sets,
            staged.target(output),
            clean=clean,
            options=options,
            train_options=train_options,
            verbatim=verbatim,
            state=state,
            fail_on=label_list(fail_on),
        )
        return staged.outcome(output, counts)
