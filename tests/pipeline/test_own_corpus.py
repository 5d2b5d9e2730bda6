"""Training on a user's labelled file."""

import re

import polars as pl
import pytest

from parasure import Scorer
from parasure.common.errors import DataError
from parasure.common.labels import PARAPHRASE_TYPES
from parasure.common.params import read_params
from parasure.corpus.sources.own import read_own, refresh_own
from parasure.corpus.sources.settings import CorpusSettings
from parasure.corpus.splits.resplit import SplitSettings
from parasure.corpus.splits.schemas import SPLITS
from support import corpora
from support.workspace import ROOT, SMALL_BERT, error_of, stages_run, tiny

PARAMS = read_params(ROOT)
FIVE = pl.DataFrame(corpora.starter_pairs()).select(
    question1=pl.col("sentence1") + " Mine.", question2=pl.col("sentence2") + " Too.", label="label"
)
TWO = FIVE.with_columns(is_duplicate=pl.col("label").is_in(PARAPHRASE_TYPES).cast(int)).drop(
    "label"
)


def settings_for(path, **more):
    return CorpusSettings(**PARAMS["corpus"] | {"name": "mine", "path": str(path), **more})


@pytest.fixture
def with_mrpc(workspace, tmp_path):
    """The variables with which the workspace finds a stand-in for MRPC."""
    corpora.write_mrpc_labels(workspace.path / "data/annotations")
    corpora.write_mrpc(tmp_path / "corpora/mrpc")
    workspace.set({"corpus.name": "mine", "corpus.with_mrpc": True})
    return {"PARASURE_CORPORA": tmp_path / "corpora"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TWO[:60], "has 60 distinct labelled pairs, and training needs 100"),
        (pl.concat([TWO[:60]] * 3), "has 60 distinct labelled pairs"),
        (TWO.filter(is_duplicate=1), "has 0 not_paraphrase pairs"),
        (FIVE.filter(pl.col("label") != "contradiction"), "has 0 contradiction pairs"),
        (TWO.with_columns(question1=pl.lit("One and the same.")), "linked by shared sentences"),
        (FIVE.with_columns(pl.col("label").replace("precise", "exact")), "unknown labels: 'exact'"),
    ],
)
def test_a_corpus_that_cannot_train_is_refused(table, message, tmp_path):
    table.write_csv(tmp_path / "mine.csv")
    split = SplitSettings(**PARAMS["split"])
    with pytest.raises(DataError, match=re.escape(message)):
        refresh_own(settings_for(tmp_path / "mine.csv"), split, None, tmp_path / "store")


def test_the_label_column_decides_the_tasks(tmp_path):
    FIVE.hstack(TWO.select("is_duplicate")).write_excel(tmp_path / "mine.xlsx")
    five, tasks = read_own(settings_for(tmp_path / "mine.xlsx"))
    assert (tasks, five["label"].to_list()) == (["spt", "binary"], FIVE["label"].to_list())
    two, tasks = read_own(settings_for(tmp_path / "mine.xlsx", label_column="is_duplicate"))
    assert (tasks, two["label"].null_count()) == (["binary"], two.height)
    assert two["is_paraphrase"].equals(five["is_paraphrase"])


@pytest.mark.slow
def test_a_small_corpus_stops_the_run_at_its_first_stage(workspace):
    TWO[:60].write_csv(workspace.path / "mine.csv")
    workspace.set({"corpus.name": "mine", "corpus.path": "mine.csv"})
    done = workspace.run("dvc", "repro", check=False)
    assert "training needs 100" in error_of(done)
    assert stages_run(done) == {"sources"}


@pytest.mark.slow
def test_binary_labels_train_only_the_binary_model_and_mrpc_only_trains(workspace, with_mrpc):
    TWO[::6].write_ndjson(workspace.path / "mine.jsonl")
    workspace.set({"corpus.path": "mine.jsonl", "corpus.terms": "Ours."})
    workspace.set({"profiles.smoke.binary_only": {}, **tiny("binary_only")})
    workspace.run("parasure", "run", "--jobs", "2", **with_mrpc)

    metrics = workspace.json("reports/metrics.json")
    assert (metrics["corpus"], "spt" in metrics) == ("mine", False)
    assert re.match(r"Ours\. It also trained on MRPC: Non-commercial", metrics["corpus_terms"])
    splits = {n: pl.read_parquet(workspace.path / f"data/splits/{n}.parquet") for n in SPLITS}
    assert all(rows["sentence1"].str.ends_with("Mine.").all() for rows in splits.values())
    training = workspace.json("models/trained/binary/training.json")
    assert training["encoder"]["name"] == SMALL_BERT
    # Beside MRPC's 200, there are up to 30 edits and 40 general rows.
    assert 30 < training["train_rows"] - splits["train"].height - 200 <= 70
    assert Scorer.load(workspace.path / "models/binary").bundle.manifest.calibrated_on == "mine"
    assert "p_paraphrase" in pl.read_parquet(workspace.path / "data/scored/sample.parquet").columns
    assert "Five classes" not in (workspace.path / "reports/index.html").read_text()
    (run,) = workspace.mlflow_runs()
    assert run.data.tags["binary.registered"] == "models:/parasure-binary/1"
    done = workspace.run("parasure", "compare", "One.", "Two.", check=False)
    assert "Add --model models/binary" in error_of(done)


@pytest.mark.slow
def test_rows_added_at_a_url_are_picked_up(workspace, with_mrpc, tmp_path):
    file, added = tmp_path / "mine.csv", "data/augmented/rows.parquet"
    FIVE[::4].write_csv(file)
    workspace.set({"corpus.path": f"file://{file}", "profiles.smoke.rows.corpus": 400})
    workspace.repro("augment", **with_mrpc)
    before = pl.read_parquet(workspace.path / "data/resplit/pairs.parquet")
    assert pl.read_parquet(workspace.path / added).filter(rule="mrpc").height == 400
    assert workspace.repro("augment") == {"sources"}

    with file.open("a") as more:
        more.write("A new row came.,One more row arrived.,precise\n")
    assert "resplit" in workspace.repro("resplit")
    after = pl.read_parquet(workspace.path / "data/resplit/pairs.parquet")
    assert after[:-1].equals(before)
    assert after[-1].select("label", "is_paraphrase").row(0) == ("precise", True)
