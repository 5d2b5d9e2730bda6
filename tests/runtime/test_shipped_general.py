"""The general model that ships in the package."""

import json
import sys

import polars as pl
import pytest

from parasure import Scorer
from parasure.corpus.sources.general import read_general
from parasure.corpus.splits.keys import sentence_key
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.bundle import read_suite
from parasure.export.general import Probes
from parasure.runtime.calibration import CalibrationFile
from parasure.runtime.general import SHIPPED
from parasure.runtime.manifest import read_manifest
from parasure.text.sentences import PASSAGES_VERSION
from parasure.text.tokens import MARKS_VERSION
from support.corpora import starter_pairs
from support.workspace import ROOT, Workspace

CORPUS = read_general(ROOT / "data/annotations")


def keys(table):
    return {sentence_key(text) for pair in pairs_of(table) for text in pair}


each_adapter = pytest.mark.parametrize("shipped", [SHIPPED, SHIPPED / "fast"], ids=["full", "fast"])


@each_adapter
def test_the_adapter_is_small_and_its_encoder_is_pinned(shipped):
    assert sum(file.stat().st_size for file in (shipped / "adapter").iterdir()) <= 4_000_000
    encoder = read_manifest(shipped).provenance["training"]["encoder"]
    config = json.loads((shipped / "adapter/adapter_config.json").read_text())
    assert (config["base_model_name_or_path"], config["revision"]) == tuple(encoder.values())
    assert len(encoder["revision"]) == 40
    assert encoder["revision"] in (SHIPPED / "README.md").read_text()


@each_adapter
def test_each_calibration_is_whole_and_for_todays_marks(shipped):
    for backend in read_manifest(shipped).backends.values():
        record = backend.calibration
        stored = CalibrationFile.read(shipped / record.file, record.sha256)
        assert record.marks == MARKS_VERSION, "Run `make general`."
        assert record.passages_version == PASSAGES_VERSION, "Run `make general`."
        assert len(stored.groups) == sum([*record.groups.values(), *record.passages.values()])


@each_adapter
def test_the_only_text_that_ships_is_our_own(shipped):
    probes = Probes.read(shipped)
    own = {*pairs_of(CORPUS), *pairs_of(pl.DataFrame(starter_pairs()))}
    assert {*probes.scales, *probes.pairs} <= own


def test_the_corpus_shares_no_text_between_its_splits_or_with_what_measures_it():
    train = keys(CORPUS.filter(split="train"))
    assert train.isdisjoint(keys(CORPUS.filter(pl.col("split") != "train")))
    for name in ("tests/text/failing_pairs.tsv", "benchmarks/duplicates/measuring.tsv"):
        table = read_suite(ROOT / name).rename(lambda name: name.replace("text", "sentence"))
        assert train.isdisjoint(keys(table))


def test_it_answers_in_an_empty_folder_and_then_without_a_network(first_use_of_general, tmp_path):
    folder, cache = Workspace(tmp_path), {"XDG_CACHE_HOME": first_use_of_general / "cache"}
    printed = (first_use_of_general / "printed.txt").read_text()
    assert printed.startswith("contradiction (decided)")
    assert "Preparing the general model" in printed
    code = """if True:
        import sys, parasure
        pairs = [("The shop is shut.", "The shop is shut until Monday for repairs.")]
        pairs += [(text + " It sells bread. It is on Mill Lane.", pairs[0][1]) for text in pairs[0]]
        print(*parasure.Scorer.load().score(pairs)["prediction", "more_detail"].row(0))
        print("torch" in sys.modules)"""
    later = folder.run(sys.executable, "-c", code, HF_HUB_OFFLINE=1, **cache)
    assert (later.stdout.split(), later.stderr) == (["imprecise", "second", "False"], "")


def test_its_student_is_built_on_first_use_and_answers(with_general):
    pairs = [("The shop is shut.", "The shop is closed."), ("It took 3 days.", "It took 5 days.")]
    scorer = Scorer.load("general", fast=True)
    assert scorer.bundle.backend == "fast-onnx-int8"
    assert scorer.score(pairs)["prediction"].to_list() == ["precise", "contradiction"]
