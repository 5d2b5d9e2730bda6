"""What the public functions take as `model`. The latest one stays loaded between calls."""

from functools import lru_cache
from pathlib import Path

from parasure.runtime.general import cached_bundle, default_model
from parasure.runtime.manifest import MANIFEST_FILE
from parasure.runtime.model_uri import is_general
from parasure.scoring.scorer import Scorer
from parasure.tables.locations import PathOrUrl

Model = Scorer | PathOrUrl | None  # a loaded model, or what `Scorer.load` takes


def as_scorer(model: Model) -> Scorer:
    """Load a model, unless it is loaded. One at a URL or in MLflow is loaded each time."""
    if isinstance(model, Scorer):
        return model
    name = default_model() if model is None else model
    if is_general(name):
        return _latest(str(name), cached_bundle())
    if (manifest := Path(name, MANIFEST_FILE).expanduser()).is_file():
        return _latest(str(name), (manifest.resolve(), manifest.read_bytes()))
    return Scorer.load(name)


def location_of(model: Model) -> PathOrUrl | None:
    """Return where a model can be loaded from."""
    return model.bundle.location if isinstance(model, Scorer) else model


@lru_cache(maxsize=1)
def _latest(name: str, version: object) -> Scorer:
    return Scorer.load(name)
