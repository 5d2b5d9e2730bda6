"""`parasure score` and `parasure report`."""

from typing import TYPE_CHECKING, Annotated

import typer

import parasure
from parasure.cli.gate import FailOn, finish
from parasure.cli.options import (
    AsJson,
    Cluster,
    Columns,
    Explain,
    Explainer,
    Keywords,
    Out,
    Significance,
    Sources,
    StateFolder,
    Verbatim,
    files,
    loaded_scorer,
    option_groups,
    pair_options,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer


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
    options: Keywords,
    verbatim: Verbatim = False,
    state: StateFolder = None,
    cluster: Cluster = None,
) -> None:
    """Score every pair. After an interruption, the same command resumes."""
    summary = parasure.score(
        files(source),
        output,
        significance=significance,
        model=scorer,
        explain=explain,
        explainer=explainer,
        fail_on=fail_on,
        verbatim=verbatim,
        state=state,
        cluster=cluster,
        **options,
    )
    finish(summary.counts, as_json)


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
    from parasure.reports.scored_page import page_beside

    parasure.report(scored, output or page_beside(scored), rows=rows, model=model, columns=columns)
