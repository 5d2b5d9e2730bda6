"""Small bundles with every back end, made as the pipeline makes them."""

import json

import numpy as np
import polars as pl

from parasure.common.labels import LABELS, Examples
from parasure.export.calibrate import calibrate
from parasure.export.cascade import export_cascade
from parasure.export.folds import export_folds
from parasure.export.int8 import add_int8
from parasure.export.onnx_export import export
from parasure.export.settings import CalibrationSettings
from parasure.training.distil import distil, load_teacher
from parasure.training.finetune import finetune
from parasure.training.settings import Recipe, StudentSettings
from support.corpora import starter_pairs

RECIPE = Recipe(
    encoder="small", seed=0, epochs=4, learning_rate=1e-3, batch_size=8, layers=2, max_length=48
)
STUDENT = StudentSettings(layers=1, extra_pairs=32, epochs=4, learning_rate=1e-3, batch_size=8)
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


def starter_rows(start, stop):
    """Of the starter corpus, with an unrelated pair in place of every fifth."""
    rows, labels = starter_pairs(), LABELS["spt"]
    rows = [rows[number] for number in np.random.default_rng(0).permutation(len(rows))]
    for at in range(0, len(rows), 5):
        rows[at] = rows[at] | {"sentence2": rows[at + 1]["sentence2"], "label": "irrelevant"}
    pairs = [(row["sentence1"], row["sentence2"]) for row in rows[start:stop]]
    return Examples(
        pairs, np.array([labels.index(row["label"]) for row in rows[start:stop]]), labels
    )


# Training, validation and calibration rows.
FIVE_CLASS = starter_rows(0, 640), starter_rows(640, 665), starter_rows(665, 725)


def build(encoder, folder, task="binary", rows=(TRAIN, VALIDATION, CALIBRATION), **changes):
    """The bundle is `folder / "bundle"`, beside what it was made from."""
    (train, validation, calibration), recipe = rows, RECIPE.model_copy(update=changes)
    student_settings = STUDENT.model_copy(update={"epochs": recipe.epochs})
    state = {"checkpoint_file": folder / "state.pt"}
    trained, exported, student = (folder / name for name in ("trained", "exported", "student"))
    training = finetune(encoder, train, validation, recipe, output=trained, title="Full", **state)
    export(trained, task, training, validation.pairs, exported)
    add_int8(exported, train.pairs, validation)
    teacher = load_teacher(exported)
    learnt = distil(
        trained, teacher, train, validation.pairs, student_settings, recipe, output=student, **state
    )
    export_cascade(student, learnt, exported, train.pairs, validation, 0, folder / "fast")
    provenance = {"corpus": {"name": "buses" if task == "binary" else "starter"}}
    calibrate(
        exported, validation, calibration, SETTINGS, provenance, folder / "bundle", folder / "fast"
    )


def build_five_class(encoder, folder):
    build(
        encoder, folder, "spt", FIVE_CLASS, epochs=2, learning_rate=5e-4, max_length=256, marks=True
    )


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
