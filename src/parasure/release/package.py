"""Putting a bundle into the registry, as an MLflow model with no pickle."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import polars as pl
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import Array, Object, Property
from packaging.requirements import Requirement

from parasure.common.console import say
from parasure.common.errors import ModelError
from parasure.common.files import read_json, sha256, write_json
from parasure.common.workspace import PACKAGE
from parasure.corpus.splits.keys import sentence_key
from parasure.corpus.splits.schemas import pairs_of
from parasure.release import pyfunc
from parasure.runtime.manifest import MANIFEST_FILE, read_manifest
from parasure.runtime.model_uri import BUNDLE_FOLDER
from parasure.tables.results import EXPLANATION_SCHEMA, result_schema

_BUNDLE_TAG = "manifest_sha256"  # identifies a bundle, as the manifest hashes its other files
_NOT_FOR_SCORING = {
    *("datasets", "dvc", "inflect", "matplotlib", "onnx", "peft", "prefect", "rouge-score"),
    *("beautifulsoup4", "mammoth", "markdownify", "pdfplumber", "sentence-transformers"),
}
_FOR_A_GPU = {"torch", "transformers"}
_PLAIN_TYPES = {pl.String: "string", pl.Int64: "long", pl.Float64: "double", pl.Boolean: "boolean"}
_EXAMPLE = "The ferry leaves at noon.", "The ferry departs at midday."

_SEEN_VERSION = 1
SEEN_FILE = "trained_on.json"


def register(
    client: MlflowClient, name: str, bundle: Path, trained_on: Iterable[pl.DataFrame], run_id: str
) -> ModelVersion:
    """Register a bundle as a version of `name`, or return the version that it already has.

    It keeps the hashes of the sentences in `trained_on`, for later comparisons.
    """
    identity = sha256(bundle / MANIFEST_FILE)
    query = f"name = '{name}' and tag.{_BUNDLE_TAG} = '{identity}'"
    if versions := client.search_model_versions(query):
        return client.get_model_version(name, versions[0].version)
    say(f"Registering {bundle} as {name}.")
    manifest = read_manifest(bundle)
    artifact_path = f"registered/{name}"
    on_gpu = any(backend.device != "cpu" for backend in manifest.backends.values())
    seen = {
        _hashed(sentence) for rows in trained_on for pair in pairs_of(rows) for sentence in pair
    }
    with tempfile.TemporaryDirectory() as scratch:
        model = _save_wrapper(Path(scratch), manifest.labels, on_gpu)
        write_json(model / SEEN_FILE, {"format_version": _SEEN_VERSION, "sentences": sorted(seen)})
        client.log_artifacts(run_id, str(model), artifact_path)
    client.log_artifacts(run_id, str(bundle), f"{artifact_path}/{BUNDLE_FOLDER}")
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    corpus = manifest.provenance["corpus"]
    tags = {_BUNDLE_TAG: identity, "corpus": corpus["name"], "terms": corpus.get("terms", "")}
    source = f"{client.get_run(run_id).info.artifact_uri}/{artifact_path}"
    return client.create_model_version(name, source, run_id, tags)


def unseen_rows(rows: pl.DataFrame, seen: set[str]) -> pl.DataFrame:
    """Keep the rows in which neither sentence has its hash in `seen`."""
    is_unseen = [seen.isdisjoint(map(_hashed, pair)) for pair in pairs_of(rows)]
    return rows.filter(pl.Series(is_unseen, dtype=pl.Boolean))


def read_seen(path: Path) -> set[str]:
    """Read the hashes of the sentences that a registered model trained on."""
    content = read_json(path)
    if content["format_version"] > _SEEN_VERSION:
        raise ModelError("The champion is from a newer Parasure. Upgrade Parasure.")
    return set(content["sentences"])


def _hashed(sentence: str) -> str:
    return hashlib.sha256(sentence_key(sentence).encode()).hexdigest()[:16]


def _save_wrapper(scratch: Path, labels: Sequence[str], on_gpu: bool) -> Path:
    """Save the MLflow model without its bundle, which is too large to copy twice.

    It carries Parasure's code, since a requirement of that name could install someone else's.
    """
    code = scratch / "parasure"
    data = scratch / Path(BUNDLE_FOLDER).name
    model = scratch / "model"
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
        signature=ModelSignature(inputs, _outputs(labels), ParamSchema(params)),
        input_example=dict(zip(pyfunc.COLUMNS, _EXAMPLE, strict=True)),
        pip_requirements=_requirements(_NOT_FOR_SCORING | (set() if on_gpu else _FOR_A_GPU)),
    )
    return model


def _outputs(labels: Sequence[str]) -> Schema:
    """Describe the result columns. All but `row` can be null or absent."""
    columns = (
        dict.fromkeys(pyfunc.COLUMNS, pl.String()) | result_schema(labels) | EXPLANATION_SCHEMA
    )
    return Schema(
        [ColSpec(_mlflow_type(kind), name, name == "row") for name, kind in columns.items()]
    )


def _mlflow_type(kind: Any) -> Any:
    if isinstance(kind, pl.List):
        return Array(_mlflow_type(kind.inner))
    if isinstance(kind, pl.Struct):
        return Object(
            [Property(f.name, _mlflow_type(f.dtype), required=False) for f in kind.fields]
        )
    return _PLAIN_TYPES[kind.base_type()]


def _requirements(left_out: set[str]) -> list[str]:
    declared = map(Requirement, metadata.requires("parasure") or ())
    needed = {each.name for each in declared if not each.marker or each.marker.evaluate()}
    names = sorted(needed - left_out)
    return [f"{name}=={metadata.version(name).partition('+')[0]}" for name in names]
