"""How a registered model is named. This imports no MLflow, which takes seconds."""

import re

from parasure.common.errors import ParameterError

CHAMPION = "champion"
BUNDLE_FOLDER = "data/bundle"  # within an MLflow model
_URI = re.compile(r"models:/(?P<name>[\w.-]+)(?:@(?P<alias>[\w-]+)|/(?P<version>[0-9]+))")


def is_registered(location: object) -> bool:
    return isinstance(location, str) and location.startswith("models:")


def parse(uri: str) -> tuple[str, str]:
    """The model's name, and its alias or version."""
    if not (found := _URI.fullmatch(uri)):
        raise ParameterError(
            f"{uri} names no registered model. Write models:/parasure@{CHAMPION} or "
            "models:/parasure/VERSION."
        )
    return found["name"], found["alias"] or found["version"]


def version_uri(name: str, version: str | int) -> str:
    return f"models:/{name}/{version}"
