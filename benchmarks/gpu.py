"""Check every CUDA path, with random weights and no network, and race `CrossEncoder`.

`--device torch-cpu` runs the same code on tiny models, without a GPU.
"""

import argparse
import os
import sys
import tempfile
import time
import traceback
from contextlib import chdir
from pathlib import Path

import torch
from gpu_checks import CHECKS
from gpu_workspace import write_workspace

from parasure.common.console import say
from parasure.common.errors import first_line
from parasure.common.files import write_json
from parasure.runtime.engines import hardware


def run_checks(names: list[str], device: str) -> dict[str, dict]:
    """Run each check even if one before it has failed, since time on a GPU is dear."""
    results = {}
    for name in names:
        say(f"Checking {name}.")
        began = time.perf_counter()
        try:
            result = {"passed": True, "found": CHECKS[name](device)}
        except Exception as error:
            traceback.print_exc()
            result = {"passed": False, "found": f"{type(error).__name__}: {first_line(error)}"}
        results[name] = result | {"seconds": time.perf_counter() - began}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "torch-cpu"], default="cuda")
    parser.add_argument("--skip", nargs="+", choices=CHECKS, default=[], metavar="CHECK")
    parser.add_argument("--output", type=Path, default=Path("reports/benchmarks/gpu.json"))
    arguments, began = parser.parse_args(), time.perf_counter()
    is_cuda = arguments.device == "cuda"
    if is_cuda and not torch.cuda.is_available():
        sys.exit(f"error: torch {torch.__version__} finds no CUDA device. Try --device torch-cpu.")
    os.environ["PARASURE_DEVICE"] = "auto" if is_cuda else "cpu"
    os.environ.pop("PARASURE_CORPORA", None)

    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_workspace(full_size=is_cuda)
        skipped = arguments.skip if is_cuda else [*arguments.skip, "memory"]  # a cap is CUDA's
        checks = run_checks([name for name in CHECKS if name not in skipped], arguments.device)
    name = torch.cuda.get_device_name() if is_cuda else hardware.processor()
    seconds = time.perf_counter() - began
    report = {"hardware": name, "torch": torch.__version__, "seconds": seconds, "checks": checks}
    write_json(arguments.output, report)
    print(f"\n{name}, torch {torch.__version__}, {seconds:.0f} s in all.\n")
    print("| check | | seconds | found |\n| --- | --- | --- | --- |")
    for name, each in checks.items():
        verdict = "passed" if each["passed"] else "FAILED"
        print(f"| {name} | {verdict} | {each['seconds']:.0f} | {each['found']} |")
    sys.exit(0 if all(each["passed"] for each in checks.values()) else 1)


if __name__ == "__main__":
    main()
