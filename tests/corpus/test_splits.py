"""The splits' promises, from deduplication to the assembled rows."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parasure.common.errors import DataError, ModelError, ParameterError
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import assemble
from parasure.corpus.splits.keys import draw, pair_id, sentence_groups, sentence_key
from parasure.corpus.splits.resplit import (
    SplitSettings,
    assign_splits,
    check_sizes,
    drop_duplicate_pairs,
    leakage,
)
from parasure.corpus.splits.synthesis import SynthesisSettings, quotas, synthesize, verify

SHARES = {"train": 0.6, "validation": 0.07, "calibration": 0.15, "test": 0.18}
SYNTHESIS = SynthesisSettings(share=0.2, surplus=4, seed=0)
SPELLINGS = ("Item {} is here.", "ITEM {} IS HERE", " item {}, is  here!", "Item\u00a0{} is-here")

# Each sentence is a number and a spelling, so a test knows which are the same without our key.
sentences = st.tuples(st.integers(0, 150), st.sampled_from(SPELLINGS))
corpora = st.lists(st.tuples(sentences, sentences), min_size=1, max_size=80).map(
    lambda pairs: [tuple(form.format(number) for number, form in pair) for pair in pairs]
)


def number_in(sentence):
    return int("".join(filter(str.isdigit, sentence)))


def raw(pairs, official=None):
    official = official or [None] * len(pairs)
    rows = [(pair_id(*p), *p, "precise", True, s) for p, s in zip(pairs, official, strict=True)]
    return pl.DataFrame(rows, schemas.RAW, orient="row")


def split(table, rule="groups", seed=0):
    return assign_splits(
        drop_duplicate_pairs(table)[0], SplitSettings(rule=rule, seed=seed, shares=SHARES)
    )


def distinct_pairs(count, first=1000):
    return [(f"Left {n}.", f"Right {n}.") for n in range(first, first + count)]


def never(pairs):
    return np.zeros(len(pairs), dtype=bool)


@given(corpora, st.integers(0, 9))
def test_no_sentence_is_in_two_splits_with_or_without_synthetic_pairs(pairs, seed):
    table = split(raw(pairs), seed=seed)
    rows = assemble(table, synthesize(table, SYNTHESIS))
    seen = {}
    for first, second, name in rows.select("sentence1", "sentence2", "split").iter_rows():
        assert seen.setdefault(number_in(first), name) == name
        assert seen.setdefault(number_in(second), name) == name
    assert leakage(rows)["sentences_in_two_splits"] == 0
    assert rows["pair_id"].is_unique().all()


@given(corpora)
def test_each_distinct_pair_survives_exactly_once(pairs):
    kept = [sorted(map(number_in, pair)) for pair in schemas.pairs_of(split(raw(pairs)))]
    assert sorted(map(tuple, kept)) == sorted({tuple(sorted(map(number_in, p))) for p in pairs})


@given(corpora)
def test_a_pair_keeps_its_split_when_rows_are_reordered_swapped_or_added(pairs):
    before = dict(split(raw(pairs)).select("pair_id", "split").iter_rows())
    changed = distinct_pairs(20) + [(second, first) for first, second in reversed(pairs)]
    after = dict(split(raw(changed)).select("pair_id", "split").iter_rows())
    assert before.items() <= after.items()


@given(corpora)
def test_a_synthetic_pair_never_comes_from_one_group(pairs):
    table = split(raw(pairs + distinct_pairs(30)))
    group = {
        text: name
        for name, *texts in table.select("group", "sentence1", "sentence2").iter_rows()
        for text in texts
    }
    candidates = schemas.pairs_of(synthesize(table, SYNTHESIS))
    assert candidates
    assert all(group[first] != group[second] for first, second in candidates)


def test_splits_have_about_their_shares():
    table = split(raw(distinct_pairs(10_000)))
    for name, share in SHARES.items():
        assert table.filter(split=name).height / 10_000 == pytest.approx(share, abs=0.015)


def test_ids_and_draws_never_change():
    assert pair_id("B, b.", "a") == "fddf80a8cd37cdec"
    assert draw(0, "a") == 0.6170009362330672


def test_keys_keep_other_scripts_apart():
    texts = ["Привет, мир", "Прощай, мир", "你好。", "再见。", "कल", "काल", "???", "!!!"]
    assert len({sentence_key(text) for text in texts}) == len(texts)
    assert sentence_key("STRASSE café") == sentence_key("straße, cafe\u0301")


def test_groups_follow_chains_of_shared_sentences():
    assert sentence_groups([("d", "C"), ("x", "y"), ("b", "a"), ("c", "B.")]) == [
        "a",
        "x",
        "a",
        "a",
    ]


@pytest.mark.parametrize("change", [{"label": pl.lit("relevant")}, {"is_paraphrase": False}])
def test_copies_with_conflicting_labels_are_reported(change):
    table = raw([("a", "b"), ("c", "d"), ("D", "c.")])
    table = pl.concat([table, raw([("B", "A")]).with_columns(**change)])
    kept, conflicts = drop_duplicate_pairs(table)
    assert schemas.pairs_of(kept) == [("a", "b"), ("c", "d")]
    assert schemas.pairs_of(conflicts) == [("a", "b"), ("B", "A")]


def test_the_papers_rule_sends_every_repeated_sentence_to_test():
    repeated = [(f"Shared {n // 2}.", f"Own {n}.") for n in range(100)]
    table = split(raw(repeated + distinct_pairs(2000)), "paper")
    assert table[:100]["split"].unique().to_list() == ["test"]
    assert table.filter(split="test").height / table.height == pytest.approx(0.18, abs=0.02)
    assert set(table["split"]) == set(schemas.SPLITS)


@pytest.mark.parametrize("validation", [0, 100])
def test_the_official_rule_keeps_the_official_test_split(validation):
    official = ["test"] * 300 + ["validation"] * validation + ["train"] * 1000
    table = split(raw(distinct_pairs(len(official)), official), "official")
    assert (table["split"] == "test").to_list() == [name == "test" for name in official]
    for name in ("validation", "calibration"):
        assert table.filter(split=name).height == pytest.approx(100, abs=25)


def test_the_official_rule_needs_a_corpus_that_has_one():
    with pytest.raises(ParameterError, match="no official split"):
        split(raw(distinct_pairs(5)), "official")


def test_leakage_counts_sentences_and_test_pairs():
    pairs = [("a", "b"), ("c", "d"), ("A.", "B"), ("a", "e"), ("f", "g"), ("c", "h")]
    table = raw(pairs, ["train", "train", "test", "test", "test", "validation"])
    assert leakage(table, "official_split") == {
        "sentences_in_two_splits": 3,
        "leaked_test_sentences": 2,
        "leaked_test_pairs": 2,
    }


def test_a_corpus_too_small_to_split_is_refused():
    with pytest.raises(DataError, match="too few"):
        check_sizes(split(raw(distinct_pairs(4))))


def test_irrelevant_pairs_reach_their_share_after_filtering_and_drops_name_their_verifier():
    def ending_in(digit, side):
        return lambda pairs: np.array([pair[side].endswith(f"{digit}.") for pair in pairs])

    table = split(raw(distinct_pairs(2000)))
    verifiers = {"binary": ending_in(1, 0), "paws": ending_in(2, 1)}
    kept, dropped = verify(synthesize(table, SYNTHESIS), quotas(table, 0.2), verifiers)
    for rows in assemble(table, kept).partition_by("split"):
        assert (rows["label"] == "irrelevant").mean() == pytest.approx(0.2, abs=0.003)
    assert not any(verifier(schemas.pairs_of(kept)).any() for verifier in verifiers.values())
    assert {tuple(names) for names in dropped["dropped_by"]} == {
        ("binary",),
        ("paws",),
        ("binary", "paws"),
    }
    for name, verifier in verifiers.items():
        named = dropped["dropped_by"].list.contains(name).to_list()
        assert named == verifier(schemas.pairs_of(dropped)).tolist()


def test_too_few_verified_pairs_is_a_warning_and_none_is_an_error(capsys):
    table = split(raw(distinct_pairs(200)))
    candidates = synthesize(table, SYNTHESIS).filter(split="train")
    kept, _ = verify(candidates.head(5), {"train": 30}, {"binary": never})
    assert kept.height == 5
    assert "accepted 5 of the 30" in capsys.readouterr().err
    with pytest.raises(ModelError, match="accepted 0 of the 30"):
        verify(candidates, {"train": 30}, {"binary": lambda pairs: ~never(pairs)})


def test_a_table_that_breaks_its_schema_is_neither_written_nor_read(tmp_path):
    table, path = raw(distinct_pairs(2)), tmp_path / "pairs.parquet"
    with pytest.raises(TypeError):
        schemas.write(table.with_columns(is_paraphrase=1), path, schemas.RAW)
    assert not path.exists()
    schemas.write(table, path, schemas.RAW)
    with pytest.raises(DataError, match="doesn't have the columns"):
        schemas.read(path, schemas.SPLIT)
