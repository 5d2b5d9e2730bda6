"""`parasure calibrate`, with a bundle and with a Hugging Face classifier."""

import shutil

import numpy as np
import polars as pl
import pytest
import torch
from scipy.special import softmax
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from parasure import ParasureError, Scorer
from parasure.common.errors import CalibrationWarning
from parasure.common.files import digest
from parasure.export.adapt import adapt
from parasure.runtime.backends import BackendOptions
from parasure.runtime.engines import hardware
from parasure.runtime.manifest import read_manifest
from parasure.text.normalise import canonical_pair
from support import bundles
from support.commands import invoke

MINE = bundles.negations(600, 78)


@pytest.fixture
def mine(tmp_path):
    return bundles.write(MINE, tmp_path / "mine.csv")


def state_of(folder):
    return digest(sorted(filter(lambda path: path.is_file(), folder.rglob("*"))))


def test_each_back_end_gets_the_new_rows_and_the_old_bundle_stays(small_bundle, mine, tmp_path):
    before = state_of(small_bundle)
    invoke("calibrate", mine, "--model", small_bundle, "-o", tmp_path / "new")
    assert state_of(small_bundle) == before
    for requested in ({}, {"fast": True}, {"precision": "float32"}):
        old, new = (Scorer.load(each, **requested) for each in (small_bundle, tmp_path / "new"))
        np.testing.assert_array_equal(
            new.bundle.stored.logits, old.bundle.model.run(MINE.pairs).logits
        )
        assert new.bundle.stored.truth.tolist() == MINE.truth.tolist()
        assert new.bundle.fingerprint != old.bundle.fingerprint
    assert "mine.csv" in invoke("compare", "a", "b", "--model", tmp_path / "new").stdout


def test_binary_labels_make_a_binary_model_of_a_five_class_one(scorer, mine, tmp_path):
    done = invoke("calibrate", mine, "--model", scorer.bundle.location, "-o", tmp_path / "new")
    assert "precise and imprecise are paraphrases" in done.stderr
    new = Scorer.load(tmp_path / "new")
    assert (new.bundle.manifest.task, new.labels) == ("binary", ("paraphrase", "not_paraphrase"))
    five, two = (softmax(each.bundle.model.run(MINE.pairs).logits, 1) for each in (scorer, new))
    np.testing.assert_allclose(two[:, 0], five[:, :2].sum(axis=1))
    assert new.bundle.stored.truth.tolist() == MINE.truth.tolist()
    assert "more_detail" not in new.score(MINE.pairs[:2]).columns


def test_it_repairs_the_error_where_the_labels_mean_something_else(small_bundle, tmp_path):
    def write(first, count):
        table = bundles.table_of(bundles.negations(first, count))
        flipped = np.random.default_rng(first).random(count) < 0.3
        table = table.with_columns(label=(table["label"] == "paraphrase") ^ pl.Series(flipped))
        table.write_csv(tmp_path / f"{first}.csv")
        return tmp_path / f"{first}.csv"

    invoke("calibrate", write(1000, 300), "--model", small_bundle, "-o", tmp_path / "new")
    other = write(2000, 300)
    assert "is ABOVE" in invoke("evaluate", other, "--model", small_bundle).stdout
    assert "No class's error" in invoke("evaluate", other, "--model", tmp_path / "new").stdout


@pytest.mark.skipif(hardware.gpu() == "cuda", reason="a back end for CUDA would run here")
def test_a_back_end_that_cannot_run_here_is_dropped_by_name(small_copy, mine, tmp_path):
    adapt(small_copy, BackendOptions(device="torch-cpu", precision="float32"))

    def as_if_for_cuda(manifest):
        for own in manifest["backends"].values():
            own["device"] = own["device"].replace("torch-cpu", "cuda")

    bundles.edit_manifest(small_copy, as_if_for_cuda)
    said = invoke("calibrate", mine, "--model", small_copy, "-o", tmp_path / "new").stderr
    assert "Dropped torch-cpu-float32, which can't run here" in said
    assert "Dropped fast-torch-cpu-float32" in said
    assert {own.device for own in read_manifest(tmp_path / "new").backends.values()} == {"cpu"}
    flags = "--model", tmp_path / "new", "--device", "torch-cpu", "--labelled", mine
    assert "torch-cpu-float32 is now calibrated" in invoke("adapt", *flags).stderr


def test_the_settings_can_change_and_the_text_stays_out(small_bundle, mine, tmp_path):
    flags = ["--predictor", "inductive", "--measure", "logit", "--smoothed"]
    invoke("calibrate", mine, "--model", small_bundle, "-o", tmp_path / "new", "--keep-rows")
    assert MINE.pairs[0][0] in (tmp_path / "new/calibration/rows.json").read_text()
    invoke("calibrate", mine, "--model", small_bundle, "-o", tmp_path / "new", *flags)
    record = Scorer.load(tmp_path / "new").bundle.record
    assert (record.predictor, record.measure, record.smoothed) == ("inductive", "logit", True)
    assert not (tmp_path / "new/calibration/rows.json").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.csv", "new"]
    with pytest.raises(ParasureError, match=r"mine\.csv. Give that file with --labelled"):
        invoke("adapt", "--model", tmp_path / "new")


def test_a_class_with_too_few_rows_is_named(small_bundle, mine, tmp_path):
    flags = ["--model", small_bundle, "--significance", "paraphrase=0.01"]
    with pytest.warns(CalibrationWarning, match=r"needs 99 calibration rows.*: paraphrase \(39\)"):
        invoke("calibrate", mine, "-o", tmp_path / "new", *flags)


def test_no_output_may_cost_a_file(small_copy, small_bundle, mine, tmp_path):
    before = state_of(tmp_path)
    for output in (small_copy, small_copy / "inside", tmp_path):
        with pytest.raises(ParasureError, match="would change"):
            invoke("calibrate", mine, "--model", small_copy, "-o", output)
    for output in (small_copy, mine):
        with pytest.raises(ParasureError, match="would be lost"):
            invoke("calibrate", mine, "--model", small_bundle, "-o", output)
    with pytest.raises(ParasureError, match="shares pairs"):
        invoke("calibrate", mine, "--model", small_copy, "-o", tmp_path / "a", "--validation", mine)
    assert state_of(tmp_path) == before


def test_a_failure_leaves_an_earlier_output_as_it_was(small_copy, mine, tmp_path):
    invoke("calibrate", mine, "--model", small_copy, "-o", tmp_path / "new")
    before = state_of(tmp_path / "new")
    (small_copy / "onnx/model_int8.onnx").write_bytes(b"cut off")
    with pytest.raises(ParasureError, match=r"a copy/onnx/model_int8\.onnx is missing or damaged"):
        invoke("calibrate", mine, "--model", small_copy, "-o", tmp_path / "new")
    assert state_of(tmp_path / "new") == before


def own_logits(folder, pairs):
    first, second = map(list, zip(*(canonical_pair(*pair) for pair in pairs), strict=True))
    inputs = AutoTokenizer.from_pretrained(folder)(first, second, padding=True, return_tensors="pt")
    with torch.no_grad():
        return AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits


def test_a_wrapped_nli_model_sums_the_outputs_of_a_label(small_deberta, mine, tmp_path):
    names = "Entailment=paraphrase,neutral=not-paraphrase,0=not_paraphrase"
    model = "cross-encoder/nli-deberta-v3-xsmall"
    invoke("calibrate", mine, "--model", model, "--label-map", names, "-o", tmp_path / "new")
    scored = Scorer.load(tmp_path / "new").score(bundles.UNSEEN.pairs)
    expected = own_logits(small_deberta, bundles.UNSEEN.pairs).softmax(1)[:, 1]
    np.testing.assert_allclose(scored["prob_paraphrase"], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "outputs", "names", "labels"),
    [
        ("bert", 1, "LABEL_0=duplicate", ("duplicate", "not_duplicate")),
        ("distilbert", 2, "0=other,1=duplicate", ("other", "duplicate")),
        ("electra", 2, "label_0=other,label_1=duplicate", ("other", "duplicate")),
    ],
)
def test_any_classifier_can_be_wrapped(kind, outputs, names, labels, small_bert, tmp_path):
    folder, tokenizer = tmp_path / "theirs", AutoTokenizer.from_pretrained(small_bert)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, num_labels=outputs, initializer_range=0.3, **sizes)
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    table = bundles.table_of(MINE).with_columns(label=pl.Series(labels).gather(MINE.truth))
    table.write_csv(tmp_path / "mine.csv")
    flags = ["--model", folder, "--label-map", names, "-o", tmp_path / "new"]
    invoke("calibrate", tmp_path / "mine.csv", *flags)
    logits = own_logits(folder, MINE.pairs)
    shutil.rmtree(folder)
    scorer = Scorer.load(tmp_path / "new")
    expected = logits.sigmoid()[:, 0] if outputs == 1 else logits.softmax(1)[:, 1]
    assert scorer.labels == labels
    assert bundles.is_as_readable_as_a_new_file(tmp_path / "new")
    np.testing.assert_allclose(scorer.score(MINE.pairs)["prob_duplicate"], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (None, "--label-map contradiction=LABEL,entailment=LABEL,neutral=LABEL"),
        ("entailment=paraphrase,neutral=other", "lacks contradiction"),
        ("entails=paraphrase", "can't have 'entails=paraphrase'"),
        ("0=same,1=same,2=same", "two different labels"),
    ],
)
def test_a_wrong_label_map_is_explained(names, message, small_deberta, mine, tmp_path):
    flags = ["--model", small_deberta, *(["--label-map", names] if names else [])]
    with pytest.raises(ParasureError, match=message):
        invoke("calibrate", mine, "-o", tmp_path / "new", *flags)


def test_an_encoder_without_a_trained_head_is_refused(small_bert, mine, tmp_path):
    flags = ["--model", small_bert, "--label-map", "0=not_paraphrase,1=paraphrase"]
    with pytest.raises(ParasureError, match="not a trained classifier"):
        invoke("calibrate", mine, "-o", tmp_path / "new", *flags)
