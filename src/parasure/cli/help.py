"""The layout of `--help`: commands by task, and the options for reading files apart."""

import inspect
from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

from parasure.cli.options import file_options

_READING = {*inspect.signature(file_options).parameters, "keep_going"}


class CommandsByTask(TyperGroup):
    """Lists each command under the task that it was given as its `rich_help_panel`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        tasks = defaultdict(list)
        width = max(map(len, self.commands))
        commands: dict[str, Any] = dict(self.commands)
        for name, command in commands.items():
            summary = command.help.partition(". ")[0].rstrip(".")
            tasks[command.rich_help_panel].append((name.ljust(width), f"{summary}."))
        _write_sections(tasks, formatter)


class CommandWithExample(TyperCommand):
    """Shows its `epilog` as an example above its options, of which the rarer ones come last."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Example"):
            formatter.write(f"  {self.epilog}\n")
        sections: dict[str, list[Any]] = {"Arguments": [], "Options": [], "Reading files": []}
        for parameter in self.get_params(ctx):
            title = "Reading files" if parameter.name in _READING else "Options"
            title = "Arguments" if parameter.param_type_name == "argument" else title
            sections[title] += filter(None, [parameter.get_help_record(ctx)])
        _write_sections(sections, formatter)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        pass  # it stands above the options


def _write_sections(sections: dict[str, list[Any]], formatter: Any) -> None:
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows)
