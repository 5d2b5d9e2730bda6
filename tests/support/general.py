"""A tiny model that is made and shipped as `general` is."""

import numpy as np

from parasure.common.files import write_json
from parasure.common.labels import LABELS, Examples
from parasure.export.general import Probes, prepare
from parasure.export.general_release import CoarseRows, write_shipped, write_shipped_student
from parasure.training.finetune import finetune
from parasure.training.settings import Recipe

RECIPE = {"layers": 2, "adapter_rank": 4, "epochs": 4, "learning_rate": 2e-3, "max_length": 48}


def family(number):
    """Rows of each class and direction: both texts, the label, and which says more."""
    text = f"Bus {number} is late."
    return [
        (text, f"Bus {number} is delayed.", "precise", None),
        (text, f"Bus {number} is late because of snow.", "imprecise", "second"),
        (f"Bus {number} is late because of snow.", text, "imprecise", "first"),
        (f"Red bus {number} is late.", f"Bus {number} is late on Monday.", "imprecise", "both"),
        (text, f"Bus {number} has wheels.", "relevant", None),
        (text, f"Bus {number} is not late.", "contradiction", None),
        (text, "Cats purr.", "irrelevant", None),
    ]


def rows(start, stop):
    first, second, labels, sides = zip(
        *(r for n in range(start, stop) for r in family(n)), strict=True
    )
    truth = np.array([LABELS["spt"].index(label) for label in labels])
    return Examples(list(zip(first, second, strict=True)), truth, LABELS["spt"], None, list(sides))


def ship(encoder, folder):
    """Writes `folder / "shipped"`."""
    train, validation, calibration = rows(0, 12), rows(30, 33), rows(40, 60)
    places = {"output": folder / "trained", "checkpoint_file": folder / "state.pt"}
    recipe = Recipe(
        encoder=str(encoder), marks=True, dropout=False, last_epoch=True, batch_size=8, **RECIPE
    )
    training = finetune(encoder, train, validation, recipe, title="Tiny", **places)
    pinned = {"name": str(encoder), "revision": "0"}
    write_json(folder / "trained/training.json", {"encoder": pinned, **training})
    groups = np.array(["same", "same", "different", "contradiction", "different"])[
        calibration.truth
    ]
    allowed = {
        "same": [1, 1, 0, 0, 0],
        "contradiction": [0, 0, 0, 1, 0],
        "different": [0, 0, 1, 1, 1],
    }
    mask = np.array([allowed[group] for group in groups], dtype=bool)
    probes = Probes(scales=train.pairs, pairs=validation.pairs)
    coarse = CoarseRows(calibration.pairs, mask, groups.tolist())
    about = {"corpus": {"name": "buses"}, "calibrated_on": {"name": "other buses"}}
    write_shipped(folder / "trained", probes, validation, coarse, about, folder / "shipped")

    places = {"output": folder / "student", "checkpoint_file": folder / "student.pt"}
    recipe = recipe.model_copy(update={"layers": 1, "epochs": 2})
    training = finetune(encoder, train, validation, recipe, title="Tinier", **places)
    write_json(folder / "student/training.json", {"encoder": pinned, **training})
    prepare(folder / "shipped", full := folder / "served/bundle", "cpu")
    given = probes, validation, coarse, rows(60, 66).pairs
    write_shipped_student(folder / "student", full, *given, 0.05, folder / "shipped/fast")
