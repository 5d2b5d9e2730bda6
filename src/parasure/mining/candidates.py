"""The pairs of texts that are worth scoring: each once, and a bounded number for each text."""

import io
from contextlib import suppress

import numpy as np
import polars as pl
import xxhash

from parasure.common.console import say
from parasure.conformal.measures import Integers
from parasure.mining.copies import containing
from parasure.mining.neighbours import Embed, load_embedder, nearest
from parasure.mining.settings import SearchSettings
from parasure.mining.texts import UNUSABLE, Texts
from parasure.scoring.state import read_checked, write_checked
from parasure.tables.locations import Location

SCHEMA = pl.Schema({"position1": pl.Int64, "position2": pl.Int64, "similarity": pl.Float64})
_POSITIONS = ("position1", "position2")
_DIGITS = 4
_SEARCH_VERSION = 2  # candidates that another version found are not reused


def find_candidates(
    texts: Texts, other: Texts | None, search: SearchSettings, embed: Embed
) -> pl.DataFrame:
    """In one list, the earlier text is first, and a copy is paired only with its first copy.

    With `other`, each of `texts` is first, and of the other list's copies only the first counts.
    """
    limits, own = (search.neighbours, search.min_similarity), texts.normalised()
    usable = np.flatnonzero(texts.first != UNUSABLE)
    if other is None:
        rows, near, cosines = nearest(embed(own), None, *limits)
        one, two = texts.distinct[np.minimum(rows, near)], texts.distinct[np.maximum(rows, near)]
        copies = usable[texts.first[usable] != usable]
        return _once_each(_pairs(texts.first[copies], copies, 1), _pairs(one, two, cosines))
    theirs = other.normalised()
    where = dict(zip(theirs, other.distinct.tolist(), strict=True))
    twins = np.array([where.get(text, UNUSABLE) for text in own])
    identical = _pairs(texts.distinct[twins != UNUSABLE], twins[twins != UNUSABLE], 1)
    vectors, their_vectors = embed(own), embed(theirs)
    rows, near, cosines = nearest(vectors, their_vectors, *limits)
    alike = _pairs(texts.distinct[rows], other.distinct[near], cosines)
    rows, near = containing(own, theirs)
    cosines = (vectors[rows] * their_vectors[near]).sum(axis=1)
    contained = _pairs(texts.distinct[rows], other.distinct[near], cosines)
    found = _once_each(identical, alike, contained)
    every_copy = pl.DataFrame({"position1": usable, "first": texts.first[usable]})
    return _once_each(every_copy.join(found.rename({"position1": "first"}), "first").drop("first"))


def kept_candidates(
    texts: Texts, other: Texts | None, search: SearchSettings, device: str, folder: Location
) -> pl.DataFrame:
    """Filed in `folder` under a hash of all that they depend on, so that a job can resume."""
    key = xxhash.xxh3_128(f"{_SEARCH_VERSION} {search.model_dump_json()}".encode())
    for each in filter(None, (texts, other)):
        key.update(each.first.tobytes())
        key.update("\n".join(each.normalised()).encode() + b"\0")
    file = folder / f"{key.hexdigest()}.parquet"
    if stored := read_checked(file):
        with suppress(pl.exceptions.PolarsError):  # a damaged one is made again
            found = pl.read_parquet(io.BytesIO(stored))
            say("Using the candidates that an earlier run found.")
            return found
    found = find_candidates(texts, other, search, load_embedder(search.embedder, device))
    found.write_parquet(content := io.BytesIO())
    write_checked(file, content.getvalue())
    return found


def with_texts(candidates: pl.DataFrame, texts: Texts, other: Texts | None) -> pl.DataFrame:
    """The output's columns, up to the scorer's."""
    one = texts.at(candidates["position1"].to_numpy())
    two = (other or texts).at(candidates["position2"].to_numpy())
    columns = {
        f"{name}{number}": side[kind]
        for kind, name in (("text", "sentence"), ("position", "position"), ("id", "id"))
        for number, side in ((1, one), (2, two))
        if kind in side
    }
    return pl.DataFrame({**columns, "similarity": candidates["similarity"]})


def _pairs(one: Integers, two: Integers, cosines: object) -> pl.DataFrame:
    similarity = np.broadcast_to(np.asarray(cosines, np.float64), one.shape).round(_DIGITS)
    return pl.DataFrame([one, two, similarity.clip(-1, 1)], SCHEMA, orient="col")


def _once_each(*tables: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(tables).unique(_POSITIONS, keep="first").sort(_POSITIONS)
