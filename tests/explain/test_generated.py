"""A real Flan-T5 that has learnt two pairs by heart, so that what it will write is known."""

import json
import shutil

import polars as pl
import pytest
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from parasure import ParasureError, Scorer
from parasure.common.errors import ModelError, ParameterError
from parasure.common.labels import LABELS
from parasure.evaluation.explainer import evaluate_explainer
from parasure.explain.generator import Generator
from parasure.mining.job import mine_file
from parasure.scoring.job import score_file
from parasure.training.checkpoint import Checkpoint
from parasure.training.explainer import explained, text_examples, train_explainer
from parasure.training.pretrained import locate, resolve
from parasure.training.settings import ExplainerSettings
from support.commands import invoke
from support.workspace import ROOT

BUS, TRAM = ("The bus is late.", "The bus is not late."), ("A tram came.", "A tram left.")
COLUMNS = ["sentence1", "sentence2", "label", "explanation"]
ROWS = pl.DataFrame(
    [(*BUS, label, f"The bus is {label}.") for label in LABELS["spt"]]
    + [(*TRAM, label, "It left Paris.") for label in LABELS["spt"]],
    COLUMNS,
    orient="row",
).with_columns(pair_id=pl.lit("0"))
SETTINGS = ExplainerSettings(epochs=3, learning_rate=3e-3, batch_size=10, precision="float32")


@pytest.fixture(scope="module")
def small_t5(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("t5"), locate(resolve("google/flan-t5-small"))
    model = AutoModelForSeq2SeqLM.from_pretrained(source, num_layers=2, num_decoder_layers=2)
    model.config.dropout_rate = 0.01
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    return folder


def train(pretrained, folder, repeats):
    given = (
        text_examples(ROWS.drop("explanation")),
        text_examples(ROWS) * repeats,
        text_examples(ROWS),
        SETTINGS,
    )
    return train_explainer(pretrained, *given, folder=folder, checkpoint_file=folder / "state.pt")


@pytest.fixture(scope="module")
def explainer(small_t5, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explainer")
    train(small_t5, folder, 30)
    about = {"format_version": 1, "labels": LABELS["spt"]}
    (folder / "explainer.json").write_text(json.dumps(about))
    (folder / "state.pt").unlink()
    return folder


def test_it_explains_the_label_that_it_is_given(explainer):
    result = Generator(explainer).write([BUS] * 5, LABELS["spt"])
    assert result == [(label, f"The bus is {label}.") for label in LABELS["spt"]]


def test_too_little_memory_is_an_error_before_training(small_t5, tmp_path, monkeypatch):
    monkeypatch.setattr("parasure.training.device.ComputeSettings.free_bytes", lambda _: 10**7)
    with pytest.raises(ParasureError, match=r"takes 0.1 GB beside its weights, and 0.0 GB are"):
        train(small_t5, tmp_path, 1)
    assert not list(tmp_path.iterdir())


def test_its_figures_are_of_its_own_labels_and_texts(explainer):
    figures, written = evaluate_explainer(Generator(explainer), ROWS)
    assert (figures["label_accuracy"], figures["invents"]) == (0.2, 0.5)
    # Six texts are exact, and four have three of their four words right.
    assert figures["rouge1"] == pytest.approx(90)
    assert written["inventions"].to_list() == [[]] * 5 + [["Paris"]] * 5


def test_an_invention_gets_the_grounded_text_and_the_rest_is_as_without_it(explainer, scorer):
    pairs = [BUS, TRAM, ("", "Blank."), (BUS[0], BUS[1] + " " * 600)]
    grounded, result = scorer.score(pairs, explain=True), scorer.score(pairs, explainer=explainer)
    assert result["explained_by"].to_list() == ["generated", "grounded", None, "grounded"]
    assert result["explanation"][0].startswith(f"The bus is {result['prediction'][0]}.")
    assert result.drop("explained_by")[1:].equals(grounded[1:])
    assert result["evidence"].equals(grounded["evidence"])
    assert scorer.score([], explainer=explainer).schema == result.schema
    assert scorer.score(pairs, explainer="grounded").equals(grounded)


def test_a_resumed_job_does_not_write_its_explanations_again(
    explainer, scorer, tmp_path, monkeypatch
):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    ROWS.select("sentence1", "sentence2").write_csv(source)
    with monkeypatch.context() as patch:
        patch.setattr("parasure.scoring.assembly.beside_results", interrupt)
        with pytest.raises(KeyboardInterrupt):
            score_file(scorer, source, output, 0.1, explainer=explainer)
    monkeypatch.setattr(Generator, "write", interrupt)
    score_file(scorer, source, output, 0.1, explainer=explainer)
    assert pl.read_csv(output)["explained_by"].to_list() == ["generated"] * 5 + ["grounded"] * 5
    invoke("sample", output, "-o", tmp_path / "sheet.csv")
    assert "explained_by" not in pl.read_csv(tmp_path / "sheet.csv").columns


def test_mined_pairs_get_it_too(explainer, scorer, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(BUS))
    mine_file(scorer, [tmp_path / "texts.txt"], tmp_path / "out.parquet", explainer=explainer)
    (row,) = pl.read_parquet(tmp_path / "out.parquet").to_dicts()
    assert row["explained_by"] == "generated"
    assert row["explanation"].startswith(f"The bus is {row['prediction']}.")


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_resumed_training_ends_with_the_same_weights(small_t5, tmp_path, monkeypatch):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    train(small_t5, whole, 1)
    save = Checkpoint.save
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save", lambda *given: interrupt(save(*given)))
        with pytest.raises(KeyboardInterrupt):
            train(small_t5, broken, 1)
    assert len(train(small_t5, broken, 1)["history"]) == 3
    one, other = (load_file(folder / "model.safetensors") for folder in (whole, broken))
    assert all(one[name].equal(other[name]) for name in one)


def test_compare_finds_the_pipelines_explainer_beside_the_bundle(finished):
    bundle_folder = finished[0].path / "models/spt"
    shown = invoke("compare", *BUS, "--model", bundle_folder, "--explainer", "generated").stdout
    assert "A model wrote this" in shown or "failed its checks" in shown


def test_a_missing_unfit_or_newer_explainer_is_an_error(explainer, scorer, small_bundle, tmp_path):
    binary = Scorer.load(small_bundle)
    with pytest.raises(ModelError, match="no generated explainer at"):
        binary.score([BUS], explainer="generated")
    with pytest.raises(ParameterError, match="doesn't know the label not_paraphrase"):
        binary.score([BUS], explainer=explainer)
    with pytest.raises(ParameterError, match="--explainer is genrated"):
        scorer.score([BUS], explainer="genrated")
    shutil.copy(explainer / "explainer.json", tmp_path)
    with pytest.raises(ModelError, match="Copy the explainer again"):
        scorer.score([BUS], explainer=tmp_path)
    (tmp_path / "explainer.json").write_text('{"format_version": 2, "labels": []}')
    with pytest.raises(ModelError, match="Upgrade Parasure"):
        scorer.score([BUS], explainer=tmp_path)


def test_a_corrected_or_swapped_pair_has_no_explanation_to_learn():
    starter = pl.read_ndjson(ROOT / "data/annotations/starter_pairs.jsonl")[:3]
    rows = starter.drop("explanation").with_columns(origin=pl.lit("corpus"))
    corrected = rows[1].with_columns(label=pl.lit("irrelevant"))
    swapped = rows[2].with_columns(sentence1="sentence2", sentence2="sentence1")
    result = explained(pl.concat([rows[0], corrected, swapped]), None, ROOT / "data/annotations")
    assert result["explanation"].to_list() == [starter["explanation"][0]]
