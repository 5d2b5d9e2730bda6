"""The commands that work with a user's own labels."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from parasure.cli.options import (
    DEFAULT_MODEL,
    AsJson,
    Columns,
    Device,
    Out,
    Precision,
    Significance,
    Sources,
    Verbatim,
    comma_separated,
    loaded_scorer,
    option_groups,
    pair_options,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer
    from parasure.tables.options import ReadOptions


Labelled = Annotated[str, typer.Argument(metavar="LABELLED", help="Pairs with a label each.")]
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
    options: "ReadOptions",
) -> None:
    """Draw a random sheet to label, from pairs or from a scored file."""
    from parasure.labelling.sample import draw_sheet
    from parasure.runtime.bundle import manifest_at
    from parasure.runtime.general import SHIPPED
    from parasure.runtime.model_uri import is_general

    labels = manifest_at(SHIPPED if is_general(model) else model).labels if model else None
    draw_sheet(source, output, rows, significance, labels=labels, seed=seed, options=options)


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
    options: "ReadOptions",
) -> None:
    """Make a new bundle whose error rate holds on pairs like these. Nothing is trained."""
    from parasure.export.recalibrate import calibrate_on
    from parasure.runtime.general import default_model

    how = {"predictor": predictor, "measure": measure, "smoothed": smoothed, "keep_rows": keep_rows}
    calibrate_on(
        labelled,
        output,
        default_model() if model is None else model,
        label_map=label_map,
        label_column=label_column,
        validation=validation,
        options=options,
        significance=significance,
        changes={name: value for name, value in how.items() if value is not None},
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
    options: "ReadOptions",
) -> None:
    """Add a calibration for this machine's GPU or processor to a bundle."""
    from parasure.export.adapt_rows import adapt_bundle
    from parasure.runtime.backends import BackendOptions

    adapt_bundle(
        model,
        BackendOptions(False, device, precision),
        splits=splits,
        labelled=labelled,
        validation=validation,
        label_column=label_column,
        options=options,
    )


@option_groups(options=pair_options, scorer=loaded_scorer)
def evaluate(
    *,
    labelled: Labelled,
    scorer: "Scorer",
    significance: Significance = "0.1",
    label_column: LabelColumn = None,
    as_json: AsJson = False,
    options: "ReadOptions",
) -> None:
    """Measure accuracy, each class's error and the set sizes on labelled pairs."""
    from parasure.cli.descriptions import describe_figures
    from parasure.evaluation.labelled import measure
    from parasure.tables.labelled import read_labelled

    rows = read_labelled(labelled, scorer.labels, options, label_column)
    figures = measure(scorer.bundle, rows, significance)
    typer.echo(json.dumps(figures) if as_json else describe_figures(figures))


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
    from parasure.labelling.select import select_file
    from parasure.tables.options import from_flags

    counts = select_file(
        scored,
        output,
        comma_separated(label),
        fdr,
        model=model,
        labelled=labelled,
        label_column=label_column,
        columns=columns,
        encoding=from_flags(encoding=encoding).encoding,
        verbatim=verbatim,
    )
    if as_json:
        typer.echo(json.dumps(counts))
