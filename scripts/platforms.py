"""Where Parasure can be installed, and which build of torch fits the machine.

Hatch runs the check before it builds the package. As a script, this also prints the build for
`scripts/install.sh`: `cpu`, `cu126`, or `default`. It runs on old Pythons too, to refuse them.
"""

from __future__ import annotations

import platform
import subprocess
import sys
from collections.abc import Sequence

_PYTHONS = (3, 11), (3, 14)
_OLDEST_MACOS = 14
# The default build of torch is for CUDA 13, which needs this compute capability and driver.
_OLDEST_CARD, _OLDEST_DRIVER = 7.5, 580


def fault(python: Sequence[object], system: str, machine: str, macos: str) -> str | None:
    """Return why Parasure can't run on such a machine, or None."""
    if not _PYTHONS[0] <= tuple(python[:2]) <= _PYTHONS[1]:
        return "Parasure needs Python 3.11 to 3.14. Name one, as in: make run PYTHON=python3.12"
    if system not in ("Linux", "Darwin"):
        return "Parasure runs on Linux and macOS. On Windows, install it in WSL 2."
    if system == "Darwin" and (machine != "arm64" or int(macos.split(".")[0]) < _OLDEST_MACOS):
        return (
            "On a Mac, Parasure needs Apple silicon and macOS 14 or newer. Or use its Dockerfile."
        )
    return None


def torch_build(system: str, cards: Sequence[str]) -> str:
    """Choose the build for these lines of `nvidia-smi`, each a compute capability and a driver."""
    if system != "Linux":
        return "default"
    if not cards:
        return "cpu"
    try:
        is_new = all(
            float(capability) >= _OLDEST_CARD and int(driver.split(".")[0]) >= _OLDEST_DRIVER
            for capability, driver in (card.split(",") for card in cards)
        )
    except ValueError:  # an old driver doesn't know the question
        is_new = False
    return "default" if is_new else "cu126"


def _cards() -> list[str]:
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    return subprocess.run(query, capture_output=True, text=True).stdout.strip().split("\n")


def _check_this_machine() -> None:
    message = fault(sys.version_info, platform.system(), platform.machine(), platform.mac_ver()[0])
    if message:
        sys.exit("error: " + message)


def get_build_hook() -> type:
    """Return Hatch's hook, which refuses to build for `pip install` on another platform."""
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class CheckPlatform(BuildHookInterface):
        def initialize(self, version: str, build_data: dict[str, object]) -> None:
            _check_this_machine()

    return CheckPlatform


if __name__ == "__main__":
    _check_this_machine()
    print(torch_build(platform.system(), _cards()))
