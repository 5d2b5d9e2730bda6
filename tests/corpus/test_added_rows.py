from functools import partial

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parasure.corpus.augmentation.rows import (
    added_rows,
    augment,
    binary_training_rows,
    quantity_edits,
)
from parasure.corpus.augmentation.settings import AugmentSettings
from parasure.corpus.sources.general import read_general
from parasure.corpus.sources.ingest import read_corpus, read_starter
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import COMPANION_FILE, examples, with_added_columns
from parasure.corpus.splits.folds import cross_folds
from parasure.text.marks import marked
from support.workspace import ROOT

ANNOTATIONS = ROOT / "data/annotations"
CORPUS = read_corpus("starter", ROOT, ANNOTATIONS).with_columns(origin=pl.lit("corpus"))
TRAIN, UNSEEN = CORPUS[:300], CORPUS[300:400]
PAWS = pl.DataFrame(
    [
        ("Ann taught Bo .", "Bo taught Ann .", False, "train"),
        ("Cy and Di sang .", "Di and Cy sang .", True, "train"),
        ("Ed ran .", "Ed did run .", True, "test"),
        (UNSEEN["sentence1"][0].upper(), "Fay left .", False, "train"),
    ],
    schemas.PAWS,
    orient="row",
)


def added(**settings):
    return added_rows(TRAIN, UNSEEN, read_starter(ANNOTATIONS), PAWS, AugmentSettings(**settings))


@pytest.fixture(scope="module")
def edited():
    return added(edited=300)


def test_without_settings_nothing_is_added():
    assert added().is_empty()


def test_the_rows_are_new_made_from_training_rows_and_the_same_in_every_run(edited):
    assert 220 < edited.height <= 300
    assert edited.schema == schemas.ADDED
    assert edited["label"].n_unique() == 5
    assert set(edited["pair_id"]).isdisjoint(CORPUS["pair_id"])
    assert set(" ".join(edited["sources"]).split()) <= set(TRAIN["pair_id"])
    assert edited.equals(added(edited=300))
    assert not edited.equals(added(edited=300, seed=1))


def test_there_are_no_more_edits_than_rows_to_edit(edited):
    assert edited.equals(added(edited=5000))


def test_no_fold_trains_on_an_edit_of_its_own_rows(edited, tmp_path):
    schemas.write(edited, tmp_path / "added.parquet", schemas.ADDED)
    split = pl.concat(part.select(schemas.SPLIT.names()) for part in (TRAIN, edited))
    for fold in cross_folds(with_added_columns(split, tmp_path / "added.parquet"), 3):
        sources = " ".join(fold.train["sources"].drop_nulls()).split()
        assert len(sources) > 100
        assert set(sources).isdisjoint(fold.held_out["pair_id"])
        assert set(fold.held_out["origin"]) == {"corpus"}


def test_other_corpora_give_only_training_rows_that_the_run_does_not_have():
    rows = added(starter=None, paws=None)
    assert set(rows["origin"]) == {"auxiliary"}
    assert rows.filter(rule="paws")["label"].to_list() == ["contradiction", "precise"]
    own = {*CORPUS[:400]["sentence1"], *CORPUS[:400]["sentence2"]}
    assert own.isdisjoint([*rows["sentence1"], *rows["sentence2"]])
    assert rows.filter(rule="starter").height > 900


def test_general_rows_are_from_its_training_families_and_keep_their_direction():
    general, starter = read_general(ANNOTATIONS), read_starter(ANNOTATIONS)
    rows = added_rows(TRAIN, UNSEEN, starter, PAWS, AugmentSettings(general=200), general=general)
    columns = "sentence1", "sentence2", "label", "more_detail"
    assert rows.height == 200
    assert set(rows[columns].rows()) <= set(general.filter(split="train")[columns].rows())
    assert {"first", "second", "both"} < set(examples(rows, "spt").more_detail)


def test_without_general_rows_no_direction_is_taught(edited):
    assert examples(edited, "spt").more_detail is None


def test_the_binary_model_gets_edits_of_both_outcomes_without_five_class_labels(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    schemas.write(schemas.RAW.to_frame(), COMPANION_FILE, schemas.RAW)
    corpus = CORPUS[:400].with_columns(label=pl.lit(None, pl.String))
    rows = partial(binary_training_rows, corpus[:300], corpus, read_general(ANNOTATIONS))
    assert rows(AugmentSettings()).height == 300
    general = rows(AugmentSettings(general=200)).filter(origin="auxiliary")
    labelled = general.join(read_general(ANNOTATIONS), ["sentence1", "sentence2"])
    assert 100 < labelled.height < 200
    assert set(labelled.filter("is_paraphrase")["label"]) == {"precise"}
    assert set(labelled["split"]) == {"train"}
    edits = rows(AugmentSettings(binary=200)).filter(origin="augmented")
    assert 140 < edits.height <= 200
    assert 0.2 < edits["is_paraphrase"].mean() < 0.5
    assert {*edits["sentence1"], *edits["sentence2"]}.isdisjoint(UNSEEN["sentence1"])


def test_the_marks_agree_with_the_labels_of_values_in_other_notations():
    rows = quantity_edits(TRAIN, 400, 0)
    for rule, share in (("other_notation", 0), ("other_value", 1)):
        texts = [" ".join(marked(*pair)) for pair in schemas.pairs_of(rows.filter(rule=rule))]
        differs = [("[conflict]" in text or "[time]" in text) for text in texts]
        assert len(texts) > 80
        assert sum(differs) / len(texts) == pytest.approx(share, abs=0.1)


WORDS = "The Ann Bo and is was hired 0 1 2 0.0 0.00004 12 100 99.9 1,000 five % $ million km °C"
SENTENCES = st.lists(
    st.sampled_from([*WORDS.split(), "May", "1999", "9" * 15, "é", "."]), max_size=9
)


@given(st.lists(SENTENCES.map(" ".join), min_size=1, max_size=4))
def test_any_text_gives_rows_with_two_sentences(texts):
    rows = [(str(n), "precise", f"{text}.", text) for n, text in enumerate(texts)]
    table = pl.DataFrame(rows, ["pair_id", "label", "sentence1", "sentence2"], orient="row")
    assert all(first and second for first, second in schemas.pairs_of(augment(table, 100, 0)))
