"""A small bundle with every form, made as the pipeline makes one, for a task that is easy."""

import json

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save_file

from parasure.bundling.calibrate import CalibrationSettings, calibrate
from parasure.bundling.cascade import export_cascade
from parasure.bundling.export import export
from parasure.bundling.faster import add_int8
from parasure.bundling.folds import export_folds
from parasure.common.examples import Examples
from parasure.common.labels import LABELS
from parasure.training.distil import distil, load_teacher
from parasure.training.finetune import finetune
from parasure.training.settings import Recipe, Student

RECIPE = Recipe(
    encoder="small", seed=0, epochs=4, learning_rate=1e-3, batch_size=8, layers=2, max_length=48
)
STUDENT = Student(layers=1, extra_pairs=32, epochs=4, learning_rate=1e-3, batch_size=8)
SETTINGS = CalibrationSettings(predictor="mondrian", measure="softmax", keep_rows=True)


def negations(first, count):
    """Every other pair is negated. Their lengths vary."""
    numbers = range(first, first + count)
    pairs = [
        (f"Bus {n} is {'very ' * (n % 5)}late.", f"Bus {n} is {'not' if n % 2 else 'so'} delayed.")
        for n in numbers
    ]
    return Examples(pairs, np.array([n % 2 for n in numbers]), LABELS["binary"])


TRAIN, VALIDATION, CALIBRATION = negations(0, 64), negations(100, 30), negations(200, 40)
UNSEEN = negations(300, 60)
FOLDS = (negations(400, 64), negations(500, 60))


def table_of(rows):
    table = pl.DataFrame(rows.pairs, ["sentence1", "sentence2"], orient="row")
    return table.with_columns(label=pl.Series(rows.labels).gather(rows.truth))


def write(rows, path):
    table_of(rows).write_csv(path)
    return path


def build(encoder, folder):
    """The bundle is `folder / "bundle"`, beside what it was made from."""
    state = {"checkpoint_file": folder / "state.pt"}
    trained, exported, student = (folder / name for name in ("trained", "exported", "student"))
    training = finetune(encoder, TRAIN, VALIDATION, RECIPE, output=trained, title="Full", **state)
    export(trained, "binary", training, VALIDATION.pairs, exported)
    add_int8(exported, TRAIN.pairs, VALIDATION)
    teacher = load_teacher(exported)
    learnt = distil(
        trained, teacher, TRAIN, VALIDATION.pairs, STUDENT, RECIPE, output=student, **state
    )
    export_cascade(student, learnt, exported, TRAIN.pairs, VALIDATION, 0, folder / "fast")
    provenance = {"corpus": {"name": "buses"}}
    calibrate(
        exported, VALIDATION, CALIBRATION, SETTINGS, provenance, folder / "bundle", folder / "fast"
    )
    return folder / "bundle"


def build_cross(encoder, folder, plain):
    """The bundle `plain` again, with a model for each of `FOLDS`, and smoothed."""
    folds, bundle = folder / "folds", folder / "bundle"
    export_folds(
        encoder, "binary", FOLDS[::-1], VALIDATION, RECIPE, checkpoints=folder, output=folds
    )
    settings = CalibrationSettings(
        predictor="mondrian_cross", measure="softmax", smoothed=True, folds=2, keep_rows=True
    )
    given = VALIDATION, CALIBRATION, settings, {"corpus": {"name": "buses"}}, bundle
    calibrate(plain.parent / "exported", *given, plain.parent / "fast", folds=folds, held_out=FOLDS)
    return bundle


def as_version_2(bundle):
    def older(manifest):
        manifest["format_version"] = 2
        del manifest["outputs"]
        for own in manifest["backends"].values():
            del own["folds"], own["calibration"]["smoothed"], own["calibration"]["sha256"]

    edit_manifest(bundle, older)
    for path in bundle.glob("calibration/*.safetensors"):
        arrays = load_file(path)
        save_file({name: arrays[name].copy() for name in ("logits", "truth")}, path)
    rows = json.loads((bundle / "calibration/rows.json").read_text())
    del rows["folds"]
    (bundle / "calibration/rows.json").write_text(json.dumps(rows))


def is_as_readable_as_a_new_file(bundle):
    probe = bundle.parent / "probe"
    probe.touch()
    wanted = probe.stat().st_mode & 0o444
    return all(path.stat().st_mode & wanted == wanted for path in [bundle, *bundle.rglob("*")])


def edit_manifest(bundle, change):
    manifest = json.loads((bundle / "manifest.json").read_text())
    change(manifest)
    (bundle / "manifest.json").write_text(json.dumps(manifest))


def as_if_from_another_processor(bundle, *names):
    """Such a processor rounds some int8 values the other way, which moves a logit like this."""

    def shift(manifest):
        for name in names:
            manifest["backends"][name]["reference"][1][0] += 0.02
            manifest["backends"][name]["hardware"] = "another processor"

    edit_manifest(bundle, shift)
