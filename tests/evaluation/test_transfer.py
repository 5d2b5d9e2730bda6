"""The transfer benchmark, on invented files in the layout of its corpora."""

import json
import sys

import numpy as np
import polars as pl
import pytest

from parasure import Scorer
from parasure.common.errors import DataError
from parasure.corpus.sources.transfer import PARTS, read_transfer
from parasure.evaluation.transfer import binary_transfer, by_slice, transfer
from support.workspace import ROOT, Workspace

DEMETR = ("base_id35_reference", "critical_id7_antonym", "critical_id8_negation")
DEMETR += ("critical_id9_ne_replaced", "critical_id10_numbers_replaced")


@pytest.fixture
def corpora(tmp_path, monkeypatch):
    """Each source has a pair with the label 1 and one with 0."""
    rows = pl.DataFrame(
        {"sentence1": f'Bus {n} is "late".', "sentence2": f"Bus {n} is {word}.", "label": label}
        for n in range(30)
        for label, word in enumerate(("early", "delayed"))
    )
    relations = rows.select(
        **{"Sentence 1": "sentence1", "Sentence 2": "sentence2", "FWD Ent": 0, "BCW Ent": 0},
        PP="label",
        Cont=(pl.int_range(pl.len()) % 4 == 0).cast(int),
    )
    bare = {"separator": "\t", "quote_style": "never"}
    claims = rows.filter(label=0).select(sentence="sentence1", negated="sentence2")
    questions = rows.select("sentence1", "sentence2", is_duplicate=pl.col("label").cast(float))
    for name, table, options in [
        ("meaning-relations/all_relations_gold.tsv", relations, bare),
        ("wikifactcheck/wikifactcheck_english_0.tsv", claims, bare),
        ("paws/test.tsv", rows, bare),
        ("qqp/quora-dev.csv", questions, {"separator": "\t"}),
        ("mqp/mqp.csv", rows.select(1, pl.all()), {"include_header": False}),
        ("multipit/test.csv", rows, {}),
    ]:
        (tmp_path / name).parent.mkdir()
        table.write_csv(tmp_path / name, **options)
    (tmp_path / "demetr").mkdir()
    for name in DEMETR:
        texts = {
            "eng_sent": "Tram {} left.",
            "mt_sent": "Tram {} went.",
            "pert_sent": "Tram {} sat.",
        }
        records = [
            {"id": n, "pert_check": n > 0} | {key: text.format(n) for key, text in texts.items()}
            for n in range(30)
        ]
        (tmp_path / f"demetr/{name}.json").write_text(json.dumps(records))
    monkeypatch.setenv("PARASURE_CORPORA", str(tmp_path))
    return tmp_path


def test_each_pair_is_in_one_part_with_the_others_of_its_source(corpora):
    rows = pl.concat(read_transfer(part).with_columns(part=pl.lit(part)) for part in PARTS)
    assert (rows["slice"].n_unique(), rows["part"].n_unique()) == (16, 3)
    sources = rows.group_by("sentence1", corpus=pl.col("slice").str.extract(r"(\w+)"))
    assert sources.agg(pl.col("part").n_unique())["part"].max() == 1
    counts = dict(rows["slice"].value_counts().rows())
    assert (counts["demetr name"], counts["qqp same"], counts["relations unrelated"]) == (
        29,
        30,
        15,
    )
    assert rows.filter(slice="paws same")["sentence2"].str.ends_with("delayed.").all()
    assert rows.filter(slice="demetr name")["allowed"][0].to_list() == ["relevant", "contradiction"]
    assert read_transfer("choosing", 2).height == 32


def test_a_missing_corpus_is_named(corpora):
    (corpora / "mqp/mqp.csv").unlink()
    with pytest.raises(DataError, match=r"mqp\.csv.*PARASURE_CORPORA"):
        read_transfer("reporting")


def test_the_score_is_the_mean_over_slices_and_not_over_rows():
    figures = by_slice(pl.DataFrame({"slice": list("aaab")}), np.array([True, True, True, False]))
    assert figures == {"mean": 0.5, "worst": 0, "slices": {"a": 1, "b": 0}}


def test_the_figures_are_what_a_user_finds_by_scoring(corpora, scorer):
    rows = read_transfer("reporting", 4)
    scored = scorer.score(rows, 0.4)
    is_right = pl.col("allowed").list.contains(pl.col("prediction"))
    common = pl.col("allowed").list.set_intersection("prediction_set").list.len()
    figures = transfer(scorer.bundle, rows, 0.4)
    assert figures["slices"] == dict(scored.group_by("slice").agg(is_right.mean()).rows())
    assert figures["missed"] == scored.select((common == 0).mean()).item()
    assert figures["set_size"] == pytest.approx(scored["prediction_set"].list.len().mean())


@pytest.mark.slow
def test_the_benchmark_prints_a_line_for_each_slice(corpora, bundle_folder):
    script = ROOT / "benchmarks/transfer.py"
    done = Workspace(corpora).run(sys.executable, script, bundle_folder, "--rows=2")
    assert done.stdout.count("| 0.") + done.stdout.count("| 1.") == 18
    (figures,) = json.loads((corpora / "reports/benchmarks/transfer.json").read_text()).values()
    assert (figures["rows"], figures["families"]["direction"]) == (32, None)


def test_a_binary_model_is_right_where_it_calls_just_the_same_paraphrases(corpora, small_bundle):
    rows, scorer = read_transfer("reporting", 4), Scorer.load(small_bundle)
    is_right = (pl.col("prediction") == "paraphrase") == (pl.col("group") == "same")
    expected = scorer.score(rows).group_by("slice").agg(is_right.mean())
    assert binary_transfer(scorer.bundle, rows)["slices"] == dict(expected.rows())
