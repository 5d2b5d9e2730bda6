"""Write docs/reference.md from the commands' help and the parameters' docstrings."""

import ast
import inspect
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args, get_origin

import typer
from pydantic import BaseModel

from parasure.cli.main import app
from parasure.stages.params import Params, Profile
from parasure.tables.options import ReadOptions
from parasure.training.settings import Recipe

PAGE = Path(__file__).resolve().parents[1] / "docs/reference.md"
SHARED_BY = 3  # an option that this many commands have alike is listed once

Row = tuple[str, str, str]  # a name, its default and its meaning

INTRODUCTION = """\
# Reference

This page lists every [command](#commands) and every [parameter](#parameters).
`make docs` writes it from the code, so don't edit it.

## Commands

`parasure COMMAND --help` prints the same help. Progress and errors go to standard error. The exit
status is 1 for an error, 2 for a wrong usage, 3 for `--fail-on`, and 130 after Ctrl-C.
`parasure --version` prints the version."""

PARAMETERS = """\
## Parameters

These go in `params.yaml`. A parameter that is left out has its default. A misspelt name or a wrong
value stops the run at its first stage."""


def table(heading: str, rows: Iterable[Row]) -> str:
    """Lay out the rows as a Markdown table whose first column has this heading."""
    lines = [(heading, "default", "meaning"), ("---",) * 3, *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def shown(value: object) -> str:
    """Format a default as it would be written in YAML."""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def usage(parameter: Any, context: typer.Context) -> str:
    """Format an argument or an option as it is typed."""
    if parameter.param_type_name == "argument":
        name: str = parameter.metavar or parameter.name.upper()
        return name + "..." * (parameter.nargs == -1 and not name.endswith("..."))
    return str(parameter.get_help_record(context)[0])


def option_row(parameter: Any, context: typer.Context) -> Row:
    """Describe an argument or an option."""
    is_unset = parameter.default is None or parameter.default is False
    default = "required" if parameter.required else "" if is_unset else shown(parameter.default)
    meaning = (parameter.help or "") + " It can be repeated." * parameter.multiple
    return f"`{usage(parameter, context)}`", default, meaning


def command_sections() -> Iterator[str]:
    """Yield the paragraphs about each command, and then the options that they share."""
    group: Any = typer.main.get_command(app)
    context = typer.Context(group)
    rows = {
        name: [option_row(parameter, context) for parameter in command.params]
        for name, command in group.commands.items()
    }
    uses = Counter(row for listed in rows.values() for row in listed if row[1] != "required")
    shared = [row for row, count in uses.items() if count >= SHARED_BY]
    for name, command in group.commands.items():
        yield f"### `parasure {name}`"
        yield command.help
        yield f"    {command.epilog}"
        if particular := [row for row in rows[name] if row not in shared]:
            yield table("argument or option", particular)
        if flags := [row[0].split()[0].strip("`") for row in rows[name] if row in shared]:
            yield f"[Shared options](#shared-options): `{'`, `'.join(flags)}`."
    yield "### Shared options"
    yield table("option", shared)


def docstrings(settings: type[BaseModel]) -> dict[str, str]:
    """Return the docstring under each field that the class itself declares."""
    (definition,) = ast.parse(inspect.getsource(settings)).body
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(below.value).split())
        for field, below in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def group_of(annotation: Any) -> type[BaseModel] | None:
    """Return the class of settings that a field holds, also as an option or in a mapping."""
    kinds = (annotation, *get_args(annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)


def parameter_rows(settings: type[BaseModel], prefix: str = "") -> Iterator[Row]:
    """Describe each field by its dotted name, and those of the groups within it."""
    meanings = docstrings(settings)
    inherited = ReadOptions.model_fields if issubclass(settings, ReadOptions) else {}
    for name, field in settings.model_fields.items():
        group = group_of(field.annotation)
        if name in inherited:
            continue
        if settings is Params and name == "profiles":
            yield "`profiles.NAME`", "required", "A [profile](#a-profile)."
        elif group is Recipe:
            usual = "A [recipe](#a-recipe) for the model of this name."
            yield f"`{prefix}{name}`", "", meanings.get(name) or usual
        elif group:
            key = ".NAME" if get_origin(field.annotation) is dict else ""
            yield f"**`{prefix}{name}{key}`**", "", inspect.getdoc(group) or ""
            yield from parameter_rows(group, f"{prefix}{name}{key}.")
        else:
            default = "required" if field.is_required() else shown(field.default)
            yield f"`{prefix}{name}`", default, meanings[name]
    if inherited:
        names = "`, `".join(inherited)
        yield f"`{prefix}…`", "", f"The [reading options](files.md#what-can-be-read): `{names}`."


def reference() -> str:
    """Return the whole page."""
    paragraphs = [
        INTRODUCTION,
        *command_sections(),
        PARAMETERS,
        table("name", parameter_rows(Params)),
        "### A profile",
        "These stand under `profiles.NAME`. There are [four profiles](pipeline.md#profiles).",
        table("name", parameter_rows(Profile)),
        "### A recipe",
        "These stand under a profile's `binary`, `paws` and `spt`.",
        table("name", parameter_rows(Recipe)),
    ]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
