"""The study's stages under the real DVC, on a few rows of a corpus with MRPC's layout."""

import json
import shutil

import polars as pl
import pytest

from support import corpora
from support.workspace import ROOT, Workspace, error_of

pytestmark = pytest.mark.slow

TRIAL = {"seeds": [0], "folds": [0, 1], "rows": 60, "hub": None, "setup": "paper", "splits": []}


@pytest.fixture
def study(workspace, small_bert):
    ignored = shutil.ignore_patterns("data", "runs", "reports", "cache", "tmp", "dvc.lock")
    shutil.copytree(ROOT / "studies", workspace.path / "studies", ignore=ignored)
    own = Workspace(workspace.path / "studies")
    own.set(TRIAL | {"setups.paper.encoder": str(small_bert), "setups.paper.layers": 1})
    return own


def test_a_study_goes_on_stage_by_stage_and_publishes_no_text(study, workspace, tmp_path):
    corpora.write_mrpc(tmp_path / "corpora/mrpc")
    variables = {"PARASURE_CORPORA": tmp_path / "corpora", "PYTHONPATH": workspace.path / "src"}
    assert study.repro("fold@1", **variables) == {"prepare", "fold@1"}
    assert study.repro(**variables) == {"prepare", "seed@0", "fold@0", "summarise"}
    assert "studies" not in workspace.run("dvc", "stage", "list", "--all").stdout

    assert len(study.json("reports/paper/metrics.json")) == 8
    runs = [pl.read_parquet(study.path / f"runs/paper/fold-{n}.parquet") for n in (0, 1)]
    assert sum(run.filter(role="calibration").height for run in runs) == 60
    report = study.path / "reports/paper"
    rows, least = (
        pl.read_csv(report / f"tables/{n}.csv") for n in ("credibility", "least_credible")
    )
    for name in ("cross", "mondrian_cross"):
        lowest = rows.filter(predictor=name)["credibility"].sort().head(10)
        assert least.filter(predictor=name)["credibility"].equals(lowest)
    assert len(list(report.glob("figures/*.png"))) == 3
    assert not any("Ferry" in path.read_text() for path in report.glob("tables/*"))


def test_a_seed_from_another_worker_is_not_trained_again(study, workspace, tmp_path):
    corpora.write_mrpc(tmp_path / "corpora/mrpc")
    variables = {"PARASURE_CORPORA": tmp_path / "corpora", "PYTHONPATH": workspace.path / "src"}
    study.set({"folds": []})
    study.run("dvc", "remote", "add", "--default", "shared", str(tmp_path / "remote"))
    worker = Workspace(shutil.copytree(workspace.path, tmp_path / "worker") / "studies")
    assert worker.repro("seed@0", **variables) == {"prepare", "seed@0"}
    worker.run("dvc", "push", "--run-cache")
    assert study.repro("--pull", **variables) == {"prepare", "summarise"}


def test_the_papers_tables_hold_what_was_run_and_mark_the_rest(
    study, workspace, finished, small_bert, tmp_path
):
    corpora.write_mrpc(tmp_path / "corpora/mrpc")
    shutil.copytree(finished[0].path / "data/splits", workspace.path / "data/splits")
    variables = {"PARASURE_CORPORA": tmp_path / "corpora", "PYTHONPATH": workspace.path / "src"}
    small = {"encoder": str(small_bert), "layers": 1, "epochs": 1}
    study.set({f"baseline_recipes.base.{name}": value for name, value in small.items()})
    study.set({"splits": ["groups"], "baselines": ["base"]})
    study.repro("split@groups", "baseline@base", **variables)
    study.run("python", "-m", "study.papers", **variables)
    split, base = (
        study.json(f"reports/{n}.json") for n in ("splits/paper-groups", "baselines/base")
    )
    assert split["leaked_test_pairs"] == 0
    tables = (study.path / "reports/papers.md").read_text()
    assert f"| groups | not given | {split['accuracy']:.3f} |" in tables
    assert f"| 0.863 / 0.743 | {base['accuracy']:.3f} / {base['macro_f1']:.3f} |" in tables
    assert "| DeBERTa-v3-large | 0.885 / 0.771 | not run |" in tables
    assert "\n| not run" not in tables
    assert tables.count("rest on different labels") == 3


def test_the_ablation_trains_each_arm_once_and_never_reads_calibration_or_test_rows(
    study, workspace, finished, small_bert
):
    for name in ("splits/train.parquet", "splits/validation.parquet", "raw/paws.parquet"):
        (workspace.path / "data" / name).parent.mkdir(exist_ok=True)
        shutil.copy(finished[0].path / "data" / name, workspace.path / "data" / name)
    recipe = {
        "encoder": str(small_bert),
        "layers": 1,
        "seed": 0,
        "epochs": 1,
        "learning_rate": 1e-3,
    }
    arms = {"a": {"augment": {"edited": 50}}, "b": {"teacher": "a"}, "c": {"second_task": True}}
    content = {"recipe": recipe, "arms": arms, "ensembles": [["a", "c"]]}
    (study.path / "ablation.yaml").write_text(json.dumps(content))
    command, path = ("python", "-m", "study.ablation"), workspace.path / "src"
    assert "Training b" not in study.run(*command, "a", PYTHONPATH=path).stderr
    assert "Training a" not in study.run(*command, PYTHONPATH=path).stderr
    table = pl.read_csv(study.path / "reports/ablation.csv")
    assert table["arm"].to_list() == ["a", "b", "c", "a + c"]
    assert table["rules"].to_list() == pytest.approx(table[:, -16:].mean_horizontal(), abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"folds": [1, 2]}, "folds must count from 0"), ({}, "MRPC is neither in")],
)
def test_a_mistake_stops_it_before_any_training(changes, message, study):
    study.set(changes)
    assert message in error_of(study.run("dvc", "repro", check=False))
