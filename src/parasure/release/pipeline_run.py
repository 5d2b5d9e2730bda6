"""Recording the pipeline's run in MLflow, from what its stages left in the workspace."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from parasure.common.errors import ParasureError, is_full_disk
from parasure.common.files import read_json, sha256
from parasure.common.labels import LABELS
from parasure.common.params import PARAMS_FILE
from parasure.common.stage_settings import run_tasks, stage_settings
from parasure.common.workspace import code_digest
from parasure.corpus.splits.finished import SPLITS_FOLDER
from parasure.corpus.splits.schemas import SPLITS
from parasure.release import tracking
from parasure.release.champion import release
from parasure.release.settings import ReleaseSettings
from parasure.release.status import RunStatus
from parasure.release.tracking import RunRecord, git_tags, record
from parasure.runtime.registry import open_store


def start_run() -> RunStatus:
    """Log the outputs up to `evaluate`, so that a run which stops there is recorded too."""
    from parasure.reports.run_page import write_report  # which imports Matplotlib

    with tempfile.TemporaryDirectory() as folder:
        run = collect_run(so_far=True).copied_to(Path(folder))
        written = write_report(Path(folder), so_far=True)
        status = _log(replace(run, artifacts=[*run.artifacts, *written]), RunStatus())
    status.save()
    return status


def complete_run(run: RunRecord, settings: ReleaseSettings) -> RunStatus:
    """Log the rest of the run, and release its models unless it is a DVC experiment."""
    earlier = RunStatus.read()
    status = _log(run, RunStatus() if earlier.is_complete else earlier)
    status.is_complete = True
    status.save()
    may_release = settings.enabled and "DVC_EXP_NAME" not in os.environ
    if may_release and status.run_id and not status.unsent:
        for task in run_tasks():
            status.lines += release(task, run.metrics[task], status.run_id, settings)
        status.save()
    return status


def collect_run(so_far: bool = False) -> RunRecord:
    """Gather the run's parameters, metrics, tags and artifacts from the workspace.

    With `so_far`, only what `evaluate` depends on is taken, as the rest may be an earlier run's.
    """
    params = stage_settings("experiment")["params"] if so_far else stage_settings("params")
    metrics = read_json(Path("reports/metrics.json"))
    stages = ["ingest", "resplit", "verifier_binary", "verifier_paws"]
    stages += ["verify", "augment", "assemble"]
    reports = ["metrics.json", "plots", "predictions"]
    manifests = {task: Path(f"models/{task}/manifest.json") for task in LABELS if task in metrics}
    roles = (*LABELS, "paws", "student")
    trainings = {role: Path(f"models/trained/{role}/training.json") for role in roles}
    if not so_far:
        stages += ["audit", "explainer", *(f"score_{name}" for name in params["score"]["corpora"])]
        reports += ["index.html", "figures"]
        trainings["explainer"] = Path("models/explainer/explainer.json")
    provenance = {task: read_json(path)["provenance"] for task, path in manifests.items()}
    shared = provenance["binary"]  # every run has this model, and both have the same data
    tags: dict[str, Any] = {
        "corpus": shared["corpus"],
        "split": shared["split"],
        "verifiers": ", ".join(verifier["name"] for verifier in shared["verifiers"]),
        "versions": shared["versions"],
        "code_sha256": code_digest(),
        "split_sha256": {name: sha256(SPLITS_FOLDER / f"{name}.parquet") for name in SPLITS},
        **git_tags(),
    }
    for task in manifests:
        training = provenance[task]["training"]
        tags[task] = {key: training[key] for key in ("encoder", "device", "precision")}
    return RunRecord(
        name=os.environ.get("DVC_EXP_NAME") or f"{shared['corpus']['name']}-{params['profile']}",
        params=params,
        metrics={
            **metrics,
            "checks": {task: read_json(path)["checks"] for task, path in manifests.items()},
            **{name: read_json(Path(f"reports/stages/{name}.json")) for name in stages},
        },
        histories={
            role: read_json(path)["history"] for role, path in trainings.items() if path.exists()
        },
        tags=tags,
        artifacts=[
            PARAMS_FILE,
            *filter(Path.exists, [Path("dvc.lock")]),
            *manifests.values(),
            *(Path("reports", name) for name in reports),
        ],
    )


def _log(run: RunRecord, earlier: RunStatus) -> RunStatus:
    """Send the run to MLflow, or keep it on disk if the server can't be reached."""
    experiment = run.params["tracking"]["experiment"]
    try:
        run_id = record(run, experiment, earlier.run_id)
    except ParasureError as error:
        if is_full_disk(error):
            raise
        line = f"warning: {error} It waits in {tracking.UNSENT_FOLDER}, and the next run sends it."
        unsent = tracking.keep_unsent(run, experiment, earlier.run_id)
        status = RunStatus(run_id=earlier.run_id, unsent=unsent, lines=[line])
    else:
        line = f"MLflow: run {run_id} of experiment {experiment}."
        experiment_id = open_store().get_run(run_id).info.experiment_id
        status = RunStatus(run_id=run_id, experiment_id=experiment_id, lines=[line])
    if earlier.unsent:
        tracking.forget_unsent(earlier.unsent)
    if not status.unsent:
        tracking.send_unsent_runs()
    return status
