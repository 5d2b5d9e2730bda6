"""Making a bundle of the general model's adapter, on the machine that will serve it.

Its calibration pairs are other people's text, so only their logits ship. Each back end is therefore
checked here against logits that it gave where it was calibrated, and left out if it differs.
"""

import gc
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from pydantic import BaseModel

from parasure.common.console import say
from parasure.common.errors import (
    HardwareError,
    MismatchError,
    ModelError,
    NotFiniteError,
    first_line,
    user_message,
)
from parasure.common.files import emptied
from parasure.common.labels import LABELS, Pair, with_directions
from parasure.runtime import embedder
from parasure.runtime.general import UNUSABLE_DEVICE
from parasure.runtime.manifest import (
    DEFAULT_BACKEND,
    FAST_FOLDER,
    TRANSFORMERS_FOLDER,
    Backend,
    Cascade,
    Manifest,
    backend_name,
    read_manifest,
)
from parasure.runtime.served import ServedModel, reference_logits
from parasure.training.pretrained import Pretrained, locate
from parasure.training.settings import Recipe

PROBES_FILE = "probes.json"
FAST_BACKEND = backend_name("cpu", "int8", fast=True)
# The most by which a back end's logits for the probes may differ, as a root mean square.
# Two int8 roundings of the model differ by about 0.06: see benchmarks/transfer.md.
TOLERANCE = {"float32": 0.001, "float16": 0.02, "int8": 0.2}


class Probes(BaseModel):
    """Pairs of our own corpus, with which an export is made and checked."""

    scales: list[Pair]  # from which int8 takes its scales
    pairs: list[Pair]
    logits: dict[str, list[list[float]]] = {}  # of `pairs`, by back end, where it was calibrated

    @classmethod
    def read(cls, shipped: Path) -> "Probes":
        """Read those that ship with the adapter."""
        return cls.model_validate_json((shipped / PROBES_FILE).read_bytes())


def prepare(shipped: Path, bundle: Path, device: str) -> None:
    """Build `bundle`, and beside it the model's files, which the bundles of all devices share.

    Each appears whole or not at all, and a second process waits for the first.
    """
    model = bundle.with_name("model")
    bundle.parent.mkdir(parents=True, exist_ok=True)
    if not model.exists():
        say(f"Preparing the general model in {bundle.parent}. This is done once, in a few minutes.")
    _export_and_check(
        shipped, model, bundle, partial(_add_checked_backends, shipped, model, device)
    )


def prepare_student(shipped: Path, full: Path, bundle: Path) -> None:
    """Build `bundle`: the CPU's bundle `full`, with the student of `--fast` in front of it."""
    shipped, student = shipped / FAST_FOLDER, bundle.with_name("student")
    if not student.exists():
        say(f"Preparing the student of --fast in {bundle.parent}. This is done once.")
    _export_and_check(
        shipped, student, bundle, partial(_add_checked_student, shipped, full, student)
    )


def _export_and_check(
    shipped: Path, model: Path, bundle: Path, check: Callable[[Path], None]
) -> None:
    """Export the adapter into `model`, and let `check` fill `bundle`, unless each exists."""
    with FileLock(bundle.with_name(".lock")):
        training = read_manifest(shipped).provenance["training"]
        _once(model, partial(export_adapter, shipped, training, Probes.read(shipped)))
        _once(bundle, check)


def with_student(full: Path, student: Path, cascade: Cascade, output: Path) -> Manifest:
    """Link both models into `output`, and return its manifest with the uncalibrated cascade."""
    shutil.copytree(full, output, symlinks=True, dirs_exist_ok=True)
    (output / FAST_FOLDER).symlink_to(Path("..", student.name), target_is_directory=True)
    exported = read_manifest(student)
    int8 = exported.backends[exported.quickest]
    backend = int8.model_copy(update={"file": f"{FAST_FOLDER}/{int8.file}", "cascade": cascade})
    return read_manifest(full).with_backend(FAST_BACKEND, backend)


def export_adapter(shipped: Path, training: dict[str, Any], probes: Probes, output: Path) -> None:
    """Merge the adapter into its encoder, and export that in float32 and int8, uncalibrated."""
    encoder = _download(training["encoder"])
    with suppress(ModelError):  # only long texts need it, and they report that it is missing
        embedder.download()
    say("Merging the adapter into the encoder.")
    # Only now, as they are slow to import.
    from parasure.export.int8 import write_int8
    from parasure.export.onnx_export import export
    from parasure.runtime.engines.quiet import quiet_transformers
    from parasure.training.adapter import ADAPTER_FOLDER, merge_adapter
    from parasure.training.model import copy_tokenizer, prepare_classifier

    recipe = Recipe(**training["recipe"])
    with tempfile.TemporaryDirectory(dir=output) as merged, quiet_transformers():
        copy_tokenizer(encoder, recipe.max_length, Path(merged))
        classifier = prepare_classifier(encoder, with_directions(LABELS["spt"]), recipe)
        merge_adapter(classifier, shipped / ADAPTER_FOLDER).save_pretrained(merged)
        del classifier
        say("Exporting it to ONNX.")
        export(Path(merged), "spt", training, probes.pairs, output)
    say("Quantising it to int8.")
    manifest = read_manifest(output)
    int8 = write_int8(output, manifest, probes.scales)
    manifest.with_backend(int8.standard_name, int8).save(output)


def _download(encoder: Pretrained) -> Path:
    try:
        return locate(encoder)
    except ModelError as error:
        raise ModelError(
            f"The general model needs {encoder['name']}, which could not be downloaded "
            f"({first_line(error.__cause__ or error)}). Connect once, or run `hf download "
            f"{encoder['name']} --revision {encoder['revision']}` on another machine and copy its "
            "Hugging Face cache here."
        ) from error


def _add_checked_backends(shipped: Path, model: Path, device: str, output: Path) -> None:
    """Make a bundle of the back ends that give the logits on which they were calibrated."""
    for name in ("onnx", TRANSFORMERS_FOLDER):
        (output / name).symlink_to(Path("..", model.name, name), target_is_directory=True)
    (output / "calibration").mkdir()
    for file in (shipped / "calibration").iterdir():
        shutil.copyfile(file, output / "calibration" / file.name)
    calibrated, probes = read_manifest(shipped), Probes.read(shipped)
    exported, kind = read_manifest(model).backends, device.partition(":")[0]
    precisions = () if kind == "cpu" else ("float16", "float32")
    on_device = [exported[DEFAULT_BACKEND].in_torch(output, kind, each) for each in precisions]
    # The device comes first, so that one which can't be used costs little time.
    candidates = {backend.standard_name: backend for backend in on_device} | exported

    manifest = calibrated.model_copy(update={"backends": {}})
    for name, backend in candidates.items():
        like = name if name in calibrated.backends else DEFAULT_BACKEND
        place = device if backend.device == kind else None
        served = ServedModel(output, manifest.with_backend(name, backend), name, place)
        say(f"Checking {name} on {served.engine.hardware()}.")
        difference = _difference(served, probes.pairs, probes.logits[like])
        if difference <= TOLERANCE[backend.precision]:
            manifest = _with_calibration(
                manifest, name, served, calibrated.backends[like], difference
            )
            continue
        fault = f"{name} differs by {difference:.2g} from the logits on which it was calibrated"
        if name == DEFAULT_BACKEND:
            raise MismatchError(f"{fault}. Delete {model.parent}, and reinstall Parasure.")
        say(f"{fault}, so it is left out.")
    manifest.save(output)


def _add_checked_student(shipped: Path, full: Path, student: Path, output: Path) -> None:
    calibrated, probes = read_manifest(shipped).backends[FAST_BACKEND], Probes.read(shipped)
    assert calibrated.cascade
    assert calibrated.calibration
    manifest = with_student(full, student, calibrated.cascade, output)
    failed = "The general model doesn't pass its check in int8 on this processor. Leave out --fast."
    if calibrated.cascade.full not in manifest.backends:
        raise MismatchError(failed)
    served = ServedModel(output, manifest, FAST_BACKEND)
    difference = _difference(served, probes.pairs, probes.logits[FAST_BACKEND])
    if difference > TOLERANCE["int8"]:
        raise MismatchError(failed)
    shutil.copyfile(shipped / calibrated.calibration.file, output / calibrated.calibration.file)
    _with_calibration(manifest, FAST_BACKEND, served, calibrated, difference).save(output)


def _with_calibration(
    manifest: Manifest, name: str, served: ServedModel, calibrated: Backend, difference: float
) -> Manifest:
    """Add a back end that passed its check, with the shipped calibration."""
    changes = {
        "calibration": calibrated.calibration,
        "hardware": served.engine.hardware(),
        "reference": reference_logits(served),
    }
    backend = served.manifest.backends[name].model_copy(update=changes)
    check = {"difference": difference, "kept": True}
    return manifest.with_backend(name, backend).with_check(name, check)


def _difference(model: ServedModel, pairs: list[Pair], expected: list[list[float]]) -> float:
    try:
        return float(np.sqrt(np.mean((model.run_own(pairs).logits - expected) ** 2)))
    except NotFiniteError:
        return np.inf


def _once(folder: Path, build: Callable[[Path], None]) -> None:
    """Build the folder under another name, unless it exists. The caller holds the lock."""
    if not folder.exists():
        with emptied(folder.with_name(".partial")) as draft:
            build(draft)
            draft.rename(folder)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # or collections double the time that torch takes to import
    try:
        prepare(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
        if sys.argv[4:]:
            prepare_student(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[4]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as failure:
        if (message := user_message(failure)) is None:
            raise
        sys.stdout.buffer.write(message.encode(errors="replace"))
        sys.exit(UNUSABLE_DEVICE if isinstance(failure, HardwareError) else 1)
