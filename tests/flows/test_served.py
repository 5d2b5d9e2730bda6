"""Deployments on the server and workers that `parasure serve` starts, and on other workers."""

import os
import re
import shutil
import signal
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx
import polars as pl
import pytest
from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from parasure.flows.dvc_commands import DvcCommands, StageError
from parasure.flows.locks import workspace_lock
from parasure.flows.pool import Pool
from support.jobs import program, wait_until
from support.prefect import QUICK, Server
from support.servers import family_of, free_port, gateway, is_alive, kill_family, running
from support.workspace import Workspace, error_of, tiny

RETRAIN, INBOX = "parasure-pipeline/retrain", "parasure-inbox/inbox"
NO_SCHEDULES = {"deployments.0.schedules": [], "deployments.1.schedules": []}
# Long enough to be interrupted after its first checkpoint.
SLOW = {"corpus.name": "starter", **tiny("binary", epochs=20)}
TRAINING = {"targets": ["verifiers@binary"]}


@pytest.fixture(scope="module")
def served(finished, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    workspace = finished[0].copy_to(folder)
    workspace.set(NO_SCHEDULES, "prefect.yaml")
    ports = free_port(), free_port()
    command = program("parasure"), "serve", "--prefect-port", ports[0], "--mlflow-port", ports[1]
    where = {"cwd": workspace.path, "env": workspace.environment(**QUICK)}
    with running(command, folder / "serve.log", "Ready", **where) as process:
        yield SimpleNamespace(
            workspace=workspace,
            process=process,
            command=list(map(str, command)),
            server=Server(f"http://127.0.0.1:{ports[0]}/api"),
            mlflow=f"http://127.0.0.1:{ports[1]}",
        )


@pytest.fixture(scope="module")
def other_pools(served, tmp_path_factory):
    """The deployments again, for workers that a test starts in workspaces of its own."""
    workspace = Workspace.create(tmp_path_factory.mktemp("deploying") / "elsewhere")
    changes = {"deployments.0.name": "other", "deployments.0.work_pool.name": "other"}
    workspace.set(NO_SCHEDULES | changes, "prefect.yaml")
    served.server.ask("work_pools/", {"name": "other", "type": "process"} | template_of(served))
    deploy = "prefect", "--no-prompt", "deploy", "--name", "other"
    workspace.run(*deploy, PREFECT_API_URL=served.server.api)
    return "parasure-pipeline/other"


def template_of(served):
    return {"base_job_template": served.server.ask("work_pools/parasure")["base_job_template"]}


def stage_processes(process):
    return [each for each in family_of(process) if is_alive(each) and is_a_stage(each)]


def is_a_stage(process):
    return {"parasure.stages", "repro"} & set(process.as_dict(["cmdline"])["cmdline"] or ())


def test_no_deployment_records_a_path_of_the_machine_that_deployed_it(served):
    deployments = served.server.ask("deployments/filter", {})
    assert {each["name"] for each in deployments} >= {"retrain", "inbox", "gpu"}
    assert str(served.workspace.path) not in str(deployments)


def test_a_run_that_is_asked_for_while_the_database_is_locked_is_made_once(served):
    server, file = served.server, served.workspace.path / ".prefect/prefect.db"
    path = f"deployments/{server.deployment(INBOX)}/create_flow_run"
    before = len(server.runs_of(INBOX))
    assert file.exists()
    with closing(sqlite3.connect(file, timeout=60, check_same_thread=False)) as database:
        database.execute("BEGIN IMMEDIATE")  # as a worker's poll does, for a moment
        unlock = threading.Timer(2, database.rollback)
        unlock.start()
        try:
            server.ask(path, {"state": {"type": "CANCELLED"}})  # so that no worker takes it
        finally:
            unlock.join()
    assert len(server.runs_of(INBOX)) == before + 1


def test_a_scheduled_run_never_falls_back_to_the_starter_corpus(served):
    run = served.server.start(RETRAIN)
    state = served.server.end_of(run)
    assert state["type"] == "FAILED"
    assert "never falls back to the starter corpus" in state["message"]
    (artifact,) = served.server.of_run("artifacts", run)
    assert "MRPC is neither" in artifact["data"]


def test_a_gpu_run_fails_at_once_without_a_real_corpus_or_a_device(served):
    served.workspace.set({"corpus.name": "starter"})
    state = served.server.end_of(served.server.start(RETRAIN, require_gpu=True))
    assert "needs a real corpus" in state["message"]
    served.workspace.set({"corpus.name": "mrpc", "profile": "gpu"})
    run = served.server.start(RETRAIN)
    assert "There is no CUDA device" in served.server.end_of(run)["message"]
    assert served.server.of_run("task_runs", run) == []
    served.workspace.set({"profile": "smoke"})


def test_a_schedule_fires_and_the_pipeline_completes_while_an_overlapping_run_skips(served):
    server, workspace = served.server, served.workspace
    workspace.set({"corpus.name": "starter", "evaluation.significance": 0.2})
    before, soon = len(server.runs_of(RETRAIN)), datetime.now(UTC).timestamp() + 10
    anchor = datetime.fromtimestamp(soon, UTC).isoformat()
    path = f"deployments/{server.deployment(RETRAIN)}/schedules"
    server.ask(path, [{"schedule": {"interval": 86400, "anchor_date": anchor}}])
    server.ask(path[:-1], {})  # which the server's scheduler does only once a minute
    run = server.runs_of(RETRAIN)[before]
    assert run["auto_scheduled"]
    wait_until(lambda: (workspace.path / ".dvc/tmp/parasure/flow").exists())
    assert server.end_of(server.start(RETRAIN))["name"] == "Skipped"
    assert server.end_of(run["id"])["type"] == "COMPLETED"

    tasks = {task["name"]: task["state_name"] for task in server.of_run("task_runs", run["id"])}
    assert (tasks["finetune"], tasks["evaluate"]) == ("Cached", "Completed")
    (artifact,), (logged,) = server.of_run("artifacts", run["id"]), workspace.mlflow_runs()
    assert f"| spt | {logged.data.metrics['spt/macro_f1']:.3f} |" in artifact["data"]
    assert re.search(
        rf"\({served.mlflow}/#/experiments/1/runs/{logged.info.run_id}\)", artifact["data"]
    )
    shown = httpx.get(
        f"{served.mlflow}/api/2.0/mlflow/runs/get?run_id={logged.info.run_id}", trust_env=False
    )
    assert shown.json()["run"]["info"]["status"] == "FINISHED"


def test_the_inbox_deployment_scores_a_file_and_sets_one_aside(served):
    inbox = served.workspace.path / "inbox"
    inbox.mkdir(exist_ok=True)
    shutil.copy(served.workspace.path / "data/samples/pairs.csv", inbox)
    (inbox / "<b>.csv").write_bytes(b"%PDF-1.7")
    run = served.server.start(INBOX, model="models/spt", settle_seconds=0)
    assert served.server.end_of(run)["message"].startswith("Scored 1, set aside 1")
    assert pl.read_parquet(served.workspace.path / "scored/pairs.csv.parquet").height == 12
    assert served.server.of_run("artifacts", run)[0]["data"].startswith("    Set aside: <b>.csv")


def test_runs_of_the_inbox_that_pile_up_are_cancelled(served):
    server = served.server
    runs = [server.start(INBOX, model="models/spt", folder="empty") for _ in range(4)]
    ends = [server.end_of(run)["type"] for run in runs]
    assert set(ends) == {"COMPLETED", "CANCELLED"}


def test_training_survives_a_kill_a_cancellation_and_a_dead_worker(served, other_pools, workspace):
    server, checkpoint = served.server, workspace.path / ".checkpoints/binary.pt"
    workspace.set(SLOW)
    log = workspace.path / "worker.log"

    def has_resumed(times):
        return lambda: log.read_text().count("resuming at step") >= times

    with server.worker(workspace, "other") as worker:
        run = server.start(other_pools, retry_seconds=0, **TRAINING)
        wait_until(checkpoint.exists, worker)
        stage_processes(worker)[-1].kill()  # as the kernel does when memory runs out
        wait_until(has_resumed(1), worker)

        stages = stage_processes(worker)
        server.ask(f"flow_runs/{run}/set_state", {"state": {"type": "CANCELLING"}})
        assert server.end_of(run)["type"] == "CANCELLED"
        assert len(stages) == 2
        wait_until(lambda: not any(map(is_alive, stages)))
        assert checkpoint.exists()

        server.start(other_pools, **TRAINING)
        wait_until(has_resumed(2), worker)
        stages = stage_processes(worker)
        for process in family_of(worker):
            if process not in stages:
                process.kill()
        wait_until(lambda: not any(map(is_alive, stages)))  # they don't outlive their flow
        assert checkpoint.exists()

    with server.worker(workspace, "other"):
        assert server.end_of(server.start(other_pools, **TRAINING))["type"] == "COMPLETED"
    assert re.findall(r"Running stage '(.+?)'", log.read_text()) == ["sources", "verifiers@binary"]
    assert has_resumed(1)()
    assert len(workspace.json("models/trained/binary/training.json")["history"]) == 20


def test_two_checkouts_share_a_remote_and_outlive_a_lost_gpu_worker(served, other_pools, tmp_path):
    server, (cpu, gpu) = served.server, (Workspace.create(tmp_path / n) for n in ("cpu", "gpu"))
    cpu.set(SLOW)
    own_params = (gpu.path / "params.yaml").read_bytes()
    pooled = {
        "gpu_deployment": "parasure-stage/gpu",
        "retry_seconds": 0,
        "patience": 45,
        **TRAINING,
    }
    pooled["require_gpu"] = False

    with server.worker(cpu, "other"):
        with server.worker(gpu, "parasure-gpu", "--limit", 1) as worker:
            state = server.end_of(server.start(other_pools, **pooled))
            assert "both need the same DVC remote" in state["message"]
            for each in (cpu, gpu):
                each.run("dvc", "remote", "add", "--default", "shared", str(tmp_path / "remote"))
            run = server.start(other_pools, **pooled)
            wait_until((gpu.path / ".checkpoints/binary.pt").exists, worker)
            kill_family(worker)
        with server.worker(gpu, "parasure-gpu", "--limit", 1):
            assert server.end_of(run)["type"] == "COMPLETED"

    said = {each: (each.path / "worker.log").read_text() for each in (cpu, gpu)}
    assert "The worker went silent" in said[cpu]
    assert "Training binary" not in said[cpu]
    assert "resuming at step" in said[gpu]
    assert "Running stage 'resplit'" not in said[gpu]
    weights = "models/trained/binary/model.safetensors"
    assert (cpu.path / weights).read_bytes() == (gpu.path / weights).read_bytes()
    assert cpu.repro("verifiers@binary") == {"sources"}
    assert (gpu.path / "params.yaml").read_bytes() == own_params


def test_a_pool_outlasts_a_server_that_answers_with_errors(served, workspace):
    server, stages = served.server, "parasure-stage/gpu"
    faults = {"/deployments/name/": [503], "/flow_runs/": [500, 502, 503, 504]}

    def fault(path):
        return next((own.pop() for part, own in faults.items() if own and part in path), None)

    before = len(server.runs_of(stages))
    with (
        server.worker(workspace, "parasure-gpu"),
        gateway(server.api, fault) as api,
        temporary_settings({PREFECT_API_URL: api, PREFECT_CLIENT_MAX_RETRIES: 0}),
        workspace_lock(workspace.path) as token,
        DvcCommands(workspace.path, {}) as dvc,
    ):
        pool = Pool(stages, dvc, token, require_gpu=False, patience=600)
        with pytest.raises(StageError, match=r"Prefect's server.*503") as unsent:
            pool.check()
        assert unsent.value.transient
        pool.check()
    assert not any(faults.values())
    assert [run["state_type"] for run in server.runs_of(stages)[before:]] == ["COMPLETED"]


def test_a_taken_port_is_named(served):
    assert "--prefect-port" in error_of(served.workspace.run(*served.command, check=False))


def test_all_listen_on_loopback_and_ctrl_c_ends_them(served):
    family = family_of(served.process)
    sockets = [own for each in filter(is_alive, family) for own in each.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    os.kill(served.process.pid, signal.SIGINT)
    assert served.process.wait() == 0
    assert len(family) >= 4
    assert not any(map(is_alive, family))
