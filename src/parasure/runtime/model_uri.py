"""The names of models that are no folder: `general`, and the URIs of registered models.

This module avoids MLflow, which takes seconds to import.
"""

import re
from pathlib import Path

from parasure.common.errors import ParameterError
from parasure.runtime.general import GENERAL
from parasure.runtime.manifest import MANIFEST_FILE

CHAMPION = "champion"
BUNDLE_FOLDER = "data/bundle"  # within an MLflow model
_URI = re.compile(r"models:/(?P<name>[\w.-]+)(?:@(?P<alias>[\w-]+)|/(?P<version>[0-9]+))")


def is_registered(location: object) -> bool:
    """Return whether a model's location is a `models:` URI."""
    return isinstance(location, str) and location.startswith("models:")


def parse(uri: str) -> tuple[str, str]:
    """Split a `models:` URI into the model's name and its alias or version."""
    if not (match := _URI.fullmatch(uri)):
        raise ParameterError(
            f"{uri} names no registered model. Write models:/parasure@{CHAMPION} or "
            "models:/parasure/VERSION."
        )
    return match["name"], match["alias"] or match["version"]


def version_uri(name: str, version: str | int) -> str:
    """Return the URI of one version of a registered model."""
    return f"models:/{name}/{version}"


def is_general(location: object) -> bool:
    """Return whether a model's location means `general`, and not a user's bundle of that name."""
    return location == GENERAL and not Path(GENERAL, MANIFEST_FILE).exists()
