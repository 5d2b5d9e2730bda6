"""The page that a run leaves in Prefect."""

import os
from collections.abc import Sequence
from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from parasure.common.errors import without_credentials
from parasure.common.files import read_json
from parasure.common.labels import LABELS
from parasure.release.status import RunStatus

UI_VARIABLE = "PARASURE_MLFLOW_UI"
_LOCAL_UI = "http://127.0.0.1:5000"


def publish_run(workspace: Path, fault: str | None) -> None:
    """Leave the headline metrics and a link to the MLflow run, or why the run failed."""
    status = RunStatus.read(workspace)
    parts = ["**The run failed.**", code_block([fault])] if fault else []
    if status.lines:  # so it got as far as `evaluate`
        metrics = read_json(workspace / "reports/metrics.json")
        rows = [
            f"| {task} | {result['macro_f1']:.3f} | {result['accuracy']:.3f} | "
            f"{result['conformal']['significance']:g} | "
            f"{result['conformal']['test']['error']:.3f} | "
            f"{result['conformal']['test']['N']:.2f} |"
            for task in LABELS
            if (result := metrics.get(task))
        ]
        header = "| model | macro F1 | accuracy | significance | error | mean set size |"
        parts += [f"On the test split of `{metrics['corpus']}`:"]
        parts += ["\n".join([header, "| --- " * 6 + "|", *rows]), code_block(status.lines)]
    if status.run_id and status.experiment_id:
        address = f"{_mlflow_ui()}/#/experiments/{status.experiment_id}/runs/{status.run_id}"
        parts.append(f"[The MLflow run]({address})")
    create_markdown_artifact("\n\n".join(parts) or "It stopped before `evaluate`.", "parasure-run")


def code_block(lines: Sequence[str]) -> str:
    """Return the lines as an indented block, in which Markdown and HTML mean nothing."""
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())


def _mlflow_ui() -> str:
    server = os.environ.get("MLFLOW_TRACKING_URI", "")
    address = os.environ.get(UI_VARIABLE) or (server if server.startswith("http") else _LOCAL_UI)
    return without_credentials(address).rstrip("/")
