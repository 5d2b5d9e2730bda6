"""The commands. Each imports what it needs when it runs, so that all of them start quickly."""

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

DEFAULT_MODEL = Path("models/spt")
Model = Annotated[Path, typer.Option(help="The folder of a model bundle.")]
Significance = Annotated[
    float, typer.Option(help="The share of prediction sets that may miss the true label.")
]
Fast = Annotated[bool, typer.Option("--fast", help="Use the bundle's fast model, if it has one.")]


@app.command()
def score(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A CSV, TSV, JSONL or Parquet file of pairs.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The results. The extension sets the format.")
    ],
    model: Model = DEFAULT_MODEL,
    significance: Significance = 0.1,
    columns: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="The text columns, by name or 0-based position."),
    ] = None,
    fast: Fast = False,
    verbatim: Annotated[
        bool,
        typer.Option("--verbatim", help="In CSV and TSV, don't escape would-be formulas."),
    ] = False,
) -> None:
    """Score every pair in a file."""
    from parasure.scoring.job import score_file
    from parasure.scoring.scorer import Scorer

    score_file(Scorer.load(model, fast), source, output, significance, columns, verbatim)


@app.command()
def compare(
    sentence1: str,
    sentence2: str,
    model: Model = DEFAULT_MODEL,
    significance: Significance = 0.1,
    fast: Fast = False,
) -> None:
    """Say how two sentences relate."""
    from parasure.cli.verdict import describe
    from parasure.scoring.scorer import Scorer

    scorer = Scorer.load(model, fast)
    result = scorer.score([(sentence1, sentence2)], significance).row(0, named=True)
    typer.echo(describe(result, scorer.bundle.manifest, significance))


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
