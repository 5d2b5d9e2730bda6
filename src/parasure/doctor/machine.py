"""The processor, the GPU and the disk."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import psutil
from huggingface_hub.constants import HF_HUB_CACHE

from parasure.doctor.finding import Finding
from parasure.flows.gpus import cuda_fault
from parasure.runtime import hardware

_GB = 10**9
# Roughly, for a first run: its outputs, DVC's copy of them, and the registered bundles.
_GB_OF_A_RUN = {"smoke": 8, "quick": 8, "cpu": 14, "gpu": 45}
_GB_OF_DOWNLOADS = {"smoke": 1, "quick": 1, "cpu": 2, "gpu": 6}


def device(profile: str | None) -> Iterator[Finding]:
    memory = psutil.virtual_memory().total / _GB
    yield Finding("device", f"{hardware.cores()} cores of {hardware.processor()}; {memory:.0f} GB.")
    count, fault = len(hardware.cuda_devices()), cuda_fault()
    if fault is None:
        yield Finding("device", f"CUDA devices: {count}.")
    elif count or profile == "gpu":
        found, _, remedy = fault.rpartition(". ")
        other = " Or choose the cpu profile." if profile == "gpu" else ""
        yield Finding("device", f"{found}.", "problem" if other else "warning", remedy + other)
    elif profile == "cpu" and "bf16" not in hardware.processor():
        found = "No CUDA device, and a processor without bfloat16, so training takes hours."
        yield Finding("device", found, "warning", "For a first model, choose the quick profile.")
    else:
        yield Finding("device", "No CUDA device, so training runs on the processor.")


def disk(profile: str | None) -> Iterator[Finding]:
    places = (
        ("the workspace", Path.cwd(), _GB_OF_A_RUN, "Free some, as with `dvc gc --workspace`."),
        ("downloaded models", Path(HF_HUB_CACHE), _GB_OF_DOWNLOADS, "Free some, or set HF_HOME."),
    )
    for purpose, path, needs, remedy in places:
        free = shutil.disk_usage(next(filter(Path.exists, (path, *path.parents)))).free / _GB
        needed, found = needs.get(profile or "", needs["cpu"]), f"{free:.0f} GB free for {purpose}."
        if free >= needed:
            yield Finding("disk", found)
        else:
            found += f" A first run takes about {needed}."
            yield Finding("disk", found, "problem" if free < 1 else "warning", remedy)
