"""The options that several commands share."""

import inspect
import logging
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer
    from parasure.tables.staging import FileNames

Command = Callable[..., Any]
Keywords = dict[str, Any]  # what a group of options passes on to the library


def _significance(text: str) -> Any:
    from parasure.conformal.significance import parse_significance

    return parse_significance(text)


def existing(given: str | list[str] | None) -> str | list[str] | None:
    """Check an argument's paths as it is parsed, before any model is loaded."""
    from parasure.tables.inputs import check_exist

    check_exist([given] if isinstance(given, str) else given or [])
    return given


def _quieten_dask(address: str | None) -> str | None:
    if address:
        logging.disable(logging.ERROR)  # Dask logs a traceback for each fault that we report
    return address


DEFAULT_MODEL = "Default: models/spt if it exists, or else general."
Model = Annotated[
    str | None,
    typer.Option(
        metavar="DIR",
        help=f"general, a bundle's folder or URL, or models:/parasure@champion. {DEFAULT_MODEL}",
    ),
]
Significance = Annotated[
    Any,
    typer.Option(
        metavar="RATE",
        parser=_significance,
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
    bool, typer.Option("--explain", help="Add an explanation, its evidence, and what changed.")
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
        callback=existing,
        help="Files, folders, globs or URLs, hf://OWNER/NAME, or - for standard input.",
    ),
]
Columns = Annotated[
    tuple[str, str] | None,
    typer.Option(metavar="A B", help="The text columns, by name or 0-based position."),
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
    str | None,
    typer.Option(metavar="ADDRESS", callback=_quieten_dask, help="A Dask cluster's scheduler."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]


def files(names: list[str]) -> "FileNames":
    """Mark arguments as the names of files, which the library would otherwise take as texts."""
    from parasure.tables.staging import FileNames

    return FileNames(names)


def option_groups(**groups: Command) -> Callable[[Command], Command]:
    """Give a command the options of each group function, in place of the parameter of that name.

    The command receives what the group function returns for them.
    """

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}
        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, declared in inspect.signature(command).parameters.items()
            for parameter in members.get(name, {name: declared}).values()
        ]

        @wraps(command)
        def run(**values: Any) -> Any:
            for name, group in groups.items():
                values[name] = group(**{option: values.pop(option) for option in members[name]})
            return command(**values)

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def loaded_scorer(
    model: Model = None,
    fast: Fast = False,
    device: Device = "auto",
    precision: Precision = "auto",
) -> "Scorer":
    """Load the model that these options choose."""
    from parasure.scoring.scorer import Scorer

    return Scorer.load(model, fast, device=device, precision=precision)


def _text_option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def file_options(
    header: Annotated[str | None, _text_option("LINE|none", "The header's line, from 1.")] = None,
    separator: Annotated[str | None, _text_option("CHAR", "Such as ';' or tab.")] = None,
    quoting: Annotated[
        str | None, _text_option("csv|backslash|none", "With none, quotes are text.")
    ] = None,
    encoding: Annotated[str | None, _text_option("NAME", "Such as cp1251.")] = None,
    sheet: Annotated[str | None, _text_option("NAME", "A workbook's sheet.")] = None,
    split: Annotated[str | None, _text_option("NAME", "A data set's split.")] = None,
) -> Keywords:
    """Check the options that say how any table is read."""
    from parasure.tables.options import from_flags

    options = {"header": header, "separator": separator, "quoting": quoting}
    options |= {"encoding": encoding, "sheet": sheet, "split": split}
    from_flags(**options)  # before a model is loaded
    return options


@option_groups(options=file_options)
def pair_options(
    *,
    columns: Columns = None,
    options: Keywords,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Go on although most first records are bad.")
    ] = False,
) -> Keywords:
    """Add the options that only a table of pairs has."""
    return options | {"columns": columns or None, "keep_going": keep_going}
