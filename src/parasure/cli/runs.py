"""`parasure runs`, `diff` and `rollback`."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from parasure.cli.options import AsJson
from parasure.common.console import printable, say

_HEADLINE = re.compile(
    r"(spt|binary)/((corpus_rows/|fast/|behaviour/)?(accuracy|macro_f1)|f1/\w+"
    r"|conformal/(test/error|redraws/(error|N)))"
)
_HASH = re.compile(r"(?<=^[0-9a-f]{12})[0-9a-f]{20,}$")
_RunName = Annotated[str, typer.Argument(help="A run's name, or the start of its id.")]


def runs(
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The latest N runs.")] = 20,
    experiment: Annotated[str | None, typer.Option(metavar="NAME", help="Only its runs.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the runs in MLflow, with their registered models."""
    from parasure.release.runs import describe_runs, list_runs
    from parasure.runtime.registry import mlflow_client

    with mlflow_client() as client:
        listed = describe_runs(client, list_runs(client, experiment, limit))
    if as_json:
        typer.echo(json.dumps(listed))
        return
    if not listed:
        say("No run is recorded yet. `parasure run` makes one.")
        return
    for run in listed:
        champions = run.pop("champions")
        models = (uri + " (champion)" * (uri in champions) for uri in run["models"])
        run |= {"id": run["id"][:8], "models": ", ".join(models).replace("models:/", "")}
    typer.echo(_table(list(listed[0]), [list(run.values()) for run in listed]))


def diff(
    a: _RunName,
    b: _RunName,
    everything: Annotated[bool, typer.Option("--all", help="Show every changed metric.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what changed from run A to run B, and whether that is more than noise."""
    from parasure.release.runs import diff_runs, find_run, list_runs
    from parasure.runtime.registry import mlflow_client

    with mlflow_client() as client:
        known = list_runs(client, None, None)
        changes = diff_runs(client, find_run(known, a), find_run(known, b))
    typer.echo(json.dumps(changes) if as_json else _described(changes, everything))
    for warning in changes["warnings"]:
        say(f"warning: {warning}")


def rollback(
    name: Annotated[str, typer.Option(metavar="MODEL", help="The registered model.")] = "parasure",
    to: Annotated[
        int | None, typer.Option(min=1, metavar="VERSION", help="Make this one the champion.")
    ] = None,
) -> None:
    """Make the model that the champion replaced the champion again."""
    from parasure.release.champion import roll_back

    say(roll_back(name, to))


def _described(difference: Mapping[str, Any], everything: bool) -> str:
    metrics = {
        k: v for k, v in difference["metrics"].items() if everything or _HEADLINE.fullmatch(k)
    }
    kinds = {
        "parameter": difference["params"],
        "version": difference["versions"],
        "metric": metrics,
    }
    parts = [
        _table([kind, "A", "B"], [[name, *pair] for name, pair in changes.items()])
        if changes
        else f"No {kind} changed."
        for kind, changes in kinds.items()
    ]
    if hidden := len(difference["metrics"]) - len(metrics):
        parts[-1] += f"\n--all shows {hidden} more metrics that changed."
    rows = [
        [
            name,
            f"{change['value']:+.3f}",
            f"{change['low']:+.3f} to {change['high']:+.3f}",
            "better" if change["low"] > 0 else "worse" if change["high"] < 0 else "within noise",
        ]
        for name, change in difference["paired"].items()
    ]
    if rows:
        parts.append(_table(["on the same test rows", "B - A", "95% interval", "B is"], rows))
    return "\n\n".join(parts)


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and value > 1 else f"{value:.3f}"
    return "-" if value is None else _HASH.sub("", printable(str(value)))
