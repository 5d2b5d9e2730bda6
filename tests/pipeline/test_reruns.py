"""What DVC reruns after each kind of change."""

import json

import polars as pl
import pytest
from ruamel.yaml import YAML

from parasure import Scorer
from support import corpora
from support.workspace import SMALL_BERT, error_of, stages_run

pytestmark = pytest.mark.slow

ALWAYS = {"sources", "record"}
AFTER_CALIBRATION = {"calibrate@spt", "calibrate@binary", "evaluate", "report", "score@sample"}


@pytest.fixture(scope="module")
def copy(finished, tmp_path_factory):
    """Each test leaves it up to date, and changes what no other test looks at."""
    return finished[0].copy_to(tmp_path_factory.mktemp("reruns"))


def test_a_second_run_only_checks_the_sources_and_logs(copy):
    assert copy.repro(MLFLOW_RUN_ID="left-over-in-the-shell") == ALWAYS
    assert "spt/macro_f1" in copy.mlflow_runs()[0].data.metrics


def test_a_changed_calibration_parameter_retrains_nothing(copy):
    copy.run("git", "add", ".")
    copy.run("git", "commit", "--message", "The first run")
    done = copy.run("dvc", "exp", "run", "--name", "logit", "-S", "calibration.measure=logit")
    assert stages_run(done) == ALWAYS | AFTER_CALIBRATION
    assert copy.json("reports/metrics.json")["spt"]["conformal"]["measure"] == "logit"
    run = copy.mlflow_runs()[0]
    assert (run.info.run_name, run.data.params["calibration.measure"]) == ("logit", "logit")


def test_a_changed_module_and_a_new_corpus_to_score_rerun_only_their_stages(copy):
    with (copy.path / "src/parasure/scoring/shards.py").open("a") as module:
        module.write("# changed\n")
    (copy.path / "mine.jsonl").write_text('{"a": "It rains.", "b": "It pours."}\n')
    mine = {"path": "mine.jsonl", "task": "binary", "columns": ["a", "b"]}
    copy.set({"score.corpora.mine": mine})
    # `evaluate` runs once more, as this is no experiment.
    assert copy.repro() - {"evaluate"} == ALWAYS | {"score@sample", "score@mine"}
    assert "p_paraphrase" in pl.read_parquet(copy.path / "data/scored/mine.parquet").columns
    assert copy.mlflow_runs()[0].data.metrics["score_mine/rows"] == 1


def test_an_experiment_on_the_five_class_model_leaves_the_splits_alone(copy):
    before = (copy.path / "params.yaml").read_text()
    copy.set({"profiles.smoke.spt.seed": 1})
    stale = copy.run("dvc", "status", "--json").stdout
    (copy.path / "params.yaml").write_text(before)
    assert set(json.loads(stale)) == ALWAYS | {"finetune", "folds@spt", "audit"}


def test_a_cross_conformal_predictor_trains_its_folds_once(finished, tmp_path):
    own = finished[0].copy_to(tmp_path)
    own.set({"calibration.predictor": "mondrian_cross", "calibration.folds": 2})
    assert own.repro("calibrate@binary") == {"sources", "folds@binary", "calibrate@binary"}
    own.set({"calibration.predictor": "cross", "calibration.smoothed": True})
    assert own.repro("calibrate@binary") == {"sources", "calibrate@binary"}
    record = Scorer.load(own.path / "models/binary").bundle.record
    train = pl.read_parquet(own.path / "data/splits/train.parquet").filter(origin="corpus")
    assert (record.predictor, record.smoothed) == ("cross", True)
    assert sum(record.rows.values()) == train.height


def test_a_correction_reaches_the_splits_and_retrains_only_what_it_bears_on(finished, tmp_path):
    own = finished[0].copy_to(tmp_path)
    file, train = own.path / "data/annotations/corrections.csv", "data/splits/train.parquet"
    pair = pl.read_parquet(own.path / train).filter(label="precise")["pair_id"][0]

    file.write_text(f"pair_id,label,note\n{pair},imprecise,\n")
    assert own.repro("assemble") == {"sources", "corrections", "augment", "assemble"}
    assert pl.read_parquet(own.path / train).filter(pair_id=pair)["label"][0] == "imprecise"
    assert "finetune" in json.loads(own.run("dvc", "status", "--json").stdout)

    file.write_text(f"pair_id,label,note\n{pair},imprecise,only a note is new\n")
    assert own.repro("assemble") == {"sources", "corrections"}

    # The starter corpus's binary label follows from the five classes.
    file.write_text(f"pair_id,label,note\n{pair},contradiction,\n")
    assert own.repro("resplit") == {"sources", "corrections", "resplit"}
    pairs = pl.read_parquet(own.path / "data/resplit/pairs.parquet")
    assert pairs.filter(pair_id=pair)["is_paraphrase"].to_list() == [False]


def test_a_failed_explainer_blocks_no_release(finished, tmp_path):
    own = finished[0].copy_to(tmp_path)
    own.set({"profiles.smoke.explainer.model": SMALL_BERT})  # which is no T5
    done = own.run("dvc", "repro")
    assert stages_run(done) - {"evaluate"} == ALWAYS | {"explainer", "evaluate_explainer"}
    assert "models:/parasure/1 is" in done.stderr
    last_line = done.stderr.strip().splitlines()[-1]
    assert last_line.startswith("warning: The optional stage explainer failed. Can't load")


def test_parameters_without_the_optional_ones_still_run(workspace):
    yaml, file = YAML(), workspace.path / "params.yaml"
    params = yaml.load(file)
    smoke = params["profiles"]["smoke"]
    del smoke["student"], smoke["audit"], smoke["augment"], smoke["explainer"]
    del smoke["spt"]["marks"], smoke["spt"]["last_epoch"]
    for name in ("keep_rows", "smoothed", "folds"):
        del params["calibration"][name]
    del params["release"], params["corpus"]["path"], params["corpus"]["with_mrpc"]
    yaml.dump(params, file)
    workspace.repro("sources")
    assert workspace.json("data/settings/student.json")["student"]["epochs"] >= 1
    for stage in ("explainer", "evaluate_explainer"):
        workspace.run("python", "-m", "parasure.stages", stage)
    assert workspace.json("reports/stages/explainer.json") == {"rows": 0}


def test_corpora_that_appear_are_used_and_stay_in_use(workspace, tmp_path):
    corpora.write_mrpc_labels(workspace.path / "data/annotations")
    workspace.repro("ingest")
    assert workspace.json("data/raw/corpus.json")["name"] == "starter"

    corpora.write_mrpc(tmp_path / "corpora/mrpc")
    corpora.write_paws(tmp_path / "corpora/paws")
    workspace.repro("resplit", "verifiers@paws", PARASURE_CORPORA=tmp_path / "corpora")
    assert workspace.json("data/raw/corpus.json")["name"] == "mrpc"
    assert workspace.json("reports/stages/ingest.json")["rows_read"] == 5801
    assert set(workspace.json("reports/stages/resplit.json")["leakage"]) == {"ours", "official"}
    verifier = workspace.json("reports/stages/verifier_paws.json")
    assert (verifier["name"], verifier["rows"]) == ("paws", 32)

    # A failed check must not lose the kept corpora either.
    failed = workspace.run("dvc", "repro", check=False, PARASURE_CORPORA=tmp_path / "nowhere")
    assert "PARASURE_CORPORA" in error_of(failed)
    assert workspace.repro("resplit", "verifiers@paws") == {"sources"}
