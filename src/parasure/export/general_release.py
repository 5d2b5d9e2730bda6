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
from parasure.common.files import read_json, sha256
from parasure.common.labels import Examples, Pair
from parasure.conformal.measures import fit_temperature
from parasure.export.general import PROBES_FILE, Probes, export_adapter
from parasure.runtime.calibration import CalibrationFile
from parasure.runtime.manifest import CalibrationRecord, read_manifest
from parasure.runtime.served import ServedModel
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
