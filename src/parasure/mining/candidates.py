"""Finding the pairs of texts that are worth scoring: a bounded number for each text."""

import io
from contextlib import suppress

import numpy as np
import polars as pl
import xxhash

from parasure.common.console import say
from parasure.conformal.measures import Integers
from parasure.mining.copies import containing
from parasure.mining.documents import PLACES, about_one_thing
from parasure.mining.embedders import Embed, load_embedder
from parasure.mining.embeddings import embed_list
from parasure.mining.neighbours import nearest
from parasure.mining.settings import SearchSettings
from parasure.mining.texts import UNUSABLE, Texts
from parasure.scoring.state import JobState, read_checked, write_checked

_SCHEMA = pl.Schema({"position1": pl.Int64, "position2": pl.Int64, "similarity": pl.Float64})
_POSITIONS = ("position1", "position2")
_DIGITS = 4
_SEARCH_VERSION = 4  # candidates that another version found are not reused


def find_candidates(
    texts: Texts, other: Texts | None, search: SearchSettings, embed: Embed
) -> pl.DataFrame:
    """Return the two positions and the similarity of each pair that is worth scoring, once each.

    Within one list, the earlier text comes first, and an exact copy is paired only with its first
    occurrence. With `other`, each of `texts` comes first, and copies in `other` are left out.
    """
    limits = search.neighbours, search.min_similarity
    sentences = texts.normalised()
    vectors = embed(sentences)
    usable = np.flatnonzero(texts.first != UNUSABLE)
    if other is None:
        rows, near, cosines = nearest(vectors, None, *limits)
        del vectors  # which take most of the memory
        earlier, later = texts.distinct[np.sort([rows, near], axis=0)]
        copies = usable[texts.first[usable] != usable]
        identical = _candidates(texts.first[copies], copies, 1)
        return _once_each(identical, _candidates(earlier, later, cosines))
    other_sentences = other.normalised()
    other_vectors = embed(other_sentences)
    position_of = dict(zip(other_sentences, other.distinct.tolist(), strict=True))
    twins = np.array([position_of.get(text, UNUSABLE) for text in sentences])
    identical = _candidates(texts.distinct[twins != UNUSABLE], twins[twins != UNUSABLE], 1)
    rows, near, cosines = nearest(vectors, other_vectors, *limits)
    alike = _candidates(texts.distinct[rows], other.distinct[near], cosines)
    rows, near = containing(sentences, other_sentences)
    cosines = (vectors[rows] * other_vectors[near]).sum(axis=1)
    contained = _candidates(texts.distinct[rows], other.distinct[near], cosines)
    of_firsts = _once_each(identical, alike, contained).rename({"position1": "first"})
    every_copy = pl.DataFrame({"position1": usable, "first": texts.first[usable]})
    return _once_each(every_copy.join(of_firsts, "first").drop("first"))


def cached_candidates(
    texts: Texts, other: Texts | None, search: SearchSettings, state: JobState
) -> pl.DataFrame:
    """Find the candidates, or reuse those that a run saved for the same texts and settings."""
    key = xxhash.xxh3_128(f"{_SEARCH_VERSION} {search.model_dump_json()}".encode())
    for side in filter(None, (texts, other)):
        key.update(side.first.tobytes())
        key.update("\n".join(side.normalised()).encode() + b"\0")
    file = state.folder / f"mined/{key.hexdigest()}.parquet"
    if stored := read_checked(file):
        with suppress(pl.exceptions.PolarsError):  # a damaged file is made again
            candidates = pl.read_parquet(io.BytesIO(stored))
            say("Using the candidates that an earlier run found.")
            return candidates
    embed = load_embedder(search.embedder, state.bundle.requested.device)
    kept = state.folder / f"embedded/{xxhash.xxh3_64_hexdigest(search.embedder.encode())}"
    candidates = find_candidates(texts, other, search, lambda some: embed_list(some, embed, kept))
    candidates.write_parquet(content := io.BytesIO())
    write_checked(file, content.getvalue())
    kept.remove()
    return candidates


def about_the_same(candidates: pl.DataFrame, texts: Texts, other: Texts | None) -> pl.DataFrame:
    """Drop the pairs of documents' sentences that are about two things, such as two plans."""
    first, second = texts.sentences, (other or texts).sentences
    if first is None or second is None:
        return candidates
    subjects = (
        side["subject"].gather(candidates[name])
        for side, name in zip((first, second), _POSITIONS, strict=True)
    )
    return candidates.filter(about_one_thing(*subjects))


def with_texts(candidates: pl.DataFrame, texts: Texts, other: Texts | None) -> pl.DataFrame:
    """Add the candidates' sentences and ids, which gives the columns before the results."""
    first = texts.at(candidates["position1"].to_numpy())
    second = (other or texts).at(candidates["position2"].to_numpy())
    columns = {
        f"{name}{number}": side[kind]
        for kind, name in (("text", "sentence"), *((n, n) for n in ("position", "id", *PLACES)))
        for number, side in ((1, first), (2, second))
        if kind in side
    }
    return pl.DataFrame({**columns, "similarity": candidates["similarity"]})


def _candidates(first: Integers, second: Integers, cosines: object) -> pl.DataFrame:
    similarity = np.broadcast_to(np.asarray(cosines, np.float64), first.shape).round(_DIGITS)
    return pl.DataFrame([first, second, similarity.clip(-1, 1)], _SCHEMA, orient="col")


def _once_each(*tables: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(tables).unique(_POSITIONS, keep="first").sort(_POSITIONS)
