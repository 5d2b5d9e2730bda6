"""The commands. Each imports what it needs when it runs, so that all of them start quickly."""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from parasure.common.errors import short_errors

app = typer.Typer(
    help="Say how two sentences relate, and how sure that is.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

DEFAULT_MODEL = "models/spt"
Model = Annotated[str, typer.Option(metavar="DIR", help="The folder or URL of a model bundle.")]
Significance = Annotated[
    float, typer.Option(help="The share of prediction sets that may miss the true label.")
]
Fast = Annotated[bool, typer.Option("--fast", help="Let a small model answer the easy pairs.")]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda|cuda:N|mps", help="Where to run.")]
Precision = Annotated[
    str, typer.Option(metavar="NAME", help="int8, float16, bfloat16, float32, or the quickest.")
]


@app.command()
def score(
    source: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT",
            help="Files, folders, globs or URLs, hf://OWNER/NAME, or - for standard input.",
        ),
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .parquet, .csv, .tsv, .jsonl or .xlsx file, or a folder/ for Parquet parts.",
        ),
    ],
    model: Model = DEFAULT_MODEL,
    significance: Significance = 0.1,
    columns: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="The text columns, by name or 0-based position."),
    ] = None,
    fast: Fast = False,
    device: Device = "auto",
    precision: Precision = "auto",
    verbatim: Annotated[
        bool,
        typer.Option("--verbatim", help="In CSV and TSV, don't escape would-be formulas."),
    ] = False,
    header: Annotated[
        str | None, typer.Option(metavar="LINE|none", help="The header's line, from 1.")
    ] = None,
    separator: Annotated[
        str | None, typer.Option(metavar="CHAR", help="Such as ';' or tab.")
    ] = None,
    quoting: Annotated[
        str | None, typer.Option(metavar="csv|backslash|none", help="With none, quotes are text.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1251.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="A data set's split.")] = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Go on although most first records are bad.")
    ] = False,
    state: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="A folder or URL for resume state. Default: beside OUT."),
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The scheduler of a Dask cluster.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the counts as JSON on standard output.")
    ] = False,
) -> None:
    """Score every pair. After an interruption, the same command resumes."""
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
        significance,
        columns,
        verbatim,
        options=options,
        state=state,
        cluster=cluster,
    )
    if as_json:
        typer.echo(json.dumps(counts))


@app.command()
def compare(
    sentence1: str,
    sentence2: str,
    model: Model = DEFAULT_MODEL,
    significance: Significance = 0.1,
    fast: Fast = False,
    device: Device = "cpu",  # starting a GPU takes far longer than one pair
    precision: Precision = "auto",
) -> None:
    """Say how two sentences relate."""
    from parasure.cli.starting import load_for_one_pair
    from parasure.cli.verdict import describe

    scorer = load_for_one_pair(model, fast, device, precision)
    result = scorer.score([(sentence1, sentence2)], significance).row(0, named=True)
    typer.echo(describe(result, scorer.bundle.manifest, significance))


@app.command()
def adapt(
    model: Annotated[
        str, typer.Option(metavar="DIR", help="The folder of a model bundle.")
    ] = DEFAULT_MODEL,
    device: Device = "auto",
    precision: Precision = "auto",
    splits: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's data/splits, if the bundle holds no rows."),
    ] = None,
) -> None:
    """Add a calibration for this machine's GPU or processor to a bundle."""
    from parasure.cli.adapting import adapt_bundle
    from parasure.runtime.choice import Wish

    adapt_bundle(model, Wish(False, device, precision), splits)


@app.command()
def run() -> None:
    """Run the pipeline as a Prefect flow, one task a stage."""
    from parasure.flows.launch import launch

    launch()


def main() -> None:
    with short_errors():
        try:
            raise SystemExit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
        except typer.TyperException as error:  # Typer would print the usage too
            print(f"error: {error.format_message()} Add --help for the usage.", file=sys.stderr)
            raise SystemExit(error.exit_code) from None
