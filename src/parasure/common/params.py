"""Reading `params.yaml`. Each stage validates the sections that it depends on."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from parasure.common.errors import ParameterError

PARAMS_FILE = Path("params.yaml")

S = TypeVar("S", bound=BaseModel)


def read_params(folder: Path = Path()) -> dict[str, Any]:
    try:
        params = YAML(typ="safe").load((folder / PARAMS_FILE).read_text(encoding="utf-8-sig"))
    except (YAMLError, UnicodeDecodeError) as error:
        problem = " ".join(str(error).split())[:200]
        raise ParameterError(f"{PARAMS_FILE} is not valid YAML ({problem}). Mend it.") from error
    if not isinstance(params, dict):
        raise ParameterError(f"{PARAMS_FILE} holds no parameters. Restore it from git.")
    return params


def section(name: str, kind: type[S]) -> S:
    return validate(read_params().get(name), kind, name)


def profile_section(name: str, kind: type[S]) -> S:
    """A section of the profile that `params.yaml` chooses."""
    params = read_params()
    profile = chosen_profile(params)
    return validate(params["profiles"][profile].get(name), kind, f"profiles.{profile}.{name}")


def chosen_profile(params: dict[str, Any]) -> str:
    profile, profiles = params.get("profile"), params.get("profiles") or {}
    if not isinstance(profile, str) or profile not in profiles:
        raise ParameterError(
            f"{PARAMS_FILE}: profile is {profile!r}. Set it to one of: {', '.join(profiles)}."
        )
    return profile


def validate(content: Any, kind: type[S], where: str = "") -> S:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise ParameterError(f"{PARAMS_FILE}: {_describe(error, where)}") from error


def _describe(error: ValidationError, where: str) -> str:
    problems = error.errors()
    # A misspelt name is reported twice, as unknown and as missing. The first says more.
    problem = min(problems, key=lambda each: each["type"] != "extra_forbidden")
    name = ".".join(str(part) for part in (where, *problem["loc"]) if part not in ("", "[key]"))
    if problem["type"] == "extra_forbidden":
        missing = [str(each["loc"][-1]) for each in problems if each["type"] == "missing"]
        close = difflib.get_close_matches(str(problem["loc"][-1]), missing, n=1)
        remedy = f"Did you mean {close[0]}?" if close else "See docs/parameters.md for the names."
        return f"{name} is not a parameter. {remedy}"
    if problem["type"] == "missing":
        return f"{name} is missing. Add it; see docs/parameters.md."
    if problem["type"] == "value_error":
        return f"{name}: {problem['msg'].removeprefix('Value error, ')}."
    return f"{name} is {problem['input']!r}. {problem['msg'].replace('Input', 'It', 1)}."
