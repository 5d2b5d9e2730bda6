"""`general`, with a tiny adapter in its place: its first use, and scoring with it."""

import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from parasure import ParasureError, Scorer
from parasure.common.errors import CalibrationWarning, SpeedWarning
from parasure.conformal.groups import GROUP_CAVEAT
from parasure.evaluation.labelled import noise_limit
from parasure.export.general import prepare, prepare_student
from parasure.runtime import general
from parasure.runtime.bundle import Bundle
from parasure.runtime.engines import hardware
from parasure.runtime.model_input import model_input
from parasure.runtime.served import margins
from parasure.scoring.inbox import Inbox
from parasure.scoring.job import score_file
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate, resolve
from parasure.training.settings import Recipe
from parasure.training.verifier import Verifier
from support import bundles
from support.commands import invoke
from support.general import RECIPE, rows, ship

UNSEEN = rows(70, 76)
MORE = "Bus 90 is late because of snow.", "Bus 90 is late."


@pytest.fixture(scope="module")
def shipped(shared, small_bert):
    return shared("tiny general", partial(ship, small_bert)) / "shipped"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(shipped, tmp_path, monkeypatch):
    monkeypatch.setattr(general, "SHIPPED", shipped)
    monkeypatch.setenv("XDG_CACHE_HOME", str(shipped.parent / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and the bundle's place in it."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return general.cached_bundle()


def edited(shipped, folder, name, change):
    copy = shutil.copytree(shipped, folder / "shipped")
    content = json.loads((copy / name).read_text())
    change(content)
    (copy / name).write_text(json.dumps(content))
    return copy


def assert_has_the_sides(scored):
    """So small a model learns only the pairs in which one text says more."""
    expected = pl.Series(UNSEEN.more_detail)
    is_one_sided = expected.is_in(["first", "second"])
    assert scored["more_detail"].filter(is_one_sided).to_list() == ["second", "first"] * 6
    assert scored["more_detail"].is_null().equals(scored["prediction"] != "imprecise")


def test_it_is_the_default_until_a_model_is_trained_here(small_bundle, tmp_path):
    assert "Model: general. The error rate is for three coarse" in invoke("compare", *MORE).stdout
    (tmp_path / "models").mkdir()
    (tmp_path / "models/spt").symlink_to(small_bundle)
    assert "Model: models/spt." in invoke("compare", *MORE).stdout
    assert Scorer.load("general").bundle.name == "general"


def test_a_users_bundle_of_that_name_comes_first(small_bundle, tmp_path):
    (tmp_path / "general").symlink_to(small_bundle)
    assert Scorer.load("general").labels == ("paraphrase", "not_paraphrase")


def test_it_says_which_text_says_more_and_a_swap_changes_only_that():
    scorer = Scorer.load()
    straight = scorer.score(UNSEEN.pairs).drop("sentence1", "sentence2")
    assert_has_the_sides(straight)
    swapped = scorer.score([pair[::-1] for pair in UNSEEN.pairs]).select(straight.columns)
    back = pl.col("more_detail").replace({"first": "second", "second": "first"})
    assert_frame_equal(swapped.with_columns(back), straight, check_exact=True)


def test_the_command_and_the_explanation_name_the_side():
    shown = invoke("compare", *MORE).stdout
    assert "Says more: the first text" in shown
    assert "The first sentence says more." in shown
    assert "The second sentence says more." in invoke("compare", *MORE[::-1]).stdout


@pytest.mark.parametrize("output", ["scored.parquet", "scored.csv"])
def test_a_job_keeps_the_sides_and_its_selection_needs_a_sheet(output):
    bundles.table_of(UNSEEN).write_csv("pairs.csv")
    assert "Model: general." in invoke("score", "pairs.csv", "-o", output).stderr
    scored = pl.read_csv(output) if output.endswith("csv") else pl.read_parquet(output)
    assert_has_the_sides(scored)
    with pytest.raises(ParasureError, match=r"general, whose calibration has coarse.*--labelled"):
        invoke("select", output, "-o", "chosen.csv", "--label", "precise", "--fdr", "0.1")


def test_another_models_file_is_not_taken_for_its_own(bundle_folder):
    Scorer.load()
    invoke("score", bundles.write(UNSEEN, "pairs.csv"), "-o", "out.csv", "--model", bundle_folder)
    with pytest.raises(ParasureError, match="general did not score"):
        invoke("select", "out.csv", "-o", "chosen.csv", "--label", "precise")


def test_calibrating_it_gives_an_ordinary_bundle_that_keeps_the_sides(tmp_path):
    invoke("calibrate", bundles.write(UNSEEN, "labelled.csv"), "-o", "mine")
    scorer = Scorer.load("mine")
    assert (scorer.bundle.record.groups, scorer.bundle.record.rows["precise"]) == (None, 6)
    assert scorer.score([MORE])["more_detail"].item() == "first"
    assert not any(path.is_symlink() for path in (tmp_path / "mine").rglob("*"))


def test_every_result_says_which_model_gave_it_and_what_its_error_rate_covers():
    labelled = bundles.write(UNSEEN, "labelled.csv")
    assert GROUP_CAVEAT in invoke("score", labelled, "-o", "scored.parquet").stderr
    invoke("report", "scored.parquet")
    assert "three coarse answers" in Path("scored.html").read_text()
    figures = json.loads(invoke("evaluate", labelled, "--json").stdout)
    assert figures["model"] == "general"
    assert figures["classes"]["irrelevant"]["noise_limit"] == noise_limit(0.1, 20, 6, 5)
    with pytest.warns(CalibrationWarning, match="group calibration, a label's own significance"):
        Scorer.load().score([MORE], significance={"default": 0.2, "precise": 0.1})


def test_an_inbox_does_not_take_it_for_a_new_model_in_each_round(tmp_path):
    (tmp_path / "in").mkdir()
    bundles.write(UNSEEN, tmp_path / "in/a.csv")
    inbox = partial(Inbox, "in", "out", Scorer.load, partial(score_file, significance=0.1), True)
    assert [inbox().empty(0).scored for _ in range(2)] == [["a.csv"], []]


def test_its_student_answers_the_easy_pairs_under_a_calibration_of_its_own():
    full, fast = Scorer.load(), Scorer.load(fast=True)
    assert (fast.bundle.backend, fast.bundle.name) == ("fast-onnx-int8", "general")
    assert fast.bundle.record.sha256 != full.bundle.record.sha256
    assert fast.bundle.fingerprint != full.bundle.fingerprint
    assert Bundle.load_backend("general", "fast-onnx-int8").fingerprint == fast.bundle.fingerprint
    model = fast.bundle.model
    own, large = model.run_own(UNSEEN.pairs).logits, full.bundle.model.run(UNSEEN.pairs).logits
    assert not np.allclose(own, large)
    is_unsure = margins(own) < model.manifest.backends["fast-onnx-int8"].cascade.margin
    assert (model.run(UNSEEN.pairs).logits == np.where(is_unsure[:, None], large, own)).all()
    assert (model.full.run(UNSEEN.pairs).logits == large).all()
    assert locate(resolve("general-student")).resolve().parent.name == "student"


def test_a_calibrated_copy_has_the_student_only_if_asked():
    labelled = bundles.write(UNSEEN, "labelled.csv")
    invoke("calibrate", labelled, "-o", "both", "--fast")
    assert Scorer.load("both", fast=True).bundle.record.rows["precise"] == 6
    invoke("calibrate", labelled, "-o", "one")
    with pytest.raises(ParasureError, match="one has no fast form"):
        invoke("calibrate", labelled, "-o", "again", "--model", "one", "--fast")


def test_a_student_that_differs_from_its_calibration_is_refused(shipped, tmp_path):
    def shift(probes):
        probes["logits"] = {n: (np.array(x) + 1).tolist() for n, x in probes["logits"].items()}

    copy = edited(shipped, tmp_path, "fast/probes.json", shift)
    full = general.prepared_bundle()
    with pytest.raises(ParasureError, match="Leave out --fast"):
        prepare_student(copy, full, full.with_name("refused"))
    assert not full.with_name("refused").exists()


def test_what_does_not_need_it_does_not_build_it(cache):
    invoke("sample", bundles.write(UNSEEN, "pairs.csv"), "-o", "sheet.csv", "--model", "general")
    assert not cache.parent.exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_gpu_that_torch_cannot_use_leaves_it_on_the_cpu_with_one_warning(monkeypatch):
    monkeypatch.setattr(hardware, "gpu", lambda: "cuda")
    with pytest.warns(SpeedWarning, match="Scoring on the CPU") as warned:
        assert Scorer.load().bundle.backend.startswith("onnx")
    assert len(warned) == 1


def test_the_bare_model_reads_what_the_bundle_reads():
    folder = general.prepared_bundle() / "transformers"
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    texts = model_input(*MORE[::-1], model.config)
    assert texts == MORE
    logits = model(**AutoTokenizer.from_pretrained(folder)(*texts, return_tensors="pt")).logits[0]
    served = Scorer.load(precision="float32").bundle.model.run([MORE]).logits[0]
    assert served[1] == pytest.approx(logits[1:4].logsumexp(0).item(), abs=1e-4)


def test_it_serves_the_trained_model(shipped):
    trained = Verifier(shipped.with_name("trained")).logits([MORE])[0]
    served = Scorer.load(precision="float32").bundle.model.run([MORE]).logits[0]
    assert served[[0, 2, 3, 4]] == pytest.approx(trained[[0, 4, 5, 6]], abs=2e-3)


def test_another_device_gets_back_ends_of_its_own_with_the_shipped_calibration(shipped):
    prepare(shipped, general.cached_bundle("torch-cpu"), "torch-cpu")
    scorer = Scorer.load(device="torch-cpu", precision="float32")
    assert scorer.bundle.backend == "torch-cpu-float32"
    expected = Scorer.load(precision="float32").score(UNSEEN.pairs)
    columns = "prediction", "more_detail", "prob_precise"
    assert_frame_equal(scorer.score(UNSEEN.pairs)[columns], expected[columns], abs_tol=1e-4)


def test_a_precision_that_fails_its_check_is_left_out(shipped, cache, tmp_path, monkeypatch):
    def shift(name, probes):
        probes["logits"][name] = [[logit + 0.5 for logit in row] for row in probes["logits"][name]]

    other = edited(shipped, tmp_path, "probes.json", partial(shift, "onnx-int8"))
    monkeypatch.setattr(general, "SHIPPED", other)
    prepare(other, general.cached_bundle(), "cpu")
    assert list(Scorer.load().bundle.manifest.backends) == ["onnx-float32"]
    broken = edited(shipped, tmp_path / "more", "probes.json", partial(shift, "onnx-float32"))
    with pytest.raises(ParasureError, match=r"onnx-float32 differs by 0\.5 from the logits"):
        prepare(broken, general.cached_bundle().with_name("another processor"), "cpu")


def test_a_damaged_cache_is_named_with_the_remedy(shipped, cache):
    prepare(shipped, cache, "cpu")
    (cache / "onnx/model_int8.onnx").write_bytes(b"")
    with pytest.raises(ParasureError, match=f"Delete {cache.parent}, and it is built again"):
        Scorer.load()


def test_without_a_network_the_error_says_what_to_fetch(shipped, cache, tmp_path, monkeypatch):
    def rename(manifest):
        manifest["provenance"]["training"]["encoder"] = {"name": "some/encoder", "revision": "abc"}

    monkeypatch.setattr(general, "SHIPPED", edited(shipped, tmp_path, "manifest.json", rename))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ParasureError, match="`hf download some/encoder --revision abc`"):
        Scorer.load()


@pytest.mark.slow
def test_after_a_kill_two_processes_at_once_build_it_once(shipped, cache, capfd):
    command = [sys.executable, "-m", "parasure.export.general", shipped, cache, "cpu"]
    with subprocess.Popen(command) as first:
        while not any(cache.parent.glob(".partial/*/tokenizer.json")) and first.poll() is None:
            time.sleep(0.01)
        first.kill()
    assert not cache.exists()
    capfd.readouterr()
    with ThreadPoolExecutor(2) as pool:
        scorers = list(pool.map(Scorer.load, ["general"] * 2))
    assert capfd.readouterr().err.count("Exporting it to ONNX") == 1
    assert [scorer.score([MORE])["more_detail"].item() for scorer in scorers] == ["first"] * 2
    assert not (cache.parent / ".partial").exists()


def test_fine_tuning_starts_from_it(shipped, tmp_path):
    pinned = resolve("general")
    assert pinned == {"name": "general", "revision": general.version()}
    recipe = Recipe(learning_rate=1e-9, marks=True, max_length=48)
    places = {"output": tmp_path / "tuned", "checkpoint_file": tmp_path / "state.pt"}
    finetune(locate(pinned), rows(0, 2), UNSEEN, recipe, title="Tuning", **places)
    before, after = (
        Verifier(folder).logits(UNSEEN.pairs)
        for folder in (shipped.with_name("trained"), Path("tuned"))
    )
    assert after == pytest.approx(before, abs=0.2)  # but for the head's bias


def test_an_adapter_is_trained_further_from_its_own_weights(shipped, small_bert, tmp_path):
    trained, output = shipped.with_name("trained"), tmp_path / "further"
    recipe = Recipe(**RECIPE | {"learning_rate": 1e-9, "epochs": 1}, marks=True)
    places = {"output": output, "checkpoint_file": tmp_path / "state.pt", "title": "Further"}
    finetune(small_bert, rows(0, 2), UNSEEN, recipe, adapter=trained / "adapter", **places)
    before, after = (Verifier(folder).logits(UNSEEN.pairs) for folder in (trained, output))
    assert after == pytest.approx(before, abs=1e-3)
