"""The commands. Each imports what it needs when it runs, so that all of them start quickly."""

import json
import logging
import sys
from typing import Annotated

import typer

from parasure.cli import labels
from parasure.cli.mining import deduplicate, mine
from parasure.cli.operating import doctor, init, run, serve
from parasure.cli.options import (
    DEFAULT_MODEL,
    AsJson,
    Cluster,
    Columns,
    Device,
    Encoding,
    Explain,
    Explainer,
    Fast,
    Header,
    KeepGoing,
    Model,
    Out,
    Precision,
    Quoting,
    Separator,
    Sheet,
    Significance,
    Sources,
    Split,
    StateFolder,
    Verbatim,
)
from parasure.cli.runs import diff, rollback, runs
from parasure.common.errors import short_errors

app = typer.Typer(
    help="Say how two sentences relate, and how sure that is.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def score(
    source: Sources,
    output: Out,
    model: Model = DEFAULT_MODEL,
    significance: Significance = "0.1",
    columns: Columns = None,
    fast: Fast = False,
    device: Device = "auto",
    precision: Precision = "auto",
    verbatim: Verbatim = False,
    header: Header = None,
    separator: Separator = None,
    quoting: Quoting = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    split: Split = None,
    keep_going: KeepGoing = False,
    state: StateFolder = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
    explain: Explain = False,
    explainer: Explainer = None,
) -> None:
    """Score every pair. After an interruption, the same command resumes."""
    from parasure.conformal.significance import parse_significance
    from parasure.scoring.job import score_file
    from parasure.scoring.scorer import Scorer
    from parasure.tables.options import from_flags

    if cluster:
        logging.disable(logging.ERROR)  # Dask logs a traceback for each fault that we report
    options = from_flags(
        header=header,
        separator=separator,
        quoting=quoting,
        encoding=encoding,
        sheet=sheet,
        split=split,
        keep_going=keep_going,
    )
    counts = score_file(
        Scorer.load(model, fast, device=device, precision=precision),
        source,
        output,
        parse_significance(str(significance)),
        columns,
        verbatim,
        options=options,
        state=state,
        cluster=cluster,
        explain=explain,
        explainer=explainer,
    )
    if as_json:
        typer.echo(json.dumps(counts))


@app.command()
def compare(
    sentence1: str,
    sentence2: str,
    model: Model = DEFAULT_MODEL,
    significance: Significance = "0.1",
    fast: Fast = False,
    device: Device = "cpu",  # starting a GPU takes far longer than one pair
    precision: Precision = "auto",
    explain: Annotated[bool, typer.Option(help="Say why, and mark the words.")] = True,
    explainer: Explainer = None,
) -> None:
    """Say how two sentences relate, and why."""
    from parasure.cli.starting import load_for_one_pair
    from parasure.cli.verdict import describe
    from parasure.conformal.predictors import is_cross
    from parasure.conformal.significance import parse_significance

    scorer = load_for_one_pair(model, fast, device, precision, explain)
    level, bundle = parse_significance(str(significance)), scorer.bundle
    pair, explainer = (sentence1, sentence2), explainer if explain else None
    result = scorer.score([pair], level, explain=explain, explainer=explainer).row(0, named=True)
    typer.echo(describe(result, bundle.manifest, level, is_cross(bundle.record.predictor)))


@app.command()
def report(
    scored: Annotated[str, typer.Argument(metavar="SCORED", help="What `score` or `mine` wrote.")],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="PAGE", help="Default: SCORED's name, with .html."),
    ] = None,
    rows: Annotated[
        int, typer.Option("--rows", "-n", min=0, max=5000, help="The most rows to list.")
    ] = 300,
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The bundle that scored it, to test a CSV for drift."),
    ] = None,
    columns: Columns = None,
) -> None:
    """Write a page about a scored file, with the rows that are most worth a look."""
    from parasure.review.page import write_review

    write_review(scored, output, rows, model=model, columns=columns)


for command in (mine, deduplicate, labels.sample, labels.calibrate, labels.evaluate, labels.select):
    app.command()(command)


for other in (labels.adapt, init, run, serve, doctor, runs, diff, rollback):
    app.command()(other)


def main() -> None:
    with short_errors():
        try:
            raise SystemExit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
        except typer.TyperException as error:  # Typer would print the usage too
            print(f"error: {error.format_message()} Add --help for the usage.", file=sys.stderr)
            raise SystemExit(error.exit_code) from None
