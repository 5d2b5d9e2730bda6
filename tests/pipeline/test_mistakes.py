"""A mistake stops the run at its start, with one line that names the cause and the remedy."""

import re
import shutil

import pytest

from parasure.common.errors import ParameterError, ParasureError
from parasure.common.params import read_params
from parasure.release.tracking import RunRecord, record
from parasure.stages.params import check_params
from support.workspace import error_of, stages_run


@pytest.mark.parametrize("profile", ["smoke", "quick", "cpu", "gpu"])
def test_every_profile_can_be_chosen_and_is_valid(workspace, monkeypatch, profile):
    workspace.run("python", "scripts/set_profile.py", profile)
    monkeypatch.chdir(workspace.path)
    assert check_params()[0].profile == profile


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("profile", "fast", "profile is 'fast'. Set it to one of: quick, cpu, gpu, smoke"),
        ("calibration.measure", "hinge", "measure is 'hinge'. It should be 'logit' or 'softmax'"),
        ("evaluation.significance", 10, "significance is 10. It should be less than 1"),
        ("split.shares.test", 0.5, "split.shares: they add up to 1.32. Make them add up to 1"),
        ("profiles.smoke.spt.epochs", 0, "profiles.smoke.spt.epochs is 0"),
        ("profiles.smoke.spt.epochs", True, "epochs: expected a number or a name, got true"),
        ("profiles.smoke.spt.epoch", 3, "profiles.smoke.spt.epoch is not a parameter"),
        ("tracking", {"experimnet": "x"}, "Did you mean experiment?"),
        ("corpus.name", "mine", "Use mrpc or starter, or set path to your labelled file"),
        ("corpus.path", "mine.csv", "Give your corpus a name of its own"),
        ("corpus.with_mrpc", True, "with_mrpc goes with your own corpus"),
        ("release.devices", ["tpu"], "release.devices.0 is 'tpu'"),
        ("score.corpora.sample", {}, "score.corpora.sample.path is missing"),
        ("score.corpora.sample.path", "gone.csv", "gone.csv, which is no file"),
        ("score.corpora.sample.columns", ["id", "text"], "csv: There is no column 'text'"),
        ("score.corpora.a;b", {"path": "params.yaml"}, "score.corpora.a;b is 'a;b'"),
    ],
)
def test_a_wrong_parameter_is_named(workspace, monkeypatch, name, value, message):
    workspace.set({name: value})
    monkeypatch.chdir(workspace.path)
    with pytest.raises(ParameterError, match=re.escape(message)):
        check_params()


def test_broken_yaml_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("profile: [cpu\nsplit: 1\n")
    with pytest.raises(ParameterError, match=r"not valid YAML.*line 1"):
        read_params()


def test_the_flow_stops_at_a_failed_stage(workspace, finished):
    workspace.set({"profiles.smoke.spt.learning_rate": "fast"})
    home = shutil.copytree(finished[0].path / ".prefect", workspace.path / ".prefect")  # saves time
    done = workspace.run("parasure", "run", check=False, PREFECT_HOME=home)
    assert "learning_rate is 'fast'" in error_of(done)
    assert done.stdout.count("Running stage") == 1  # and a bad parameter gets no second try


@pytest.mark.slow
def test_a_model_that_cannot_be_downloaded_stops_the_run_before_training(workspace):
    workspace.set({"profiles.smoke.spt.encoder": "cross-encoder/no-such-model"})
    done = workspace.run("dvc", "repro", check=False, HF_HUB_OFFLINE=1)
    assert "Can't download the model cross-encoder/" in error_of(done)
    assert stages_run(done) == {"sources"}


@pytest.mark.slow
def test_an_experiment_on_a_profile_that_is_not_in_use_stops_at_once(workspace):
    workspace.run("git", "add", ".")
    workspace.run("git", "commit", "--message", "The start")
    experiment = "dvc", "exp", "run", "sources"
    done = workspace.run(*experiment, "-S", "profiles.cpu.spt.seed=1", check=False)
    assert "changes profiles.cpu, but it runs the profile smoke" in error_of(done)
    # A change that an earlier run has seen is not this experiment's.
    workspace.repro("sources")
    workspace.run(*experiment, "-S", "profiles.smoke.spt.seed=1")


def test_an_mlflow_server_that_is_down_is_named(closed_port, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", closed_port)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with pytest.raises(ParasureError, match="Check MLFLOW_TRACKING_URI"):
        record(RunRecord("name", {}, {}, {}, {}, []), "parasure")
