"""Reading and validating `params.yaml`."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from parasure.common.errors import ParameterError

PARAMS_FILE = Path("params.yaml")

S = TypeVar("S", bound=BaseModel)


class Settings(BaseModel):
    """The base of each group of parameters. A misspelt name is an error, never a silent default.

    The docstring below each field is its entry in docs/reference.md.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_one(cls, value: object, info: ValidationInfo) -> object:
        if (
            isinstance(value, bool)
            and cls.model_fields[info.field_name or ""].annotation is not bool
        ):
            raise ValueError(f"expected a number or a name, got {str(value).lower()}. Correct it")
        return value


def read_params(folder: Path = Path()) -> dict[str, Any]:
    """Read the folder's `params.yaml`, unchecked."""
    try:
        params = YAML(typ="safe").load((folder / PARAMS_FILE).read_text(encoding="utf-8-sig"))
    except (YAMLError, UnicodeDecodeError) as error:
        problem = " ".join(str(error).split())[:200]
        raise ParameterError(f"{PARAMS_FILE} is not valid YAML ({problem}). Mend it.") from error
    if not isinstance(params, dict):
        raise ParameterError(f"{PARAMS_FILE} holds no parameters. Restore it from git.")
    return params


def section(name: str, kind: type[S]) -> S:
    """Read and validate one top-level section, with defaults for what it leaves out."""
    return validate(read_params().get(name, {}), kind, name)


def profile_section(name: str, kind: type[S]) -> S:
    """Read and validate one section of the profile that `params.yaml` chooses."""
    params = read_params()
    profile = chosen_profile(params)
    return validate(params["profiles"][profile].get(name, {}), kind, f"profiles.{profile}.{name}")


def chosen_profile(params: dict[str, Any]) -> str:
    """Return the name in `profile`. Raises `ParameterError` if there is no such profile."""
    profile, profiles = params.get("profile"), params.get("profiles") or {}
    if not isinstance(profile, str) or profile not in profiles:
        raise ParameterError(
            f"{PARAMS_FILE}: profile is {profile!r}. Set it to one of: {', '.join(profiles)}."
        )
    return profile


def validate(content: Any, kind: type[S], where: str = "") -> S:
    """Check `content`, found at `where`. Raises `ParameterError` about its first mistake."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise ParameterError(f"{PARAMS_FILE}: {_describe(error, kind, where)}") from error


def from_options(kind: type[S], /, **options: object) -> S:
    """Check a command's options or a function's arguments. Those that are None get the default."""
    try:
        return kind.model_validate({name: v for name, v in options.items() if v is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            raise ParameterError(f"There is no argument {name!r}. Check its spelling.") from None
        cause = problem["msg"].removeprefix("Value error, ").replace("Input", "It", 1)
        raise ParameterError(f"--{name.replace('_', '-')}: {cause}.") from None


def _describe(error: ValidationError, kind: Any, where: str) -> str:
    problems = error.errors()
    # A misspelt name is reported twice, as unknown and as missing. The first says more.
    problem = min(problems, key=lambda problem: problem["type"] != "extra_forbidden")
    name = ".".join(str(part) for part in (where, *problem["loc"]) if part not in ("", "[key]"))
    if problem["type"] == "extra_forbidden":
        schema = kind.model_json_schema()
        groups = [schema, *schema.get("$defs", {}).values()]
        known = [name for group in groups for name in group["properties"]]
        misspelt = str(problem["loc"][-1])
        close = difflib.get_close_matches(misspelt, set(known) - {misspelt}, n=1, cutoff=0.8)
        remedy = f"Did you mean {close[0]}?" if close else "See docs/reference.md for the names."
        return f"{name} is not a parameter. {remedy}"
    if problem["type"] == "missing":
        return f"{name} is missing. Add it; see docs/reference.md."
    if problem["type"] == "value_error":
        return f"{name}: {problem['msg'].removeprefix('Value error, ')}."
    return f"{name} is {problem['input']!r}. {problem['msg'].replace('Input', 'It', 1)}."
