"""The commands that work with a user's own labels."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import parasure
from parasure.cli.gate import finish
from parasure.cli.options import (
    DEFAULT_MODEL,
    AsJson,
    Columns,
    Device,
    Keywords,
    Out,
    Precision,
    Significance,
    Sources,
    Verbatim,
    existing,
    files,
    loaded_scorer,
    option_groups,
    pair_options,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer


Labelled = Annotated[
    str, typer.Argument(metavar="LABELLED", callback=existing, help="Pairs with a label each.")
]
LabelColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The labels' column, by name or position.")
]


@option_groups(options=pair_options)
def sample(
    *,
    source: Sources,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="SHEET", help="Such as sheet.xlsx.")
    ],
    rows: Annotated[int, typer.Option("--rows", "-n", help="How many to draw.")] = 500,
    significance: Significance = "0.1",
    seed: Annotated[int, typer.Option(help="Another gives another sample.")] = 0,
    model: Annotated[
        str | None, typer.Option(metavar="DIR", help="A bundle, to name its labels.")
    ] = None,
    options: Keywords,
) -> None:
    """Draw a random sheet to label, from pairs or from a scored file."""
    parasure.sample(
        files(source),
        output,
        rows=rows,
        seed=seed,
        significance=significance,
        model=model,
        **options,
    )


@option_groups(options=pair_options)
def calibrate(
    *,
    labelled: Labelled,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="NEW_BUNDLE", help="A folder to write.")
    ],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help=f"A bundle, or a Hugging Face pair classifier. {DEFAULT_MODEL}"
        ),
    ] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="With general, also calibrate its student for --fast.")
    ] = False,
    label_column: LabelColumn = None,
    label_map: Annotated[
        str | None,
        typer.Option(
            metavar="OUTPUT=LABEL,...", help="A label for each of a classifier's outputs."
        ),
    ] = None,
    validation: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Other labelled pairs, for the temperature and int8."),
    ] = None,
    significance: Significance = "0.1",
    predictor: Annotated[
        str | None, typer.Option(metavar="mondrian|inductive", help="Default: the bundle's.")
    ] = None,
    measure: Annotated[
        str | None, typer.Option(metavar="softmax|logit", help="Default: the bundle's.")
    ] = None,
    smoothed: Annotated[
        bool | None, typer.Option(help="Smooth the p-values. Default: as the bundle does.")
    ] = None,
    keep_rows: Annotated[bool, typer.Option(help="Keep the pairs' text in the bundle.")] = False,
    options: Keywords,
) -> None:
    """Make a new bundle whose error rate holds on pairs like these. Nothing is trained."""
    parasure.calibrate(
        labelled,
        output,
        model=model,
        fast=fast,
        significance=significance,
        label_column=label_column,
        label_map=label_map,
        validation=validation,
        predictor=predictor,
        measure=measure,
        smoothed=smoothed,
        keep_rows=keep_rows,
        **options,
    )


@option_groups(options=pair_options)
def adapt(
    *,
    model: Annotated[
        str, typer.Option(metavar="DIR", help="The folder of a model bundle.")
    ] = "models/spt",
    device: Device = "auto",
    precision: Precision = "auto",
    splits: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The data/splits of its run. Default: the workspace's."),
    ] = None,
    labelled: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The pairs that `parasure calibrate` made it from."),
    ] = None,
    validation: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Other labelled pairs, to check half precision on."),
    ] = None,
    label_column: LabelColumn = None,
    options: Keywords,
) -> None:
    """Add a calibration for this machine's GPU or processor to a bundle."""
    from parasure.export.adapt_rows import adapt_bundle
    from parasure.runtime.backends import BackendOptions
    from parasure.tables.options import from_flags

    adapt_bundle(
        model,
        BackendOptions(False, device, precision),
        splits=splits,
        labelled=labelled,
        validation=validation,
        label_column=label_column,
        options=from_flags(**options),
    )


@option_groups(options=pair_options, scorer=loaded_scorer)
def evaluate(
    *,
    labelled: Labelled,
    scorer: "Scorer",
    significance: Significance = "0.1",
    label_column: LabelColumn = None,
    as_json: AsJson = False,
    options: Keywords,
) -> None:
    """Measure accuracy, each class's error and the set sizes on labelled pairs."""
    evaluation = parasure.evaluate(
        labelled, model=scorer, significance=significance, label_column=label_column, **options
    )
    typer.echo(json.dumps(evaluation.figures) if as_json else evaluation)


def select(
    scored: Annotated[str, typer.Argument(metavar="SCORED", help="What `parasure score` wrote.")],
    output: Out,
    label: Annotated[list[str], typer.Option(metavar="A,B", help="The wanted labels.")],
    fdr: Annotated[
        float, typer.Option(help="The share of selected rows that may have another label.")
    ] = 0.05,
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The bundle that scored it, if not the usual one."),
    ] = None,
    labelled: Annotated[
        str | None,
        typer.Option(metavar="SHEET", help="A random sample of SCORED, labelled yes or no."),
    ] = None,
    label_column: LabelColumn = None,
    columns: Columns = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet's, such as cp1252.")
    ] = None,
    verbatim: Verbatim = False,
    as_json: AsJson = False,
) -> None:
    """Keep the rows with the wanted labels, with a bounded share of mistakes."""
    summary = parasure.select(
        scored,
        output,
        label=label,
        fdr=fdr,
        labelled=labelled,
        model=model,
        label_column=label_column,
        columns=columns,
        encoding=encoding,
        verbatim=verbatim,
    )
    finish(summary.counts, as_json)
