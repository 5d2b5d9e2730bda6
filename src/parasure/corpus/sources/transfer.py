"""The transfer benchmark's pairs: 16 slices of seven public corpora that people have labelled.

Their labels are coarser than ours, so each pair allows one or more of the five classes.
benchmarks/transfer.md credits the corpora, and says which files are needed.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from parasure.common.errors import DataError, first_line
from parasure.common.labels import CONTRADICTION, IRRELEVANT, PARAPHRASE_TYPES
from parasure.corpus.sources.public import CORPORA_VARIABLE
from parasure.corpus.splits.finished import limit_rows
from parasure.corpus.splits.keys import draw, sentence_groups
from parasure.corpus.splits.schemas import pairs_of

PARTS = ("choosing", "calibration", "reporting")
# The kinds of answer that the corpora's labels give, each with the classes that it may mean.
GROUPS = {
    "same": PARAPHRASE_TYPES,
    "contradiction": (CONTRADICTION,),
    "different": ("relevant", CONTRADICTION, IRRELEVANT),
}
_DEMETR_ERRORS = {
    "number": "critical_id10_numbers_replaced",
    "antonym": "critical_id7_antonym",
    "negation": "critical_id8_negation",
    "name": "critical_id9_ne_replaced",
}
_COLUMNS = ("slice", "group", "allowed", "source", "sentence1", "sentence2")


def read_transfer(part: str, most: int | None = 200) -> pl.DataFrame:
    """Read one of the three `PARTS`, with a fixed sample of at most `most` pairs of each slice.

    The corpora are read from `$PARASURE_CORPORA`. Pairs with one source are in one part. Each row
    has its `slice`, its `group`, the `allowed` labels, and `sentence1` and `sentence2`.

    Raises:
        DataError: A corpus is missing or damaged.
    """
    corpora = Path(os.environ.get(CORPORA_VARIABLE, "")).expanduser()
    try:
        slices = list(_slices(corpora))
    except (OSError, pl.exceptions.PolarsError) as error:
        raise DataError(
            f"Can't read the transfer benchmark in {corpora} ({first_line(error)}). Set "
            f"{CORPORA_VARIABLE} to a folder with the files that benchmarks/transfer.md lists."
        ) from error

    def in_part(rows: pl.DataFrame) -> pl.DataFrame:
        parts = [PARTS[int(draw(0, f"part:{source}") * len(PARTS))] for source in rows["source"]]
        return limit_rows(rows.filter(pl.Series(parts) == part), most)

    return pl.concat(map(in_part, slices)).drop("source")


def _slices(corpora: Path) -> Iterator[pl.DataFrame]:
    yield from _meaning_relations(corpora / "meaning-relations/all_relations_gold.tsv")
    yield from _demetr(corpora / "demetr")
    claims = _tabs(corpora / "wikifactcheck/wikifactcheck_english_0.tsv")
    claims = _by_shared_sentences(claims.select(sentence1="sentence", sentence2="negated"))
    yield _slice(claims, "wikifactcheck", "contradiction")
    names = ["doctor", "sentence1", "sentence2", "label"]
    questions = pl.read_csv(corpora / "qqp/quora-dev.csv", separator="\t", infer_schema=False)
    binary = {
        "mqp": pl.read_csv(corpora / "mqp/mqp.csv", has_header=False, new_columns=names),
        "qqp": questions.rename({"is_duplicate": "label"}),
        "paws": _tabs(corpora / "paws/test.tsv"),
        "multipit": pl.read_csv(corpora / "multipit/test.csv"),
    }
    for corpus, table in binary.items():
        table = table.drop_nulls(["sentence1", "sentence2", "label"])
        rows = _by_shared_sentences(table).cast({"label": pl.Float64})
        yield _slice(rows.filter(label=1), f"{corpus} same", "same")
        if corpus != "multipit":  # of which only the paraphrases are a slice
            yield _slice(rows.filter(label=0), f"{corpus} different", "different")


def _meaning_relations(path: Path) -> Iterator[pl.DataFrame]:
    rows = _tabs(path).rename({"Sentence 1": "sentence1", "Sentence 2": "sentence2"})
    rows = _by_shared_sentences(rows)
    unrelated = pl.all_horizontal(pl.col("PP", "Cont", "FWD Ent", "BCW Ent") == "0")
    yield _slice(rows.filter(PP="1"), "relations same", "same")
    yield _slice(rows.filter(Cont="1"), "relations contradiction", "contradiction")
    allowed = "relevant", IRRELEVANT
    yield _slice(rows.filter(unrelated), "relations unrelated", "different", allowed)


def _demetr(folder: Path) -> Iterator[pl.DataFrame]:
    def read(name: str, translation: str) -> pl.DataFrame:
        rows = pl.read_json(folder / f"{name}.json").filter("pert_check")
        source = pl.format("demetr {}", "id")
        return rows.select(source=source, sentence1="eng_sent", sentence2=translation)

    yield _slice(read("base_id35_reference", "mt_sent"), "demetr same", "same")
    for error, file in _DEMETR_ERRORS.items():
        rows = read(file, "pert_sent")
        if error == "name":
            yield _slice(rows, "demetr name", "different", ("relevant", CONTRADICTION))
        else:
            yield _slice(rows, f"demetr {error}", "contradiction")


def _tabs(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def _by_shared_sentences(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(source=pl.Series(sentence_groups(pairs_of(rows))))


def _slice(
    rows: pl.DataFrame, name: str, group: str, allowed: tuple[str, ...] = ()
) -> pl.DataFrame:
    labels = pl.lit(list(allowed or GROUPS[group]))
    return rows.with_columns(slice=pl.lit(name), group=pl.lit(group), allowed=labels).select(
        _COLUMNS
    )
