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

_STAGES = (
    "ingest",
    "resplit",
    "verifier_binary",
    "verifier_paws",
    "verify",
    "augment",
    "assemble",
    "audit",
    "explainer",
)
_REPORTS = ("metrics.json", "index.html", "figures", "plots")


def collect_run() -> Run:
    params = read_params()
    # Under one name for every profile, so that runs of different profiles line up.
    profile = params.pop("profiles")[params["profile"]]
    stages = [*_STAGES, *(f"score_{name}" for name in params["score"]["corpora"])]
    manifests = {task: Path(f"models/{task}/manifest.json") for task in LABELS}
    roles = (*LABELS, "paws", "student")
    trainings = {role: Path(f"models/trained/{role}/training.json") for role in roles}
    trainings["explainer"] = Path("models/explainer/explainer.json")
    made_by = {task: read_json(path)["provenance"] for task, path in manifests.items()}
    corpus, verifiers = made_by["spt"]["corpus"], made_by["spt"]["verifiers"]
    tags: dict[str, Any] = {
        "corpus": corpus,
        "split": made_by["spt"]["split"],
        "verifiers": ", ".join(verifier["name"] for verifier in verifiers),
        "versions": made_by["spt"]["versions"],
        "split_sha256": {name: sha256(SPLITS_FOLDER / f"{name}.parquet") for name in SPLITS},
        **{
            task: {
                key: made_by[task]["training"][key] for key in ("encoder", "device", "precision")
            }
            for task in LABELS
        },
        **git_tags(),
    }
    return Run(
        name=os.environ.get("DVC_EXP_NAME") or f"{corpus['name']}-{params['profile']}",
        params={**params, **profile},
        metrics={
            **read_json(Path("reports/metrics.json")),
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
            *(Path("reports", name) for name in _REPORTS),
        ],
    )
