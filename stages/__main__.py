"""`python -m parasure.stages NAME [ARGUMENT]`, as `dvc.yaml` runs a stage."""

import sys
from importlib import import_module

from parasure.common.errors import short_errors
from parasure.common.supervision import supervised

if __name__ == "__main__":
    with short_errors(), supervised():
        import_module(f"parasure.stages.{sys.argv[1]}").main(*sys.argv[2:])
