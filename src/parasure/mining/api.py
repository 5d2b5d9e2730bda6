"""`parasure.mine` and `parasure.deduplicate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack, get_args, overload

import polars as pl

from parasure.common.calls import public
from parasure.common.errors import ParameterError
from parasure.common.labels import label_list
from parasure.common.params import from_options
from parasure.conformal.significance import Significance
from parasure.mining.deduplicate import deduplicate_file
from parasure.mining.job import mine_file
from parasure.mining.settings import Only, SearchSettings
from parasure.scoring.explanations import Explainer
from parasure.scoring.models import Model, as_scorer
from parasure.tables.locations import PathOrUrl, Source
from parasure.tables.options import ColumnChoice, ListOptions, Reading
from parasure.tables.staging import Data, Staging, Summary, staging


@dataclass(frozen=True, repr=False)
class Deduplicated:
    """A list without its duplicates.

    Attributes:
        kept: The records that stay, in order. A list of strings has the one column `text`.
        removed: The others, each with the `reason`, and with the `kept_text` that replaces it.
        doubtful: A scored pair for each text that stays only because of a `doubt`. It is None with
            `against`, and when `pairs` holds a selection.
    """

    kept: pl.DataFrame
    removed: pl.DataFrame
    doubtful: pl.DataFrame | None

    def __repr__(self) -> str:
        doubt = "" if self.doubtful is None else f" ({self.doubtful.height:,} in doubt)"
        counts = f"{self.kept.height:,} kept{doubt}, {self.removed.height:,} removed"
        return f"Deduplicated: {counts}.\n{self.removed}"


@overload
def mine(texts: Data, output: None = None, **options: Any) -> pl.DataFrame: ...
@overload
def mine(texts: Data, output: PathOrUrl, **options: Any) -> Summary: ...
@public  # type: ignore[misc]
def mine(
    texts: Data,
    output: PathOrUrl | None = None,
    *,
    against: Data | None = None,
    only: Only | None = None,
    significance: Significance = 0.1,
    model: Model = None,
    explain: bool = False,
    explainer: Explainer | None = None,
    neighbours: int | None = None,
    min_similarity: float | None = None,
    embedder: str | None = None,
    groups: PathOrUrl | None = None,
    deduplicated: PathOrUrl | None = None,
    label: str | Sequence[str] | None = None,
    dry_run: bool = False,
    column: ColumnChoice = None,
    id_column: str | int | None = None,
    documents: bool = False,
    against_column: ColumnChoice = None,
    against_id_column: str | int | None = None,
    against_split: str | None = None,
    verbatim: bool = False,
    state: PathOrUrl | None = None,
    cluster: Any = None,
    **reading: Unpack[Reading],
) -> pl.DataFrame | Summary:
    """Find the related pairs in a list of texts, or among the sentences of documents.

    The pairs are picked for being alike, so their prediction sets have no guaranteed error rate.
    For a bounded share of mistakes, label a `sample` of them and pass it to `select`.

    Args:
        texts: A list of strings or of records, a table, or the path, glob or URL of files.
        output: A file or folder to stream the rows into, in place of returning them.
        against: Another list. Each text is then compared with those, and not with its own list.
        only: `contradictions`, or `duplicates` for one pair for each text that could be removed.
        significance: That of the prediction sets.
        model: A `Scorer`, or what `Scorer.load` takes. The default is `models/spt` where that
            exists, and otherwise `general`.
        explain: Whether to add an explanation and its evidence.
        explainer: `grounded`, `generated`, or the folder of a generated explainer.
        neighbours: The most candidates for each text. The default is 20.
        min_similarity: The least cosine of a candidate.
        embedder: A sentence-transformers model that picks the candidates.
        groups: A file to write the groups of paraphrases to.
        deduplicated: A file to write the texts to, without their duplicates.
        label: The labels that make a duplicate. The default is `precise`.
        dry_run: Whether to stop before scoring, and return a `Summary` with the estimated time.
        column: The texts' column or nested field, if it isn't found. Several are compared together.
        id_column: The column of ids. The default is one named `id`.
        documents: Whether to read a `.txt` file as a document, and not as one text a line.
        against_column: As `column`, if it differs in `against`.
        against_id_column: As `id_column`, if it differs in `against`.
        against_split: The split of `against`, if that is a data set on the Hub.
        verbatim: Whether to leave would-be formulas unescaped in a CSV or TSV output.
        state: A folder for what an interrupted job needs to resume. The default is beside `output`.
        cluster: A Dask client or a scheduler's address, to score on many machines.
        **reading: How to read a file, if that isn't detected: `header`, `separator`,
            `quoting`, `encoding`, `sheet` and `split`, as in docs/files.md.

    Returns:
        One row for each pair: both texts, their positions and their `similarity`, then the columns
        of `score`. With `output`, a `Summary` of what was written.

    Raises:
        ParasureError: The texts can't be read, an argument is wrong, or a model can't be loaded.

    Example:
        >>> pairs = parasure.mine(["The gate is shut.", "It rains.", "The gate is closed."])
        >>> pairs.select("position1", "position2", "prediction").rows()
        [(0, 2, 'precise')]
    """
    if only not in (None, *get_args(Only)):
        raise ParameterError(f"--only is {only!r}. Choose from {', '.join(get_args(Only))}.")
    search = from_options(
        SearchSettings, neighbours=neighbours, min_similarity=min_similarity, embedder=embedder
    )
    options = ListOptions.of(column=column, id_column=id_column, documents=documents, **reading)
    other = options.changed(column=against_column, id_column=against_id_column, split=against_split)
    with staging() as staged:
        sources, others = _both_lists(staged, texts, against)
        counts = mine_file(
            as_scorer(model),
            sources,
            staged.target(output),
            significance,
            against=others,
            options=options,
            other_options=other,
            search=search,
            only=only,
            labels=label_list(label) or None,
            groups=groups,
            deduplicated=deduplicated,
            explain=explain,
            explainer=explainer,
            verbatim=verbatim,
            state=state,
            cluster=cluster,
            dry_run=dry_run,
        )
        return Summary(None, counts) if dry_run else staged.outcome(output, counts)


@overload
def deduplicate(texts: Data, output: None = None, **options: Any) -> Deduplicated: ...
@overload
def deduplicate(texts: Data, output: PathOrUrl, **options: Any) -> Summary: ...
@public  # type: ignore[misc]
def deduplicate(
    texts: Data,
    output: PathOrUrl | None = None,
    *,
    pairs: Data | None = None,
    against: Data | None = None,
    label: str | Sequence[str] | None = None,
    model: Model = None,
    column: ColumnChoice = None,
    id_column: str | int | None = None,
    documents: bool = False,
    against_column: ColumnChoice = None,
    against_id_column: str | int | None = None,
    against_split: str | None = None,
    verbatim: bool = False,
    **reading: Unpack[Reading],
) -> Deduplicated | Summary:
    """Remove the duplicates from a list of texts. A text stays when in doubt.

    Mined pairs remove exact copies and sure paraphrases. Pairs that `select` chose are removed as
    given, so its false discovery rate bounds the share of those removals that are wrong.

    Args:
        texts: A list of strings or of records, a table, or the path, glob or URL of files.
        output: A file for the records that stay. The others are written beside it.
        pairs: What `mine` found in these texts, what `select` chose, or a list of the two.
            Without it, the texts are mined first.
        against: Another list, such as a training set. The texts that are in it are removed.
        label: The labels that make a duplicate. The default is `precise`.
        model: Without `pairs`, the model that mines: a `Scorer`, or what `Scorer.load` takes.
        column: The texts' column or nested field, if it isn't found. Several are compared together.
        id_column: The column of ids. The default is one named `id`.
        documents: As for `mine`. Documents can't be deduplicated, so their files are refused.
        against_column: As `column`, if it differs in `against`.
        against_id_column: As `id_column`, if it differs in `against`.
        against_split: The split of `against`, if that is a data set on the Hub.
        verbatim: Whether to leave would-be formulas unescaped in a CSV or TSV output.
        **reading: How to read a file, if that isn't detected: `header`, `separator`,
            `quoting`, `encoding`, `sheet` and `split`, as in docs/files.md.

    Returns:
        The `kept`, `removed` and `doubtful` rows. With `output`, a `Summary` of what was written.

    Raises:
        ParasureError: The texts can't be read, or the pairs are not from these texts.

    Example:
        >>> texts = ["How do I reset my password?", "It rains.", "How can I reset my password?"]
        >>> parasure.deduplicate(texts).kept["text"].to_list()
        ['How do I reset my password?', 'It rains.']
    """
    options = ListOptions.of(column=column, id_column=id_column, documents=documents, **reading)
    other = options.changed(column=against_column, id_column=against_id_column, split=against_split)
    with staging() as staged:
        sources, others = _both_lists(staged, texts, against)
        target, labels = staged.target(output), label_list(label) or None
        how: dict[str, Any] = {"against": others, "options": options, "other_options": other}
        how |= {"labels": labels, "verbatim": verbatim}
        if pairs is None:
            mined = staged.folder / "mined.parquet"
            counts = mine_file(as_scorer(model), sources, mined, deduplicated=target, **how)
        else:
            counts = deduplicate_file(sources, _pair_files(staged, pairs), target, **how)
        if output is not None:
            return Summary(output, counts)
        doubtful = staged.read("results.review") if "doubtful" in counts else None
        return Deduplicated(staged.read("results"), staged.read("results.removed"), doubtful)


def _both_lists(
    staged: Staging, texts: Data, against: Data | None
) -> tuple[list[Source], list[Source]]:
    others = [] if against is None else staged.sources(against, "against", "texts")
    return staged.sources(texts, "texts", "texts"), others


def _pair_files(staged: Staging, pairs: Data) -> list[Source]:
    """Return one file for each table of pairs, of which there may be two."""
    is_several = isinstance(pairs, list | tuple) and not any(isinstance(p, dict) for p in pairs)
    return [staged.source(table, "pairs") for table in (pairs if is_several else [pairs])]  # type: ignore[union-attr]
