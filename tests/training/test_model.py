import shutil

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from parasure.common.errors import ModelError, ParameterError
from parasure.common.labels import Examples
from parasure.training.model import copy_tokenizer, load_classifier, prepare_classifier
from parasure.training.pretrained import check_fit, resolve
from parasure.training.sampling import class_weights, drawn_rows, shuffled_batches
from parasure.training.settings import Recipe, StudentSettings
from parasure.training.verifier import Verifier, adopt_nli_model

RECIPE = Recipe(encoder="small", seed=0, epochs=1, learning_rate=1e-4, layers=2, frozen_layers=1)


def test_a_checkpoints_outputs_are_matched_by_name(small_deberta):
    original = load_classifier(small_deberta)
    labels = ["neutral", "contradiction", "entailment"]
    rows = [original.config.label2id[label] for label in labels]
    assert rows != [0, 1, 2]
    model = prepare_classifier(small_deberta, labels, RECIPE)
    assert torch.equal(model.classifier.weight, original.classifier.weight[rows])


@pytest.mark.parametrize("nli_head", [True, False])
def test_new_outputs_start_from_nli_outputs_only_on_request(small_deberta, nli_head):
    original = load_classifier(small_deberta)
    entailment = original.classifier.weight[original.config.label2id["entailment"]]
    recipe = RECIPE.model_copy(update={"nli_head": nli_head})
    model = prepare_classifier(small_deberta, ["precise", "relevant"], recipe)
    assert torch.equal(model.classifier.weight[0], entailment) == nli_head


def test_embeddings_and_the_lowest_layers_are_frozen(small_deberta):
    model = prepare_classifier(small_deberta, ["a", "b"], RECIPE)
    trained = {name for name, weight in model.named_parameters() if weight.requires_grad}
    above = ("deberta.encoder.layer.1.", "pooler.", "classifier.")
    assert trained == {name for name, _ in model.named_parameters() if name.startswith(above)}


def test_spread_layers_are_taken_evenly(small_deberta):
    recipe = RECIPE.model_copy(update={"layers": 4, "spread_layers": True})
    whole, cut = (
        load_classifier(small_deberta),
        prepare_classifier(small_deberta, ["a", "b"], recipe),
    )
    for layer, number in zip(cut.deberta.encoder.layer, (0, 3, 6, 9), strict=True):
        original = whole.deberta.encoder.layer[number]
        assert torch.equal(layer.output.dense.weight, original.output.dense.weight)


def test_an_nli_verifier_looks_for_entailment_both_ways(small_deberta, small_bert, tmp_path):
    adopt_nli_model(small_deberta, 64, tmp_path)
    detailed, plain = "A brown dog is running along a beach.", "A dog is running."
    pairs = [(detailed, plain), (plain, detailed), (plain, "Wheat prices fell.")]
    assert Verifier(tmp_path).calls_paraphrase(pairs).tolist() == [True, True, False]
    with pytest.raises(ModelError, match="without entailment"):
        adopt_nli_model(small_bert, 64, tmp_path)


def test_a_folder_without_tokenizer_files_is_refused(small_bert, tmp_path):
    shutil.copy(small_bert / "config.json", tmp_path)
    with pytest.raises(ModelError, match="no tokenizer files"):
        copy_tokenizer(tmp_path, 64, tmp_path / "copy")


def test_a_model_folders_revision_follows_its_content(small_bert, tmp_path):
    shutil.copy(small_bert / "config.json", tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"one")
    before = resolve(str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"two")
    assert resolve(str(tmp_path))["revision"] != before["revision"]


@pytest.mark.parametrize("change", [{"layers": 7}, {"frozen_layers": 3}, {"max_length": 513}])
def test_a_recipe_must_fit_its_encoder(change, small_bert):
    with pytest.raises(ParameterError, match=f": {next(iter(change))} is"):
        check_fit({"name": str(small_bert), "revision": ""}, RECIPE.model_copy(update=change))


def test_an_epoch_holds_every_row_once():
    generator = np.random.default_rng(0)
    batches = shuffled_batches(generator.integers(5, 90, 1001).tolist(), 16, generator)
    assert sorted(row for batch in batches for row in batch) == list(range(1001))
    assert len(batches) == 63


def test_class_weights_favour_rare_classes_and_average_one():
    truth = np.array([0] * 16 + [1] * 4)
    weights = class_weights(truth, 3, 0.5)
    assert weights[1] == pytest.approx(2 * weights[0])
    assert weights[truth].mean() == pytest.approx(1)
    assert np.isfinite(weights).all()


def test_each_epoch_draws_other_rows_of_a_large_class_and_keeps_the_added_ones():
    truth, is_own = np.repeat([1, 0], [4, 16]), np.arange(20) < 16
    train, generator = (
        Examples([("a", "b")] * 20, truth, ("x", "y"), is_own),
        np.random.default_rng(0),
    )
    rows, again = (drawn_rows(train, 6, generator) for _ in range(2))
    assert len(rows) == 4 + 6 + 4
    assert {*range(4), *range(16, 20)} < set(rows) != set(again)
    assert drawn_rows(train, None, generator).tolist() == list(range(20))


@pytest.mark.parametrize(("kind", "depth"), [("albert", 4), ("modernbert", 2)])
def test_a_student_can_be_made_of_any_encoder(kind, depth, tmp_path):
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    config = AutoConfig.for_model(kind, num_hidden_layers=4, **sizes)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path / "teacher")
    student = prepare_classifier(
        tmp_path / "teacher", ["a", "b"], StudentSettings(layers=2).recipe(RECIPE)
    )
    student.save_pretrained(tmp_path / "student")
    assert load_classifier(tmp_path / "student").config.num_hidden_layers == depth
