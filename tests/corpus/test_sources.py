"""Reading MRPC and PAWS from folders and through `datasets`."""

import polars as pl
import pytest

from parasure.common.errors import DataError
from parasure.corpus.sources.ingest import annotation_key, choose_corpus, paws_splits, read_corpus
from parasure.corpus.sources.public import kept_source, kept_table, refresh
from parasure.corpus.sources.settings import CorpusSettings, HubSettings, RowLimits
from parasure.corpus.splits import schemas
from parasure.corpus.splits.resplit import leakage
from parasure.tables.reading import read_table
from support import corpora
from support.workspace import ROOT

NO_HUB = HubSettings(mrpc=None, paws=None)
LIMITS = RowLimits(corpus=None, paws_train=500, paws_validation=100, paws_test=300)
OFFICIAL = ["train"] * 3668 + ["validation"] * 408 + ["test"] * 1725


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "corpora").mkdir()
    monkeypatch.setenv("PARASURE_CORPORA", str(tmp_path / "corpora"))
    return tmp_path / "corpora"


def check_mrpc(store, annotations):
    corpora.write_mrpc_labels(annotations)
    table = read_corpus("mrpc", store, annotations)
    assert table.schema == schemas.RAW
    assert table["official_split"].to_list() == OFFICIAL
    assert table["label"].to_list() == [corpora.CLASSES[n % 4] for n in range(5801)]
    assert table["is_paraphrase"].to_list() == [n % 2 == 1 for n in range(5801)]
    assert table["sentence1"][7].startswith('"Ferry 7 ')


@pytest.mark.parametrize(
    ("write", "name"),
    [(corpora.write_mrpc, "mrpc"), (corpora.write_glue, "mrpc"), (corpora.write_glue, "mrpc-glue")],
)
def test_every_row_of_either_edition_is_read_and_labelled(write, name, folder, store, tmp_path):
    write(folder / name)
    refresh("mrpc", NO_HUB, store)
    check_mrpc(store, tmp_path)


def test_mrpc_is_read_through_datasets(store, tmp_path):
    corpora.write_hub_mrpc(tmp_path / "glue")
    refresh("mrpc", HubSettings(mrpc=str(tmp_path / "glue"), paws=None), store)
    check_mrpc(store, tmp_path)


def test_paws_is_read_through_datasets_without_its_unlabelled_rows(store, tmp_path, capsys):
    columns = ["id", "sentence1", "sentence2", "label"]
    table = pl.DataFrame([*corpora.paws_rows(0, 90), (90, "a", "b", -1)], columns, orient="row")
    splits = {"train": table[:50], "validation": table[50:70], "test": table[70:]}
    corpora.write_hub_data_set(tmp_path / "paws", "labeled_final", splits)
    refresh("paws", HubSettings(mrpc=None, paws=str(tmp_path / "paws")), store)
    rows, about = paws_splits(store, LIMITS)
    assert rows["split"].to_list() == ["train"] * 50 + ["validation"] * 20 + ["test"] * 20
    assert about["trained_on"] == "PAWS's training split"
    assert "left out 1 test rows" in capsys.readouterr().err


def test_without_its_training_file_paws_trains_on_dev_and_says_so(folder, store):
    corpora.write_paws(folder / "paws")
    refresh("paws", NO_HUB, store)
    rows, about = paws_splits(store, LIMITS)
    assert about["rows_read"] == 16_000
    assert "dev split" in about["trained_on"]
    assert [rows.filter(split=name).height for name in ("train", "test")] == [500, 300]
    assert 70 < rows.filter(split="validation").height <= 100
    assert leakage(rows)["sentences_in_two_splits"] == 0


def test_a_folder_wins_over_the_hub(folder, store, tmp_path):
    corpora.write_hub_mrpc(tmp_path / "glue")
    hub = HubSettings(mrpc=str(tmp_path / "glue"), paws=None)
    refresh("mrpc", hub, store)
    assert "datasets" in kept_source("mrpc", store)
    corpora.write_mrpc(folder / "mrpc")
    refresh("mrpc", hub, store)
    assert kept_source("mrpc", store) == "the original files"


def test_naming_another_hub_data_set_replaces_the_kept_copy(store, tmp_path):
    for text in ("old", "new"):
        table = pl.DataFrame({"sentence1": [text], "sentence2": ["b"], "label": [1]})
        splits = dict.fromkeys(("train", "validation", "test"), table)
        corpora.write_hub_data_set(tmp_path / text, "labeled_final", splits)
        refresh("paws", HubSettings(mrpc=None, paws=str(tmp_path / text)), store)
        assert kept_table("paws", store)["sentence1"][0] == text


def test_without_mrpc_the_starter_corpus_is_the_fallback_only_if_allowed(store, tmp_path, capsys):
    refresh("mrpc", HubSettings(mrpc=str(tmp_path), paws=None), store)
    assert "could not be downloaded" in capsys.readouterr().err
    allowed = choose_corpus(CorpusSettings(name="mrpc", allow_starter=True, hub=NO_HUB), store)
    assert allowed["name"] == "starter"
    with pytest.raises(DataError, match="allow_starter"):
        choose_corpus(CorpusSettings(name="mrpc", allow_starter=False, hub=NO_HUB), store)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("msr_paraphrase_train.txt", lambda data: data[: len(data) // 2], "cut off: 2,"),
        ("msr_paraphrase_test.txt", lambda data: data[:-25], "damaged in row 1,725"),
        ("msr_paraphrase_test.txt", lambda data: b"", "is empty"),
        ("msr_paraphrase_test.txt", lambda data: b"<html>Not found</html>", "columns"),
        ("msr_paraphrase_test.txt", lambda data: data.replace(b"Boat", b"B\xf6t"), "not UTF-8"),
        ("msr_paraphrase_test.txt", None, "is missing"),
        ("dev_ids.tsv", lambda data: data[:600], "cut off"),
    ],
)
def test_a_damaged_file_is_named_and_the_kept_copy_survives(name, damage, message, folder, store):
    corpora.write_mrpc(folder / "mrpc")
    refresh("mrpc", NO_HUB, store)
    path = folder / "mrpc" / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        refresh("mrpc", NO_HUB, store)
    assert kept_table("mrpc", store).height == 5801


def test_a_file_cut_off_inside_its_last_sentence_is_noticed(folder, store, tmp_path):
    corpora.write_mrpc(folder / "mrpc")
    path = folder / "mrpc/msr_paraphrase_test.txt"
    path.write_bytes(path.read_bytes()[:-6])
    refresh("mrpc", NO_HUB, store)
    with pytest.raises(DataError, match=r"row 5,801.*cut off"):
        check_mrpc(store, tmp_path)


def test_a_mistyped_corpora_folder_is_an_error_and_no_silent_fallback(store, monkeypatch):
    monkeypatch.setenv("PARASURE_CORPORA", str(store / "nowhere"))
    with pytest.raises(DataError, match=r"PARASURE_CORPORA.*not a folder"):
        refresh("mrpc", NO_HUB, store)


def test_the_annotation_key_is_the_documented_hash():
    assert annotation_key("It isn 't $ 2.5 .", "Café!") == "882e21f59dd29758"


def test_the_bundled_annotations_are_whole(store):
    annotations = ROOT / "data/annotations"
    assert read_table(annotations / "mrpc_spt_labels.tsv")["pair_key"].n_unique() == 5787
    starter = read_corpus("starter", store, annotations)
    assert starter.height == 1440
    assert set(starter.filter("is_paraphrase")["label"]) == {"precise", "imprecise"}
