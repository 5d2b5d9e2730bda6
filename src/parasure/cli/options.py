"""The options that several commands share."""

from typing import Annotated

import typer

DEFAULT_MODEL = "models/spt"
Model = Annotated[
    str,
    typer.Option(metavar="DIR", help="A bundle's folder or URL, or models:/parasure@champion."),
]
Significance = Annotated[
    str,
    typer.Option(
        metavar="RATE",
        help="The share of prediction sets that may miss the true label. "
        "A label can have its own: 0.1,contradiction=0.02.",
    ),
]
Fast = Annotated[bool, typer.Option("--fast", help="Let a small model answer the easy pairs.")]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda|cuda:N|mps", help="Where to run.")]
Precision = Annotated[
    str, typer.Option(metavar="NAME", help="int8, float16, bfloat16, float32, or the quickest.")
]
Explain = Annotated[
    bool, typer.Option("--explain", help="Add the columns explanation and evidence.")
]
Explainer = Annotated[
    str | None,
    typer.Option(
        metavar="grounded|generated|DIR", help="Explain in fixed phrases, or with a trained model."
    ),
]

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="Files, folders, globs or URLs, hf://OWNER/NAME, or - for standard input.",
    ),
]
Columns = Annotated[
    tuple[str, str] | None,
    typer.Option(metavar="A B", help="The text columns, by name or 0-based position."),
]
Header = Annotated[str | None, typer.Option(metavar="LINE|none", help="The header's line, from 1.")]
Separator = Annotated[str | None, typer.Option(metavar="CHAR", help="Such as ';' or tab.")]
Quoting = Annotated[
    str | None, typer.Option(metavar="csv|backslash|none", help="With none, quotes are text.")
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1251.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")]
Split = Annotated[str | None, typer.Option(metavar="NAME", help="A data set's split.")]
KeepGoing = Annotated[
    bool, typer.Option("--keep-going", help="Go on although most first records are bad.")
]

Out = Annotated[
    str,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A .parquet, .csv, .tsv, .jsonl or .xlsx file, or a folder/ for Parquet parts.",
    ),
]
Verbatim = Annotated[
    bool, typer.Option("--verbatim", help="In CSV and TSV, don't escape would-be formulas.")
]
StateFolder = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="A folder or URL for resume state. Default: beside OUT."),
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="The scheduler of a Dask cluster.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]
