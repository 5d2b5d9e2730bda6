"""`python -m parasure.stages NAME [ARGUMENT]`, as `dvc.yaml` runs a stage."""

import gc
import sys
from importlib import import_module

from parasure.common.errors import short_errors
from parasure.common.supervision import supervised
from parasure.runtime.engines.hardware import cores

if __name__ == "__main__":
    with short_errors(), supervised():
        # Looking for garbage among their modules doubles the time that torch, transformers and
        # MLflow take to import.
        gc.disable()
        stage = import_module(f"parasure.stages.{sys.argv[1]}")
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()
        if torch := sys.modules.get("torch"):  # which knows of no container's quota
            torch.set_num_threads(min(torch.get_num_threads(), cores()))
        stage.main(*sys.argv[2:])
        gc.freeze()  # or exiting would look through all that the stage has imported
