"""Choosing and reading the run's corpus, and the rows of PAWS that train its verifier."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.errors import DataError
from parasure.common.files import read_json
from parasure.common.labels import LABELS, PARAPHRASE_TYPES
from parasure.common.supervision import NO_FALLBACK
from parasure.corpus.sources.public import (
    CORPORA_VARIABLE,
    OWN_ABOUT,
    OWN_ROWS,
    kept_source,
    kept_table,
)
from parasure.corpus.sources.settings import BUILT_IN, CorpusSettings, RowLimits
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import limit_rows
from parasure.corpus.splits.keys import draw, pair_id, sentence_groups
from parasure.corpus.splits.schemas import pairs_of
from parasure.tables.reading import read_table

_ABOUT: dict[str, dict[str, str | None]] = {
    "mrpc": {
        "title": "Microsoft Research Paraphrase Corpus (Dolan and Brockett, 2005)",
        "terms": "Non-commercial use only (Microsoft Research Shared Source licence).",
        "labels": "Human judges gave the binary label. The five classes are model-labelled.",
        "notice": None,
    },
    "starter": {
        "title": "Parasure's starter corpus",
        "terms": "Apache-2.0.",
        "labels": "The pairs are model-written and model-labelled.",
        "notice": (
            "This run uses the STARTER corpus, not MRPC. Its pairs are model-written and easier "
            "than real text, so its scores are not scores on MRPC. "
            "To get MRPC, see docs/pipeline.md."
        ),
    },
}


def choose_corpus(settings: CorpusSettings, store: Path) -> dict[str, Any]:
    """Choose this run's corpus, and return what every report and bundle must say about it."""
    if settings.path:
        return _about_own(settings, store)
    if settings.name == "mrpc":
        if source := kept_source("mrpc", store):
            return {"name": "mrpc", "source": source, **_ABOUT["mrpc"]}
        if os.environ.get(NO_FALLBACK):
            raise _no_mrpc(
                "set corpus.path. A scheduled run never falls back to the starter corpus"
            )
        if not settings.allow_starter:
            raise _no_mrpc("set corpus.allow_starter to true in params.yaml")
    return {"name": "starter", "source": "bundled", **_ABOUT["starter"]}


def _about_own(settings: CorpusSettings, store: Path) -> dict[str, Any]:
    about: dict[str, Any] = read_json(store / OWN_ABOUT)
    if settings.with_mrpc:
        if not kept_source("mrpc", store):
            raise _no_mrpc("set corpus.with_mrpc to false in params.yaml")
        about["terms"] += f" It also trained on MRPC: {_ABOUT['mrpc']['terms']}"
    return about


def _no_mrpc(remedy: str) -> DataError:
    return DataError(
        f"MRPC is neither in ${CORPORA_VARIABLE}/mrpc nor downloadable from the Hub. "
        f"Put it there, or {remedy}."
    )


def read_corpus(name: str, store: Path, annotations: Path) -> pl.DataFrame:
    """Read `mrpc`, `starter`, or for any other name the stored copy of the user's corpus."""
    if name not in BUILT_IN:
        return schemas.read(store / OWN_ROWS, schemas.RAW)
    if name == "mrpc":
        table = _join_labels(kept_table("mrpc", store), annotations / "mrpc_spt_labels.tsv")
    else:
        table = read_starter(annotations).with_columns(official_split=pl.lit(None, pl.String))
    # In these two, pairs that share an id differ only in how a dash or a ticker symbol is typed.
    ids = pl.Series([pair_id(*pair) for pair in pairs_of(table)])
    return table.with_columns(pair_id=ids).select(schemas.RAW.names())


def read_starter(annotations: Path) -> pl.DataFrame:
    """Read the starter corpus, whose binary labels follow from its five classes."""
    table = read_annotations(annotations / "starter_pairs.jsonl", "sentence1", "sentence2")
    return table.with_columns(is_paraphrase=pl.col("label").is_in(PARAPHRASE_TYPES))


def annotation_key(first: str, second: str) -> str:
    """Return a pair's key in the annotation files, the same for MRPC's own text and GLUE's.

    It erases non-Latin text and decimal points, so it serves this join and nothing else.
    """
    folded = (re.sub("[^a-z0-9]", "", sentence.lower()) for sentence in (first, second))
    return hashlib.sha256("\t".join(folded).encode()).hexdigest()[:16]


def paws_splits(store: Path, limits: RowLimits) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Return the PAWS verifier's rows, each with its `split`, and a description of them.

    Without PAWS the table is empty.
    """
    source = kept_source("paws", store)
    if source is None:
        return pl.DataFrame(schema=schemas.PAWS), {"source": None}
    table = kept_table("paws", store)
    train, validation, test = (
        table.filter(official_split=name) for name in ("train", "validation", "test")
    )
    trained_on = "PAWS's training split"
    if train.is_empty():
        share = min(0.5, limits.paws_validation / validation.height)
        groups = sentence_groups(pairs_of(validation))
        held_out = pl.Series([draw(0, group) < share for group in groups])
        train, validation = validation.filter(~held_out), validation.filter(held_out)
        trained_on = "PAWS's dev split, as the training split is absent"
    parts = [
        limit_rows(train, limits.paws_train).with_columns(split=pl.lit("train")),
        limit_rows(validation, limits.paws_validation).with_columns(split=pl.lit("validation")),
        limit_rows(test, limits.paws_test).with_columns(split=pl.lit("test")),
    ]
    about = {
        "title": "PAWS-Wiki (Zhang, Baldridge and He, 2019)",
        "source": source,
        "trained_on": trained_on,
        "rows_read": table.height,
    }
    return pl.concat(parts), about


def _join_labels(mrpc: pl.DataFrame, path: Path) -> pl.DataFrame:
    by_key = dict(read_annotations(path, "pair_key").iter_rows())
    labels = [by_key.get(annotation_key(*pair)) for pair in pairs_of(mrpc)]
    if None in labels:
        raise DataError(
            f"{path} has no label for {labels.count(None):,} of MRPC's rows (the first is row "
            f"{labels.index(None) + 1:,}), so one of the two is cut off or edited. "
            "Download MRPC again, or restore the labels from git."
        )
    return mrpc.with_columns(label=pl.Series(labels))


def read_annotations(path: Path, *columns: str) -> pl.DataFrame:
    """Read `columns` and `label` from a bundled annotation file, and check that they are whole."""
    table = read_table(path)
    needed = [*columns, "label"]
    if not set(needed) <= set(table.columns) or any(table[name].has_nulls() for name in needed):
        raise DataError(f"Each row of {path} needs {', '.join(needed)}. Restore it from git.")
    if unknown := set(table["label"]) - set(LABELS["spt"]):
        raise DataError(
            f"{path} has the label {min(unknown)!r}. Use one of: {', '.join(LABELS['spt'])}."
        )
    return table.select(needed)
