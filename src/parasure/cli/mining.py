"""`parasure mine` and `parasure deduplicate`."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from parasure.cli.options import (
    AsJson,
    Cluster,
    Explain,
    Explainer,
    Out,
    Significance,
    StateFolder,
    Verbatim,
    comma_separated,
    file_options,
    loaded_scorer,
    option_groups,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer
    from parasure.tables.options import ListOptions, ReadOptions


Texts = Annotated[
    list[str],
    typer.Argument(metavar="TEXTS", help="One text a line, documents, or whatever `score` takes."),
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
Documents = Annotated[
    bool, typer.Option("--documents", help="Read .txt files, and any folder, as documents.")
]
IdColumn = Annotated[str | None, typer.Option(metavar="NAME", help="Default: one named id.")]
OtherColumn = Annotated[str | None, typer.Option(metavar="NAME", help="In OTHER, if it differs.")]


@option_groups(options=file_options)
def _list_options(
    *,
    column: Column = None,
    id_column: IdColumn = None,
    documents: Documents = False,
    options: "ReadOptions",
    against_column: OtherColumns = None,
    against_id_column: OtherColumn = None,
    against_split: OtherColumn = None,
) -> dict[str, "ListOptions"]:
    """Say how TEXTS and OTHER are read, as the keyword arguments of the library's functions."""
    from parasure.tables.options import ListOptions

    texts: dict[str, Any] = options.model_dump() | {"column": column, "id_column": id_column}
    texts["documents"] = documents
    against = {"column": against_column, "id_column": against_id_column, "split": against_split}
    other: dict[str, Any] = texts | {name: value for name, value in against.items() if value}
    return {"options": ListOptions(**texts), "other_options": ListOptions(**other)}


@option_groups(reading=_list_options, scorer=loaded_scorer)
def mine(
    *,
    texts: Texts,
    output: Out,
    against: Against = None,
    only: Annotated[
        Literal["contradictions", "duplicates"] | None,
        typer.Option(help="Write only these pairs. `duplicates` has one for each text to remove."),
    ] = None,
    groups: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the groups of paraphrases.")
    ] = None,
    deduplicated: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write TEXTS without its duplicates.")
    ] = None,
    explain: Explain = False,
    significance: Significance = "0.1",
    scorer: "Scorer",
    label: Label = None,
    neighbours: Annotated[
        int | None,
        typer.Option(
            min=1, max=1000, metavar="N", help="The most candidates for each text. Default: 20."
        ),
    ] = None,
    min_similarity: Annotated[
        float | None,
        typer.Option(
            min=-1, max=1, metavar="COSINE", help="The least for a candidate. Default: 0.55."
        ),
    ] = None,
    embedder: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="A sentence-transformers model.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Stop after the estimate of the time.")
    ] = False,
    explainer: Explainer = None,
    reading: dict[str, Any],
    verbatim: Verbatim = False,
    state: StateFolder = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Find the related pairs in a list of texts, or in documents. It resumes if interrupted."""
    from parasure.common.errors import ParameterError
    from parasure.mining.job import mine_file
    from parasure.mining.settings import SearchSettings

    if min_similarity != min_similarity:
        raise ParameterError("--min-similarity is no number. Give one from -1 to 1.")
    search: dict[str, Any] = {
        "embedder": embedder,
        "neighbours": neighbours,
        "min_similarity": min_similarity,
    }
    counts = mine_file(
        scorer,
        texts,
        output,
        significance,
        against=against or (),
        **reading,
        search=SearchSettings(
            **{name: value for name, value in search.items() if value is not None}
        ),
        only=only,
        labels=comma_separated(label) or None,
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


@option_groups(reading=_list_options)
def deduplicate(
    *,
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
    reading: dict[str, Any],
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
        labels=comma_separated(label) or None,
        verbatim=verbatim,
        **reading,
    )
    if as_json:
        typer.echo(json.dumps(counts))
