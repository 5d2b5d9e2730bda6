"""Starting a flow from the command line, with no server to set up."""

import os
from collections.abc import Sequence
from pathlib import Path

from parasure.common.errors import ParasureError, first_line

# Prefect reads its settings when it is imported. A server that the user has set still wins.
_DEFAULTS = {
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    # A new database takes about as long to set up as the default limit of 20 seconds.
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    "PREFECT_LOGGING_LEVEL": "CRITICAL",
}


def launch(targets: Sequence[str] = (), jobs: int | None = None) -> None:
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    from parasure.flows.graph import find_workspace
    from parasure.flows.pipeline import pipeline

    workspace = find_workspace(Path.cwd())
    try:
        state = pipeline(workspace, list(targets), jobs, return_state=True)
    except (RuntimeError, ValueError) as error:
        raise ParasureError(
            f"Prefect didn't start ({first_line(error)}). "
            "Check PREFECT_API_URL, or run `dvc repro`."
        ) from error
    if not state.is_completed():
        raise ParasureError(state.message)
