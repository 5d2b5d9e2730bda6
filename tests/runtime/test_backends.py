"""Which back end a bundle scores with, and what it does on other hardware."""

import json
import warnings

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

from parasure import ParasureError, Scorer
from parasure.common.errors import SpeedWarning
from parasure.runtime.engines import hardware
from parasure.scoring.job import score_file
from parasure.text.tokens import PairEncoder
from support import bundles
from support.jobs import pairs_table

BACKENDS = {
    "onnx-int8": {},
    "onnx-float32": {"precision": "float32"},
    "fast-onnx-int8": {"fast": True},
}


@pytest.mark.parametrize("name", BACKENDS)
def test_each_back_end_is_calibrated_on_its_own_logits_and_named_in_the_output(
    name, small_bundle, tmp_path
):
    with warnings.catch_warnings(action="error"):
        scorer = Scorer.load(small_bundle, **BACKENDS[name])
    bundle = scorer.bundle
    assert bundle.backend == name
    np.testing.assert_array_equal(
        bundle.model.run(bundles.CALIBRATION.pairs).logits, bundle.stored.logits
    )
    table, output = pairs_table(150), tmp_path / "scored.parquet"
    table.write_csv(tmp_path / "in.csv")
    score_file(scorer, tmp_path / "in.csv", output, 0.1)
    about = json.loads(pq.read_metadata(output).metadata[b"parasure"])
    assert about["backend"]["name"] == name
    alone = [scorer.score([pair[::-1]])["prob_paraphrase"][0] for pair in table.drop("id").rows()]
    np.testing.assert_allclose(pl.read_parquet(output)["prob_paraphrase"], alone, atol=1e-6)


def test_back_ends_share_neither_logits_nor_resume_state(small_bundle):
    loaded = [Scorer.load(small_bundle, **options).bundle for options in BACKENDS.values()]
    assert len({bundle.fingerprint for bundle in loaded}) == 3
    assert len({bundle.stored.logits.tobytes() for bundle in loaded}) == 3


@pytest.mark.parametrize(
    ("fast", "shifted"), [(False, "onnx-int8"), (True, "onnx-int8"), (True, "fast-onnx-int8")]
)
def test_on_another_processor_the_portable_back_end_is_the_fallback(fast, shifted, small_copy):
    bundles.as_if_from_another_processor(small_copy, shifted)
    message = (
        r"onnx-float32 instead.*another processor.*parasure adapt --model '.*a copy' --device cpu`"
    )
    with pytest.warns(SpeedWarning, match=message):
        scorer = Scorer.load(small_copy, fast)
    portable = Scorer.load(small_copy, precision="float32")
    assert scorer.score(bundles.UNSEEN.pairs).equals(portable.score(bundles.UNSEEN.pairs))
    with pytest.raises(ParasureError, match=r"differ by 0\.02.*parasure adapt"):
        Scorer.load(small_copy, fast, precision="int8")


def test_when_even_the_portable_back_end_differs_nothing_is_scored(small_copy):
    bundles.as_if_from_another_processor(small_copy, "onnx-int8", "onnx-float32")
    with pytest.raises(ParasureError, match=r"onnx-float32 was calibrated.*Copy the bundle again"):
        Scorer.load(small_copy)


def test_a_gpu_without_a_calibration_goes_unused_with_a_warning(small_bundle, monkeypatch):
    monkeypatch.setattr(hardware, "gpu", lambda: "cuda")
    with pytest.warns(SpeedWarning, match=r"cuda GPU goes unused.*parasure adapt.*--device cuda`"):
        assert Scorer.load(small_bundle).bundle.backend == "onnx-int8"
    with warnings.catch_warnings(action="error"):
        Scorer.load(small_bundle, device="cpu")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cuda:1"}, r"no calibration for cuda, only.*adapt .* --device cuda:1`"),
        ({"device": "mps", "precision": "float16"}, r"--device mps --precision float16`"),
        ({"precision": "float16"}, r"cpu in float16.*Leave out --precision"),
        ({"precision": "float32", "fast": True}, r"cpu in float32 with --fast"),
        ({"device": "gpu"}, r"device is 'gpu'. Use auto, cpu, cuda"),
        ({"precision": "fp16"}, r"precision is 'fp16'. Use one of"),
    ],
)
def test_what_a_bundle_is_not_calibrated_for_is_refused(options, message, small_bundle):
    with pytest.raises(ParasureError, match=message):
        Scorer.load(small_bundle, **options)


@pytest.mark.parametrize("name", BACKENDS)
def test_a_model_that_learnt_no_marks_gets_none(name, small_copy):
    assert '"parasure_marks": 0' in (small_copy / "transformers/config.json").read_text()
    pairs = [("Bus 7 is late.", "Bus 8 is late."), *bundles.UNSEEN.pairs]
    scored = Scorer.load(small_copy, **BACKENDS[name]).score(pairs)
    assert scored["prediction"][1:].equals(bundles.table_of(bundles.UNSEEN)["label"])
    (encoded,) = PairEncoder(small_copy / "transformers", 48).encode(pairs[:1])
    assert len(encoded.ids) == 13


def test_the_number_of_streams_changes_nothing(small_bundle, monkeypatch):
    model, pairs = Scorer.load(small_bundle).bundle.model, pairs_table(200).drop("id").rows()
    expected = model.run(pairs).logits
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert hardware.cores() == 1
    np.testing.assert_array_equal(model.run(pairs).logits, expected)
