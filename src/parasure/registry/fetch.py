"""From `models:/NAME@ALIAS` to a folder on this machine."""

import hashlib
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock
from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion

from parasure.common.errors import ModelError
from parasure.common.files import cache_folder, emptied
from parasure.registry.names import BUNDLE_FOLDER, parse, version_uri
from parasure.registry.store import asking, find_version, store_uri


def fetch_bundle(uri: str) -> tuple[Path, str]:
    """The bundle's folder, which is only to be read, and a URI that always means this version."""
    name, which = parse(uri)
    with asking() as client:
        if (version := find_version(client, name, which)) is None:
            raise ModelError(
                f"MLflow has no {uri}. `parasure runs` shows the registered versions, "
                "and `parasure run` makes one."
            )
        return fetch_model(version) / BUNDLE_FOLDER, version_uri(name, version.version)


def fetch_model(version: ModelVersion) -> Path:
    """A local store's model is read where it is. Any other is downloaded once."""
    source = str(version.source)
    parts = urlparse(source)
    local = Path(url2pathname(parts.path) if parts.scheme else source)
    if parts.scheme in ("", "file") and local.is_dir():
        return local
    cache = cache_folder("models")
    key = hashlib.sha256(f"{source} {version.creation_timestamp}".encode()).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / f".{key}.lock"):
        if not (cache / key).exists():
            with emptied(cache / f".{key}.partial") as aside:
                found = download_artifacts(source, dst_path=str(aside), tracking_uri=store_uri())
                Path(found).rename(cache / key)
    return cache / key
