"""All the checks, each going on when another fails. They download and change nothing."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

from parasure.common.errors import ParasureError, explain
from parasure.doctor import inputs, machine, servers
from parasure.doctor.finding import Finding
from parasure.flows.graph import find_workspace
from parasure.preflight import check_params
from parasure.workspace.files import TEMPLATE, check_up_to_date

Check = Callable[[], Iterator[Finding]]


def examine(start: Path) -> Iterator[Finding]:
    """Outside a workspace, it goes by the parameters that `parasure init` would write."""
    workspace = None
    try:
        workspace = find_workspace(start)
    except ParasureError:
        remedy = "Make one with `parasure init DIR`. These checks take its default parameters."
        yield Finding("workspace", f"There is none in or above {start}.", "warning", remedy)
    if workspace:
        yield from _guarded("workspace", partial(_workspace, workspace))
    params = profile = None
    try:
        with chdir(workspace or TEMPLATE):
            params, profile = check_params()
    except Exception as error:
        yield _problem("params", error)
    name = params.profile if params else None
    checks: list[tuple[str, Check]] = [("device", partial(machine.device, name))]
    if params and profile:
        checks += [("data", partial(inputs.corpora, params, profile))]
        checks += [("models", partial(inputs.pretrained, profile))]
    checks += [("models", inputs.bundles)] if workspace else []
    checks += [("servers", partial(servers.mlflow, params)), ("servers", servers.prefect)]
    checks += [("servers", servers.dvc_remote)] if workspace else []
    checks += [("disk", partial(machine.disk, name))]
    with chdir(workspace or start):
        for topic, check in checks:
            yield from _guarded(topic, check)


def _workspace(workspace: Path) -> Iterator[Finding]:
    check_up_to_date(workspace)
    yield Finding("workspace", f"{workspace}.")


def _guarded(topic: str, check: Check) -> Iterator[Finding]:
    try:
        yield from check()
    except Exception as error:
        yield _problem(topic, error)


def _problem(topic: str, error: Exception) -> Finding:
    if (message := explain(error)) is None:
        raise error
    found, _, remedy = message.partition(". ")
    return Finding(topic, f"{found.rstrip('.')}.", "problem", remedy)
