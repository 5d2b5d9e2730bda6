"""Putting a bundle into the registry, as an MLflow model with no pickle."""

import re
import shutil
import tempfile
from importlib import metadata
from pathlib import Path

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from parasure.common.console import say
from parasure.common.files import sha256
from parasure.registry.names import BUNDLE_FOLDER
from parasure.release import pyfunc
from parasure.release.seen import SEEN_FILE, save_seen
from parasure.runtime.manifest import MANIFEST_FILE, read_manifest
from parasure.workspace.code import PACKAGE

_BUNDLE_TAG = "manifest_sha256"  # which covers the weights and the calibrations
_FOR_TRAINING = {"datasets", "dvc", "inflect", "matplotlib", "onnx", "prefect", "rouge-score"}
_FOR_A_GPU = {"torch", "transformers"}
_EXAMPLE = "The ferry leaves at noon.", "The ferry departs at midday."


def register(
    client: MlflowClient, name: str, bundle: Path, seen: set[str], run_id: str
) -> ModelVersion:
    """A bundle that is registered already keeps its version."""
    identity = sha256(bundle / MANIFEST_FILE)
    known = client.search_model_versions(f"name = '{name}' and tag.{_BUNDLE_TAG} = '{identity}'")
    if known:
        return client.get_model_version(name, known[0].version)
    say(f"Registering {bundle} as {name}.")
    manifest, place = read_manifest(bundle), f"registered/{name}"
    on_gpu = any(backend.device != "cpu" for backend in manifest.backends.values())
    with tempfile.TemporaryDirectory() as scratch:
        model = _save_wrapper(Path(scratch), on_gpu)
        save_seen(seen, model / SEEN_FILE)
        client.log_artifacts(run_id, str(model), place)
    client.log_artifacts(run_id, str(bundle), f"{place}/{BUNDLE_FOLDER}")
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    corpus = manifest.provenance["corpus"]
    tags = {_BUNDLE_TAG: identity, "corpus": corpus["name"], "terms": corpus.get("terms", "")}
    source = f"{client.get_run(run_id).info.artifact_uri}/{place}"
    return client.create_model_version(name, source, run_id, tags)


def _save_wrapper(scratch: Path, on_gpu: bool) -> Path:
    """All but the bundle, which is too large to copy twice.

    It holds this package's code. As a requirement, the name could install someone else's package.
    """
    code, data, model = scratch / "parasure", scratch / Path(BUNDLE_FOLDER).name, scratch / "model"
    shutil.copytree(PACKAGE, code, ignore=shutil.ignore_patterns("__pycache__", "template"))
    data.mkdir()
    kinds = {float: "double", bool: "boolean"}
    params = [ParamSpec(name, kinds[type(value)], value) for name, value in pyfunc.DEFAULTS.items()]
    inputs = Schema([ColSpec("string", name) for name in pyfunc.COLUMNS])
    mlflow.pyfunc.save_model(
        str(model),
        loader_module=pyfunc.__name__,
        data_path=str(data),
        code_paths=[str(code)],
        signature=ModelSignature(inputs, params=ParamSchema(params)),
        input_example=dict(zip(pyfunc.COLUMNS, _EXAMPLE, strict=True)),
        pip_requirements=_requirements(_FOR_TRAINING | (set() if on_gpu else _FOR_A_GPU)),
    )
    return model


def _requirements(left_out: set[str]) -> list[str]:
    needed = (each for each in metadata.requires("parasure") or () if "extra ==" not in each)
    names = sorted({re.split(r"[^\w.-]", each)[0] for each in needed} - left_out)
    return [f"{name}=={metadata.version(name).partition('+')[0]}" for name in names]
