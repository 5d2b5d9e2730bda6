"""`parasure doctor` names each problem with its remedy."""

import json

import pytest

from support import corpora

pytestmark = pytest.mark.slow


def findings_of(workspace, **variables):
    done = workspace.run("parasure", "doctor", "--json", check=False, HF_HUB_OFFLINE=1, **variables)
    assert "Traceback" not in done.stderr
    findings = json.loads(done.stdout)
    assert all(each["remedy"] for each in findings if each["level"] != "ok")
    problems = [f"{e['topic']}: {e['found']}" for e in findings if e["level"] == "problem"]
    assert done.returncode == bool(problems)
    return findings, problems


def test_a_finished_workspace_has_no_problem(finished):
    findings, problems = findings_of(finished[0])
    assert problems == []
    topics = {"workspace", "device", "data", "models", "servers", "disk"}
    assert {each["topic"] for each in findings} == topics
    assert any("Champions: parasure version 1" in each["found"] for each in findings)


def test_every_problem_is_reported_in_one_go(workspace, closed_port, tmp_path):
    workspace.set({"profile": "gpu", "profiles.gpu.spt.encoder": "cross-encoder/no-such-model"})
    corpora.write_mrpc(tmp_path / "corpora/mrpc")
    (tmp_path / "corpora/mrpc/msr_paraphrase_test.txt").unlink()
    servers = {"MLFLOW_TRACKING_URI": closed_port, "PREFECT_API_URL": f"{closed_port}/api"}
    variables = {"PARASURE_CORPORA": tmp_path / "corpora", "PREFECT_CLIENT_MAX_RETRIES": 0}
    listed = "\n".join(findings_of(workspace, **servers, **variables)[1])
    for expected in (
        "device: There is no CUDA device",
        "data: ",
        "models: cross-encoder/no-such-model can't be downloaded",
        "servers: MLflow at",
        "servers: Prefect at",
    ):
        assert expected in listed
    assert not (workspace.path / "data/sources").exists()


def test_a_wrong_parameter_and_a_missing_workspace_are_findings(workspace):
    workspace.set({"profile": "fast"})
    assert findings_of(workspace)[1] == ["params: params.yaml: profile is 'fast'."]
    (workspace.path / "dvc.yaml").unlink()
    assert "parasure init" in findings_of(workspace)[0][0]["remedy"]
