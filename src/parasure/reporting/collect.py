"""Gathering what a finished run left in the workspace."""

import os
from pathlib import Path
from typing import Any

from parasure.common.files import read_json, sha256
from parasure.common.labels import LABELS
from parasure.common.params import PARAMS_FILE, read_params
from parasure.corpus.schemas import SPLITS
from parasure.corpus.splits import SPLITS_FOLDER
from parasure.reporting.tracking import Run, git_tags
from parasure.workspace.code import code_digest

_STAGES = (
    "ingest",
    "resplit",
    "verifier_binary",
    "verifier_paws",
    "verify",
    "augment",
    "assemble",
)
_MEASURED = ("metrics.json", "plots", "predictions")


def collect_run(so_far: bool = False) -> Run:
    """With `so_far`, only what `evaluate` rests on: other outputs may be an earlier run's."""
    params = read_params()
    # Under one name for every profile, so that runs of different profiles line up.
    profile = params.pop("profiles")[params["profile"]]
    metrics, stages, reports = read_json(Path("reports/metrics.json")), [*_STAGES], [*_MEASURED]
    manifests = {task: Path(f"models/{task}/manifest.json") for task in LABELS if task in metrics}
    roles = (*LABELS, "paws", "student")
    trainings = {role: Path(f"models/trained/{role}/training.json") for role in roles}
    if not so_far:
        stages += ["audit", "explainer", *(f"score_{name}" for name in params["score"]["corpora"])]
        reports += ["index.html", "figures"]
        trainings["explainer"] = Path("models/explainer/explainer.json")
    made_by = {task: read_json(path)["provenance"] for task, path in manifests.items()}
    corpus, verifiers = made_by["binary"]["corpus"], made_by["binary"]["verifiers"]
    tags: dict[str, Any] = {
        "corpus": corpus,
        "split": made_by["binary"]["split"],
        "verifiers": ", ".join(verifier["name"] for verifier in verifiers),
        "versions": made_by["binary"]["versions"],
        "code_sha256": code_digest(),
        "split_sha256": {name: sha256(SPLITS_FOLDER / f"{name}.parquet") for name in SPLITS},
        **{
            task: {
                key: made_by[task]["training"][key] for key in ("encoder", "device", "precision")
            }
            for task in manifests
        },
        **git_tags(),
    }
    return Run(
        name=os.environ.get("DVC_EXP_NAME") or f"{corpus['name']}-{params['profile']}",
        params={**params, **profile},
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
