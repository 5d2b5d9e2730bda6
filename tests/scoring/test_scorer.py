"""`Scorer` and the bundle, on the model that the smoke pipeline made."""

import json
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from datasets import Dataset, DatasetDict
from polars.testing import assert_frame_equal
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from parasure import ParasureError, Scorer
from parasure.common.errors import CalibrationWarning
from parasure.conformal.measures import fit_temperature
from parasure.runtime.served import Outputs
from parasure.scoring import scorer as scorer_module
from parasure.scoring.results import scored_rows
from parasure.text.normalise import canonical_pair
from support.bundles import FIVE_CLASS, table_of
from support.corpora import starter_pairs
from support.workspace import ROOT

LABELS = ["precise", "imprecise", "relevant", "contradiction", "irrelevant"]
RESULTS = [
    "row",
    "prediction",
    *(f"prob_{label}" for label in LABELS),
    *(f"p_{label}" for label in LABELS),
    "prediction_set",
    "forced_prediction",
    "confidence",
    "credibility",
    "status",
    "reason",
    "truncated",
    "more_detail",
]
PAIRS = [(pair["sentence1"], pair["sentence2"]) for pair in starter_pairs()[:24]]


@pytest.fixture
def bundle_copy(bundle_folder, tmp_path):
    return shutil.copytree(bundle_folder, tmp_path / "copied elsewhere")


def test_every_column_means_what_the_contract_says(scorer):
    statuses = set()
    for significance in (0.1, 0.5, 0.9):
        scored = scorer.score(PAIRS, significance=significance)
        assert scored.columns == ["sentence1", "sentence2", *RESULTS]
        assert scored["row"].to_list() == list(range(len(PAIRS)))
        for row in scored.iter_rows(named=True):
            shares = {label: row[f"prob_{label}"] for label in LABELS}
            p_values = {label: row[f"p_{label}"] for label in LABELS}
            *_, second, largest = sorted(p_values.values())
            kept = [label for label in LABELS if p_values[label] > significance]
            assert sum(shares.values()) == pytest.approx(1)
            assert row["prediction"] == max(shares, key=shares.get)
            assert row["prediction_set"] == kept
            assert p_values[row["forced_prediction"]] == row["credibility"] == largest
            assert row["confidence"] == 1 - second
            expected = "decided" if kept == [row["prediction"]] else "ambiguous"
            assert row["status"] == (expected if kept else "outlier")
            statuses.add(row["status"])
    assert statuses == {"decided", "ambiguous", "outlier"}


def test_a_result_depends_on_the_pair_alone(scorer, monkeypatch):
    expected = scorer.score(PAIRS).select(RESULTS)
    untidy = [(f" {second}", first.replace(" ", " \u00a0")) for first, second in PAIRS]
    assert_frame_equal(scorer.score(untidy).select(RESULTS), expected, check_exact=True)
    monkeypatch.setattr(scorer_module, "_CHUNK_ROWS", 1)
    assert_frame_equal(scorer.score(PAIRS).select(RESULTS), expected, abs_tol=1e-5)


def test_one_pair_under_ten_ids_gives_ten_rows_and_is_computed_once(scorer, computed):
    table = pl.DataFrame({"id": range(10), "text_a": "It rains.", "text_b": "It pours."})
    scored = scorer.score(table)
    assert scored["id"].to_list() == list(range(10))
    assert scored["prob_precise"].max() - scored["prob_precise"].min() < 1e-5
    assert len(computed) == 1


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.lazy,
        pl.DataFrame.to_pandas,
        lambda table: table.to_pandas().astype(object).set_index("id"),
        pl.DataFrame.to_arrow,
        lambda table: table.to_arrow().to_reader(),
        lambda table: Dataset.from_dict(table[::-1].to_dict(as_series=False)).select([2, 1, 0]),
        lambda table: Dataset.from_dict(table.to_dict(as_series=False)).to_iterable_dataset(),
    ],
)
def test_other_libraries_tables_score_as_a_polars_table_does(scorer, convert):
    columns = {"id": [7, 8, 9], "text_a": ["It rains.", None, "NA"], "text_b": "It pours."}
    table = pl.DataFrame(columns)
    assert_frame_equal(scorer.score(convert(table)), scorer.score(table))


def test_a_pandas_column_may_mix_text_numbers_and_nan(scorer):
    frame = pd.DataFrame({0: ["It rains.", 7, np.nan], 1: "It pours."})
    scored = scorer.score(frame, columns=(0, 1))
    assert scored["reason"].to_list() == [None, None, "no text in 0"]


def test_a_data_set_with_splits_asks_for_one(scorer):
    with pytest.raises(ParasureError, match="splits train, test"):
        scorer.score(DatasetDict({name: Dataset.from_dict({}) for name in ("train", "test")}))


def test_a_blank_sentence_rejects_only_its_row(scorer):
    scored = scorer.score([("a", None), ("NA", "null"), (" \u200b", ""), ("007", "7")])
    assert (scored["status"] == "rejected").to_list() == [True, False, True, False]
    assert scored["reason"].to_list() == [
        "no text in sentence2",
        None,
        "no text in sentence1 and sentence2",
        None,
    ]
    assert scored["prediction"].is_null().to_list() == [True, False, True, False]


def test_no_pairs_give_the_usual_columns(scorer):
    assert scorer.score([]).schema == scorer.score(PAIRS[:1]).schema


def test_a_pair_that_differs_only_past_the_length_limit_is_never_decided(scorer):
    long = "The committee met again. " * 200
    cut_off = scorer.bundle.model.run([(long + "It agreed.", long + "It refused."), PAIRS[0]])
    assert cut_off.truncated.tolist() == [True, False]
    logits = scorer.bundle.model.run(PAIRS).logits
    whole, truncated = (
        scored_rows(scorer.bundle, range(24), PAIRS, Outputs(logits, np.full(24, flag)), 0.5)[
            "status"
        ]
        for flag in (False, True)
    )
    assert "decided" in whole
    assert truncated.equals(whole.replace("decided", "ambiguous"))


def test_too_few_calibration_rows_keep_the_label_and_warn(scorer):
    with pytest.warns(CalibrationWarning, match="needs 999 calibration rows"):
        scored = scorer.score(PAIRS[:2], significance=0.001)
    assert scored["prediction_set"].to_list() == [LABELS, LABELS]


@pytest.mark.parametrize("pairs", [("one", "two"), [("one",)], [(1, 2)], [("\ud800", "b")]])
def test_anything_but_pairs_of_text_is_refused(scorer, pairs):
    with pytest.raises(ParasureError, match=r"not two strings|not valid Unicode"):
        scorer.score(pairs)


def test_a_copied_bundle_scores_the_same_and_holds_no_pickles(scorer, bundle_copy):
    assert_frame_equal(Scorer.load(bundle_copy).score(PAIRS[:3]), scorer.score(PAIRS[:3]))
    suffixes = {path.suffix for path in bundle_copy.rglob("*") if path.is_file()}
    assert suffixes == {".json", ".onnx", ".safetensors"}


def test_the_transformers_folder_loads_and_gives_the_same_probabilities(bundle_folder):
    scorer = Scorer.load(bundle_folder, device="cpu", precision="float32")
    model = AutoModelForSequenceClassification.from_pretrained(bundle_folder / "transformers")
    tokenizer = AutoTokenizer.from_pretrained(bundle_folder / "transformers")
    logits = model(**tokenizer(*canonical_pair(*PAIRS[0]), return_tensors="pt")).logits[0]
    shares = torch.softmax(logits / scorer.bundle.record.temperature, 0).tolist()
    row = scorer.score(PAIRS[:1]).row(0, named=True)
    assert shares == pytest.approx([row[f"prob_{label}"] for label in LABELS], abs=1e-4)
    assert list(model.config.id2label.values()) == LABELS
    assert tokenizer.model_max_length == scorer.bundle.manifest.max_length


def test_calibration_saw_the_function_that_is_served(scorer):
    rows = table_of(FIVE_CLASS[2])
    served = scorer.bundle.model.run(rows.select("sentence2", "sentence1").rows())
    np.testing.assert_array_equal(served.logits, scorer.bundle.stored.logits)
    assert [LABELS[number] for number in scorer.bundle.stored.truth] == rows["label"].to_list()


def test_the_temperature_is_fitted_on_validation(scorer):
    rows = table_of(FIVE_CLASS[1])
    logits = scorer.bundle.model.run(rows.select("sentence1", "sentence2").rows()).logits
    truth = np.array([LABELS.index(label) for label in rows["label"]])
    assert scorer.bundle.record.temperature == fit_temperature(logits, truth)


def test_another_runs_weights_are_not_served_with_this_calibration(small_bundle, bundle_copy):
    shutil.copy(small_bundle / "onnx/model.onnx", bundle_copy / "onnx")
    with pytest.raises(ParasureError, match="not the model that the manifest describes"):
        Scorer.load(bundle_copy, device="cpu", precision="float32")


def test_a_bundle_refuses_what_it_is_not_calibrated_for(bundle_folder):
    with pytest.raises(ParasureError, match=r"no calibration.*dvc repro calibrate"):
        Scorer.load(bundle_folder.with_name("exported"))
    with pytest.raises(ParasureError, match="no calibrated fast model"):
        Scorer.load(ROOT / "tests/released/files/binary", fast=True)


def test_a_damaged_or_newer_bundle_is_refused_with_the_cause(bundle_copy):
    names = (
        "onnx/model.onnx",
        "transformers/tokenizer.json",
        "transformers/config.json",
        "calibration/onnx-float32.safetensors",
    )
    manifest = json.loads((bundle_copy / "manifest.json").read_text())
    for name in (*names, "manifest.json"):  # the reverse of the order in which they are read
        (bundle_copy / name).write_bytes((bundle_copy / name).read_bytes()[:90])
        with pytest.raises(ParasureError, match=name):
            Scorer.load(bundle_copy, device="cpu", precision="float32")
    for version, remedy in ((99, "Upgrade Parasure"), (3, "Train it again")):
        (bundle_copy / "manifest.json").write_text(
            json.dumps(manifest | {"format_version": version})
        )
        with pytest.raises(ParasureError, match=remedy):
            Scorer.load(bundle_copy)
