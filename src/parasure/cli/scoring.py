"""`parasure score` and `parasure report`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from parasure.cli.gate import FailOn, exit_if_failed
from parasure.cli.options import (
    AsJson,
    Cluster,
    Columns,
    Explain,
    Explainer,
    Out,
    Significance,
    Sources,
    StateFolder,
    Verbatim,
    comma_separated,
    loaded_scorer,
    option_groups,
    pair_options,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer
    from parasure.tables.options import ReadOptions


@option_groups(options=pair_options, scorer=loaded_scorer)
def score(
    *,
    source: Sources,
    output: Out,
    significance: Significance = "0.1",
    scorer: "Scorer",
    explain: Explain = False,
    fail_on: FailOn = None,
    as_json: AsJson = False,
    explainer: Explainer = None,
    options: "ReadOptions",
    verbatim: Verbatim = False,
    state: StateFolder = None,
    cluster: Cluster = None,
) -> None:
    """Score every pair. After an interruption, the same command resumes."""
    from parasure.scoring.job import score_file

    counts = score_file(
        scorer,
        source,
        output,
        significance,
        verbatim=verbatim,
        options=options,
        state=state,
        cluster=cluster,
        explain=explain,
        explainer=explainer,
        fail_on=comma_separated(fail_on),
    )
    if as_json:
        typer.echo(json.dumps(counts))
    exit_if_failed(counts)


def report(
    scored: Annotated[str, typer.Argument(metavar="SCORED", help="What `score` or `mine` wrote.")],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="PAGE", help="Default: SCORED's name, with .html."),
    ] = None,
    rows: Annotated[
        int,
        typer.Option("--rows", "-n", min=0, max=5000, metavar="N", help="The most rows to list."),
    ] = 300,
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The bundle that scored it, to test a CSV for drift."),
    ] = None,
    columns: Columns = None,
) -> None:
    """Write a page about a scored file, with the rows that are most worth a look."""
    from parasure.reports.scored_page import write_review

    write_review(scored, output, rows, model=model, columns=columns)
