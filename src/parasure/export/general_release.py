"""Calibrating a newly trained general adapter, and writing the files that ship in the package."""

import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parasure.common.console import progress
from parasure.common.files import emptied, read_json, sha256
from parasure.common.labels import Examples, Pair
from parasure.conformal.measures import fit_temperature
from parasure.export.cascade import choose_margin
from parasure.export.general import FAST_BACKEND, PROBES_FILE, Probes, export_adapter, with_student
from parasure.runtime.calibration import CalibrationFile
from parasure.runtime.manifest import CalibrationRecord, Cascade, read_manifest
from parasure.runtime.served import ServedModel, margins
from parasure.scoring.passages.routing import model_outputs
from parasure.text.sentences import PASSAGES_VERSION
from parasure.text.tokens import MARKS_VERSION
from parasure.text.traits import traits
from parasure.training.adapter import ADAPTER_FOLDER


@dataclass(frozen=True)
class CoarseRows:
    """Pairs whose label allows one or more of the five classes."""

    pairs: list[Pair]
    allowed: NDArray[np.bool_]  # rows by labels
    groups: list[str]


def write_shipped(
    trained: Path,
    probes: Probes,
    validation: Examples,
    rows: CoarseRows,
    provenance: dict[str, Any],
    output: Path,
) -> None:
    """Write the adapter in `trained` to `output`, with each back end's calibration on `rows`.

    The back ends are exported just as a user's machine will export them. `validation` fits the
    temperature. Of `rows`, only logits and measurements such as length are written.
    """
    # Without modes, which may be private.
    shutil.copytree(
        trained / ADAPTER_FOLDER, output / ADAPTER_FOLDER, copy_function=shutil.copyfile
    )
    logits = {}
    with tempfile.TemporaryDirectory(dir=output) as folder:
        export_adapter(output, read_json(trained / "training.json"), probes, Path(folder))
        manifest = read_manifest(Path(folder))
        for name, backend in manifest.backends.items():
            model = ServedModel(Path(folder), manifest, name)
            logits[name] = model.run(probes.pairs).logits.round(5).tolist()
            record = _calibrate(model, name, validation, rows, output)
            changes = {"calibration": record, "hardware": model.engine.hardware()}
            manifest = manifest.with_backend(name, backend.model_copy(update=changes))
    manifest.model_copy(update={"provenance": provenance | manifest.provenance}).save(output)
    probes = probes.model_copy(update={"logits": logits})
    (output / PROBES_FILE).write_text(probes.model_dump_json(), encoding="utf-8")


def write_shipped_student(
    trained: Path,
    full: Path,
    probes: Probes,
    validation: Examples,
    rows: CoarseRows,
    choosing: list[Pair],
    most_changed: float,
    output: Path,
) -> None:
    """Write the student in `trained` to `output`, calibrated in front of the CPU's bundle `full`.

    Its margin is the lowest that changes at most `most_changed` of the predictions on `choosing`.
    """
    shutil.copytree(
        trained / ADAPTER_FOLDER, output / ADAPTER_FOLDER, copy_function=shutil.copyfile
    )
    with emptied(full.with_name(".student")) as student, emptied(full.with_name(".fast")) as both:
        export_adapter(output, read_json(trained / "training.json"), probes, student)
        small, large = _quickest(student), _quickest(full)
        with progress("Choosing the margin", 2 * len(choosing)) as bar:
            logits = [model.run(choosing, bar.update).logits for model in (small, large)]
        margin = choose_margin(logits[0], logits[1], most_changed)
        manifest = with_student(
            full, student, Cascade(full=large.manifest.quickest, margin=margin), both
        )
        model = ServedModel(both, manifest, FAST_BACKEND, full=large)
        record = _calibrate(model, FAST_BACKEND, validation, rows, output)
    backend = manifest.backends[FAST_BACKEND].model_copy(update={"calibration": record})
    check = {"rows": len(choosing), "passed_on": float(np.mean(margins(logits[0]) < margin))}
    changes = {"backends": {FAST_BACKEND: backend}, "checks": {FAST_BACKEND: check}}
    small.manifest.model_copy(update=changes).save(output)
    own_logits = {FAST_BACKEND: small.run(probes.pairs).logits.round(5).tolist()}
    probes = probes.model_copy(update={"logits": own_logits})
    (output / PROBES_FILE).write_text(probes.model_dump_json(), encoding="utf-8")


def _quickest(bundle: Path) -> ServedModel:
    manifest = read_manifest(bundle)
    return ServedModel(bundle, manifest, manifest.quickest)


def _calibrate(
    model: ServedModel, name: str, validation: Examples, rows: CoarseRows, output: Path
) -> CalibrationRecord:
    with progress(f"Calibrating {name}", len(validation.pairs) + len(rows.pairs)) as bar:
        held_out = model.run(validation.pairs, bar.update).logits
        outputs = model_outputs(model, rows.pairs, bar.update)
    best = np.where(rows.allowed, outputs.logits, -np.inf).argmax(axis=1)
    stored = CalibrationFile(
        outputs.logits,
        best,
        traits(rows.pairs),
        allowed=rows.allowed,
        groups=np.unique(rows.groups, return_inverse=True)[1],
        is_passage=outputs.is_passage,
    )
    is_passage = stored.passage_rows
    file = f"calibration/{name}.safetensors"
    stored.save(output / file)
    return CalibrationRecord(
        file=file,
        predictor="mondrian",
        measure="softmax",
        temperature=fit_temperature(held_out, validation.truth),
        rows={label: int(sum(best[~is_passage] == n)) for n, label in enumerate(validation.labels)},
        sha256=sha256(output / file),
        marks=MARKS_VERSION,
        groups=Counter(compress(rows.groups, ~is_passage)),
        passages=Counter(compress(rows.groups, is_passage)),
        passages_version=PASSAGES_VERSION,
    )
