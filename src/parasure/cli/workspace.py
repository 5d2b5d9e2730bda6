"""`parasure init`, `run`, `serve` and `doctor`."""

import json
import shlex
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from parasure.cli.options import AsJson
from parasure.common.console import printable, say

_Port = Annotated[int, typer.Option(min=1, max=65535, metavar="PORT", help="On 127.0.0.1.")]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the pipeline will run.")],
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="quick (the default), cpu, gpu or smoke.")
    ] = None,
) -> None:
    """Make a workspace to train in, or renew one after an upgrade."""
    from parasure.common.workspace import create, set_profile

    is_new = create(folder.expanduser())
    if profile:
        with chdir(folder.expanduser()):
            set_profile(profile)
    state = "a new workspace" if is_new else "up to date"
    enter = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    say(f"{folder} is {state}. To train: {enter}parasure run")


def run(
    stages: Annotated[
        list[str] | None, typer.Argument(metavar="[STAGE]...", help="Stop at these.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Run N stages at once, on a share of the cores each."
        ),
    ] = None,
) -> None:
    """Run the pipeline as a Prefect flow, one task a stage."""
    from parasure.flows.services import launch

    launch(stages or (), jobs)


def serve(prefect_port: _Port = 4200, mlflow_port: _Port = 5000) -> None:
    """Start Prefect with the schedules and their workers, and the MLflow UI. Ctrl-C ends all."""
    from parasure.flows.services import serve_workspace

    serve_workspace(Path.cwd(), prefect_port, mlflow_port)


def doctor(as_json: AsJson = False) -> None:
    """Check the device, data sources, models, servers and disk space."""
    from parasure.cli.doctor import examine

    findings = []
    for finding in examine(Path.cwd()):
        findings.append(finding)
        if not as_json:
            text = printable(f"{finding.found} {finding.remedy}".strip())
            typer.echo(f"{finding.level:<8} {finding.topic:<10} {text}")
    if as_json:
        typer.echo(json.dumps(list(map(asdict, findings))))
    raise typer.Exit(int(any(finding.level == "problem" for finding in findings)))
