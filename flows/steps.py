"""The pull step in `prefect.yaml`."""

import os
from pathlib import Path

from parasure.common.errors import ParameterError

WORKSPACE = "PARASURE_WORKSPACE"


def enter_workspace() -> dict[str, str]:
    """Change to the folder in the worker's PARASURE_WORKSPACE.

    A `{{ $NAME }}` in prefect.yaml would be filled in on the machine that deploys instead.
    """
    folder = os.environ.get(WORKSPACE, "")
    if not (folder and Path(folder).is_dir()):
        raise ParameterError(
            f"The worker's {WORKSPACE} is {folder!r}, which is no folder. "
            "Set it to the worker's workspace, and start the worker again."
        )
    os.chdir(folder)
    return {"directory": str(Path.cwd())}
