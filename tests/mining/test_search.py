"""Neighbours, and which texts go as duplicates."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parasure
from parasure.mining import neighbours
from parasure.mining.copies import containing
from parasure.mining.embedders import load_embedder
from parasure.mining.removal_plan import choose_removals
from parasure.mining.settings import DEFAULT_EMBEDDER
from support.corpora import starter_pairs


def clustered(rows):
    generator = np.random.default_rng(0)
    centres = generator.normal(size=(max(1, rows // 5), 384))
    vectors = centres[np.arange(rows) % len(centres)] + 0.5 * generator.normal(size=(rows, 384))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def by_brute_force(vectors, most, floor):
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -2)
    nearest = np.argsort(-cosines, axis=1)[:, :most]
    return {(a, b) for a, row in enumerate(nearest) for b in row if cosines[a, b] >= floor}


@pytest.mark.parametrize("rows", [1, 2, 3, 1025])
def test_a_small_search_is_exact(rows):
    vectors = clustered(rows)
    own, others, cosines = neighbours.nearest(vectors, None, 3, 0.5)
    assert set(zip(own, others, strict=True)) == by_brute_force(vectors, 3, 0.5)
    assert cosines == pytest.approx((vectors[own] * vectors[others]).sum(axis=1), abs=1e-5)


def test_a_large_search_finds_nearly_all_and_the_same_each_time(monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_EXACT_COMPARISONS", 0)
    vectors = clustered(2000)
    first, again = (neighbours.nearest(vectors, None, 6, 0.5) for _ in range(2))
    expected = by_brute_force(vectors, 6, 0.5)
    assert len(set(zip(*first[:2], strict=True)) & expected) >= 0.99 * len(expected)
    assert all(map(np.array_equal, first, again))


LINKS = st.dictionaries(st.tuples(*[st.integers(0, 7)] * 2), st.floats(0.5, 1), min_size=1)


@given(LINKS, st.booleans())
def test_each_removed_text_is_linked_directly_to_one_that_stays(strengths, against):
    rows = [(a, b, s) for (a, b), s in strengths.items() if against or a < b]
    schema = {"position1": pl.Int64, "position2": pl.Int64, "strength": pl.Float64}
    links = pl.DataFrame(rows, schema, orient="row").with_row_index("pair")
    links = links.with_columns(same=False, reason=pl.lit("precise"), doubt=None)
    removals = choose_removals(links, SimpleNamespace(first=np.arange(8)), against)
    gone = set(removals["removed"])
    assert len(gone) == removals.height
    for removed, kept, pair, _ in removals.rows():
        assert rows[pair][:2] == ((removed, kept) if against else (kept, removed))
        assert against or kept not in gone
    assert all(a in gone or (not against and b in gone) for a, b, _ in rows)


def test_a_large_search_in_another_list_and_among_equal_vectors(monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_EXACT_COMPARISONS", 0)
    vectors = clustered(3000)
    own, others, _ = neighbours.nearest(vectors[::7], vectors, 1, 0.5)
    assert others.tolist() == (7 * own).tolist() == list(range(0, 3000, 7))
    own, others, _ = neighbours.nearest(vectors[[0] * 2500], None, 2, 0.5)
    assert np.bincount(own).tolist() == [2] * 2500
    assert (own != others).all()


def test_the_default_embedder_in_int8_agrees_with_its_library_in_any_batch():
    texts = [pair["sentence1"] for pair in starter_pairs()[:60]]
    embed, original = (load_embedder(DEFAULT_EMBEDDER, each) for each in ("cpu", "torch-cpu"))
    assert (embed(texts) * original(texts)).sum(axis=1).min() > 0.99
    assert np.array_equal(embed(texts), np.concatenate([embed([text]) for text in texts]))


def test_mining_on_a_cpu_imports_no_torch(small_bundle):
    code = "import parasure, sys; parasure.mine(['a', 'b'], model=sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code, small_bundle], text=True)
    assert "torch" not in imported.split()


def test_an_interrupted_job_embeds_only_what_is_left_or_damaged(scorer, tmp_path, monkeypatch):
    texts = [f"{pair['sentence1']} {n}" for pair in starter_pairs()[:6] for n in "abcde"]
    monkeypatch.setattr("parasure.mining.embeddings.CHUNK_TEXTS", 10)
    unbroken = parasure.mine(texts, model=scorer)
    embed, chunks = load_embedder(DEFAULT_EMBEDDER, "cpu"), []

    def interrupted_once(chunk):
        chunks.append(texts.index(chunk[0]))
        if len(chunks) == 3:
            raise KeyboardInterrupt
        return embed(chunk)

    monkeypatch.setattr("parasure.mining.candidates.load_embedder", lambda *_: interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        parasure.mine(texts, tmp_path / "pairs.parquet", model=scorer)
    damaged = min(tmp_path.rglob("*.npy"))
    damaged.write_bytes(damaged.read_bytes()[:-100])
    parasure.mine(texts, tmp_path / "pairs.parquet", model=scorer)
    assert chunks in ([0, 10, 20, 0, 20], [0, 10, 20, 10, 20])
    assert pl.read_parquet(tmp_path / "pairs.parquet").equals(unbroken)


def test_a_long_text_is_contained_only_if_its_end_is_there_too():
    start = "Tomatoes ripen faster in a warm kitchen. " * 100
    others = [f"{start} Pears do not.", f"First: {start} Plums do too. The end."]
    texts, found = containing([f"{start} Plums do too."], others)
    assert (texts.tolist(), found.tolist()) == ([0], [1])
