"""`parasure mine` and `parasure deduplicate`."""

import json
import logging
from typing import Annotated, Any, Literal

import typer

from parasure.cli.options import (
    DEFAULT_MODEL,
    AsJson,
    Cluster,
    Device,
    Encoding,
    Explain,
    Explainer,
    Fast,
    Header,
    Model,
    Out,
    Precision,
    Quoting,
    Separator,
    Sheet,
    Significance,
    Split,
    StateFolder,
    Verbatim,
)

Texts = Annotated[
    list[str],
    typer.Argument(metavar="TEXTS", help="One text a line, or whatever `score` takes as input."),
]
Against = Annotated[
    list[str] | None,
    typer.Option(metavar="OTHER", help="Compare with this list, such as a training set."),
]
Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="The texts' column, by name or 0-based position, or a nested field such as "
        "messages.user. Several are compared together.",
    ),
]
OtherColumns = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="In OTHER, if they differ.")
]
Label = Annotated[
    list[str] | None,
    typer.Option(metavar="A,B", help="The labels that remove a text. Default: precise."),
]
IdColumn = Annotated[str | None, typer.Option(metavar="NAME", help="Default: one named id.")]
OtherColumn = Annotated[str | None, typer.Option(metavar="NAME", help="In OTHER, if it differs.")]


def mine(
    context: typer.Context,
    texts: Texts,
    output: Out,
    against: Against = None,
    only: Annotated[
        Literal["contradictions", "duplicates"] | None,
        typer.Option(help="Write only these pairs: of duplicates, one for each proposed removal."),
    ] = None,
    groups: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the groups of paraphrases.")
    ] = None,
    deduplicated: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write TEXTS without its duplicates.")
    ] = None,
    label: Label = None,
    neighbours: Annotated[
        int | None,
        typer.Option(min=1, max=1000, metavar="N", help="The most candidates from each text: 20."),
    ] = None,
    min_similarity: Annotated[
        float | None,
        typer.Option(min=-1, max=1, metavar="COSINE", help="The least for a candidate: 0.55."),
    ] = None,
    embedder: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="A sentence-transformers model.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Stop after the estimate of the time.")
    ] = False,
    model: Model = DEFAULT_MODEL,
    significance: Significance = "0.1",
    fast: Fast = False,
    device: Device = "auto",
    precision: Precision = "auto",
    explain: Explain = False,
    explainer: Explainer = None,
    column: Column = None,
    id_column: IdColumn = None,
    against_column: OtherColumns = None,
    against_id_column: OtherColumn = None,
    header: Header = None,
    separator: Separator = None,
    quoting: Quoting = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    split: Split = None,
    against_split: OtherColumn = None,
    verbatim: Verbatim = False,
    state: StateFolder = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Find the related pairs in a list of texts. After an interruption, it resumes."""
    from parasure.common.errors import ParameterError
    from parasure.conformal.significance import parse_significance
    from parasure.mining.job import mine_file
    from parasure.mining.settings import Search
    from parasure.scoring.scorer import Scorer

    if min_similarity != min_similarity:
        raise ParameterError("--min-similarity is no number. Give one from -1 to 1.")
    if cluster:
        logging.disable(logging.ERROR)  # Dask logs a traceback for each fault that we report
    search = {name: context.params[name] for name in Search.model_fields}
    counts = mine_file(
        Scorer.load(model, fast, device=device, precision=precision),
        texts,
        output,
        parse_significance(significance),
        against=against or (),
        **_reading(context.params),
        search=Search(**{name: value for name, value in search.items() if value is not None}),
        only=only,
        labels=",".join(label).split(",") if label else None,
        groups=groups,
        deduplicated=deduplicated,
        explain=explain,
        explainer=explainer,
        verbatim=verbatim,
        state=state,
        cluster=cluster,
        dry_run=dry_run,
    )
    if as_json:
        typer.echo(json.dumps(counts))


def deduplicate(
    context: typer.Context,
    texts: Texts,
    pairs: Annotated[
        list[str],
        typer.Option(metavar="FILE", help="What `mine` wrote, what `select` chose, or both."),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="OUT", help="A table, or a .txt file.")
    ],
    against: Against = None,
    label: Label = None,
    column: Column = None,
    id_column: IdColumn = None,
    against_column: OtherColumns = None,
    against_id_column: OtherColumn = None,
    header: Header = None,
    separator: Separator = None,
    quoting: Quoting = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    split: Split = None,
    against_split: OtherColumn = None,
    verbatim: Verbatim = False,
    as_json: AsJson = False,
) -> None:
    """Write TEXTS without the duplicates that the pairs name. No model runs."""
    from parasure.mining.deduplicate import deduplicate_file

    counts = deduplicate_file(
        texts,
        pairs,
        output,
        against=against or (),
        labels=",".join(label).split(",") if label else None,
        verbatim=verbatim,
        **_reading(context.params),
    )
    if as_json:
        typer.echo(json.dumps(counts))


def _reading(flags: dict[str, Any]) -> dict[str, Any]:
    from parasure.tables.options import ListOptions, among_flags

    shared = among_flags({**flags, "columns": None, "keep_going": False}).model_dump()
    names = ("column", "id_column", "split")
    own = ListOptions(**shared | {name: flags[name] for name in names})
    differing = {name: flags[f"against_{name}"] for name in names if flags[f"against_{name}"]}
    return {"options": own, "other_options": ListOptions(**own.model_dump() | differing)}
