"""The int8 back end and the cascade: how each is made, and when it is given up."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from parasure import ParasureError, Scorer
from parasure.common.files import sha256
from parasure.export import quantise
from parasure.export.calibrate import calibrate
from parasure.export.cascade import choose_margin
from parasure.export.int8 import add_int8, against_full_precision
from parasure.export.onnx_export import export
from parasure.runtime.engines.onnx_engine import open_session
from parasure.runtime.manifest import Backend, read_manifest
from parasure.runtime.served import ServedModel, margins
from parasure.text.tokens import PairEncoder
from parasure.training.model import copy_tokenizer, prepare_classifier
from support import bundles
from support.corpora import starter_pairs

PAIRS = [(pair["sentence1"], pair["sentence2"]) for pair in starter_pairs()[:100]]


def test_deberta_in_int8_is_close_and_the_same_in_any_batch(small_deberta, tmp_path, monkeypatch):
    trained, bundle = tmp_path / "trained", tmp_path / "bundle"
    copy_tokenizer(small_deberta, 48, trained)
    prepare_classifier(small_deberta, ["entailment", "neutral"], bundles.RECIPE).save_pretrained(
        trained
    )
    export(trained, "binary", {"recipe": {"max_length": 48}}, PAIRS[:2], bundle)
    encoder = PairEncoder(trained, 48)
    samples = [encoder.pad([pair]) for pair in encoder.encode(PAIRS[:40])]
    quantise.quantise(bundle / "onnx/model.onnx", samples, bundle / "int8.onnx")
    digest = sha256(bundle / "int8.onnx")
    int8 = Backend(file="int8.onnx", sha256=digest, precision="int8")
    manifest = read_manifest(bundle).with_backend("int8", int8)

    model, unseen = ServedModel(bundle, manifest, "int8"), PAIRS[40:]
    together, full = model.run(unseen).logits, ServedModel(bundle, manifest).run(unseen).logits
    assert 0 < np.abs(together - full).mean() < 0.02
    assert np.corrcoef(together[:, 0], full[:, 0])[0, 1] > 0.95
    alone = np.concatenate([model.run([pair]).logits for pair in unseen])
    np.testing.assert_array_equal(alone, together)
    # Without VNNI, a kernel that can't overflow must be asked for. It gives the same logits.
    monkeypatch.setattr("parasure.runtime.engines.onnx_engine.processor", lambda: "x86 (avx2)")
    careful = ServedModel(bundle, manifest, "int8")
    options = careful.engine._session.get_session_options()
    assert options.get_session_config_entry("session.x64quantprecision") == "1"
    np.testing.assert_array_equal(careful.run(unseen).logits, together)
    assert (bundle / "int8.onnx").stat().st_size < (bundle / "onnx/model.onnx").stat().st_size / 3


def test_a_channel_of_a_hundred_times_the_size_costs_the_others_no_precision(tmp_path):
    random = np.random.default_rng(0)
    weights = random.normal(size=(64, 32)).astype(np.float32)
    ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, [None, None])] for n in "xy"]
    nodes = [helper.make_node("Identity", ["x"], ["z"]), helper.make_node("MatMul", "zw", ["y"])]
    graph = helper.make_graph(nodes, "layer", *ends, [numpy_helper.from_array(weights, "w")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    onnx.save(model, tmp_path / "float.onnx")

    def error(size):
        inputs = random.uniform(-1, 1, (500, 64)).astype(np.float32)
        inputs[:, 5] *= size
        quantise.quantise(tmp_path / "float.onnx", [{"x": inputs}], tmp_path / "int8.onnx")
        session = open_session(tmp_path / "int8.onnx")
        (together,) = session.run(None, {"x": inputs})
        np.testing.assert_array_equal(session.run(None, {"x": inputs[:1]})[0], together[:1])
        return np.std(together - inputs @ weights)

    assert error(100) < 1.1 * error(1)


def test_rounding_makes_up_for_its_errors_and_uses_all_eight_bits():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2000, 20)) @ random.normal(size=(20, 150))
    inputs += random.normal(size=inputs.shape)
    weights = random.normal(size=(150, 30)).astype(np.float32)
    weights[:, 0] = 0
    integers, scale = quantise.round_weights(weights, inputs.T @ inputs)
    ours, nearest = (
        np.std(inputs @ (each * scale - weights)) for each in (integers, np.rint(weights / scale))
    )
    assert ours < 0.7 * nearest
    assert np.abs(integers.astype(int)).max() == 127


def test_a_back_end_that_loses_accuracy_is_reported_and_left_out(
    small_bundle, tmp_path, monkeypatch, capsys
):
    exported = tmp_path / "exported"
    training = read_manifest(small_bundle).provenance["training"]
    export(small_bundle.parent / "trained", "binary", training, PAIRS[:2], exported)
    monkeypatch.setattr(quantise, "_LARGEST_WEIGHT", 0.1)  # every weight is rounded to zero
    add_int8(exported, bundles.TRAIN.pairs, bundles.VALIDATION)
    assert "left out.\nThe binary model stays in float32." in capsys.readouterr().err
    rows = bundles.VALIDATION, bundles.CALIBRATION
    calibrate(exported, *rows, bundles.SETTINGS, {}, tmp_path / "bundle")
    bundle = Scorer.load(tmp_path / "bundle", device="cpu").bundle
    assert list(bundle.manifest.backends) == [bundle.backend] == ["onnx-float32"]
    assert bundle.manifest.checks["onnx-int8"]["changed"] == 0.5
    assert [path.name for path in (tmp_path / "bundle/onnx").iterdir()] == ["model.onnx"]


@pytest.mark.parametrize(
    ("spoilt", "mended", "kept"),
    [
        (0, 0, True),
        (5, 0, True),
        (6, 0, False),
        (7, 2, True),
        (8, 1, False),
        (7, 7, True),
        (8, 8, False),
    ],
)
def test_a_back_end_is_kept_if_it_changes_few_predictions_or_does_no_harm(spoilt, mended, kept):
    truth = np.arange(500) % 2
    full = np.where(np.arange(500) >= 500 - mended, 1 - truth, truth)
    faster = np.where(np.arange(500) < spoilt, 1 - truth, truth)
    assert against_full_precision(np.eye(2)[faster], np.eye(2)[full], truth)["kept"] == kept


@pytest.mark.parametrize(("most_changed", "left"), [(0, 0), (0.01, 2), (0.05, 10)])
def test_the_margin_is_the_lowest_that_leaves_few_enough_changes(most_changed, left):
    random = np.random.default_rng(0)
    full = random.normal(size=(200, 3))
    student = full + random.normal(size=full.shape)
    differs = student.argmax(1) != full.argmax(1)
    margin = choose_margin(student, full, most_changed)
    assert (differs & (margins(student) >= margin)).sum() == left
    assert (differs & (margins(student) >= margin - 1e-9)).sum() == left + 1
    assert choose_margin(full, full, most_changed) == 0


def test_a_cascade_passes_on_exactly_the_unsure_pairs_whatever_comes_with_them(small_copy):
    pairs = [*PAIRS[:20], *bundles.UNSEEN.pairs[:20]]
    student = Scorer.load(small_copy, fast=True, device="cpu").bundle.model.run_own(pairs).logits
    margin = float(np.median(margins(student)))
    bundles.edit_manifest(
        small_copy, lambda m: m["backends"]["fast-onnx-int8"]["cascade"].update(margin=margin)
    )
    full, fast = (
        Scorer.load(small_copy, each, device="cpu").bundle.model for each in (False, True)
    )
    expected = np.where(margins(student)[:, None] < margin, full.run(pairs).logits, student)
    counted = []
    np.testing.assert_array_equal(fast.run(pairs, counted.append, [7, 33]).logits, expected)
    assert sum(counted) == 40
    alone = np.concatenate([fast.run([pair[::-1]]).logits for pair in pairs])
    np.testing.assert_array_equal(alone, expected)
    assert fast.run([]).logits.shape == (0, 2)


def test_a_student_without_a_label_learns_negation_from_its_teacher(small_bundle):
    model = Scorer.load(small_bundle, fast=True, device="cpu").bundle.model
    own = model.run_own(bundles.UNSEEN.pairs).logits
    np.testing.assert_array_equal(own.argmax(1), bundles.UNSEEN.truth)
    assert '"num_hidden_layers": 1' in (small_bundle / "fast/transformers/config.json").read_text()


def test_the_students_folder_is_no_bundle_of_its_own(small_bundle):
    with pytest.raises(ParasureError, match="no model bundle"):
        Scorer.load(small_bundle / "fast")
