"""`parasure mine` and `parasure deduplicate`."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import parasure
from parasure.cli.gate import finish
from parasure.cli.options import (
    AsJson,
    Cluster,
    Explain,
    Explainer,
    Keywords,
    Out,
    Significance,
    StateFolder,
    Verbatim,
    existing,
    file_options,
    files,
    loaded_scorer,
    option_groups,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer


Texts = Annotated[
    list[str],
    typer.Argument(
        metavar="TEXTS",
        callback=existing,
        help="One text a line, documents, or whatever `score` takes.",
    ),
]
Against = Annotated[
    list[str] | None,
    typer.Option(
        metavar="OTHER", callback=existing, help="Compare with this list, such as a training set."
    ),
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
    options: Keywords,
    against_column: OtherColumns = None,
    against_id_column: OtherColumn = None,
    against_split: OtherColumn = None,
) -> Keywords:
    """Add the options that say how TEXTS and OTHER are read."""
    return options | {
        **{"column": column, "id_column": id_column, "documents": documents},
        **{"against_column": against_column, "against_id_column": against_id_column},
        "against_split": against_split,
    }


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
    reading: Keywords,
    verbatim: Verbatim = False,
    state: StateFolder = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Find the related pairs in a list of texts, or in documents. It resumes if interrupted."""
    # On a CPU, torch keeps kernels for up to 1,024 shapes, which takes about a GB. The embedder's
    # sorted texts seldom come back to a shape.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "16")
    summary = parasure.mine(
        files(texts),
        output,
        against=files(against) if against else None,
        only=only,
        significance=significance,
        model=scorer,
        explain=explain,
        explainer=explainer,
        neighbours=neighbours,
        min_similarity=min_similarity,
        embedder=embedder,
        groups=groups,
        deduplicated=deduplicated,
        label=label,
        dry_run=dry_run,
        verbatim=verbatim,
        state=state,
        cluster=cluster,
        **reading,
    )
    finish(summary.counts, as_json)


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
    reading: Keywords,
    verbatim: Verbatim = False,
    as_json: AsJson = False,
) -> None:
    """Write TEXTS without the duplicates that the pairs name. No model runs."""
    summary = parasure.deduplicate(
        files(texts),
        output,
        pairs=files(pairs),
        against=files(against) if against else None,
        label=label,
        verbatim=verbatim,
        **reading,
    )
    finish(summary.counts, as_json)
