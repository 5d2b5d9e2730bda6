"""`python -m parasure.stages NAME [ARGUMENT]`, as `dvc.yaml` runs a stage."""

import gc
import sys
from importlib import import_module

from parasure.common.errors import short_errors
from parasure.common.supervision import supervised

if __name__ == "__main__":
    with short_errors(), supervised():
        # Looking for garbage among their modules doubles the time that torch and transformers take
        # to import.
        gc.disable()
        stage = import_module(f"parasure.stages.{sys.argv[1]}")
        gc.freeze()
        gc.enable()
        stage.main(*sys.argv[2:])
