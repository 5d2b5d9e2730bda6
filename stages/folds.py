"""Train and export one task's fold models, if the predictor is cross-conformal."""

import sys
from pathlib import Path

from parasure.common.errors import short_errors
from parasure.common.files import read_json, write_json
from parasure.common.labels import as_task

with short_errors():
    task = as_task(sys.argv[1])
    output = Path(f"models/exported/folds/{task}")
    if not (count := read_json(Path("data/sources/settings/folds.json"))["folds"]):
        write_json(output / "none.json", {})
        sys.exit()

    # Only now, as torch is slow to import.
    from parasure.bundling.folds import export_folds
    from parasure.common.params import profile_section
    from parasure.corpus.folds import cross_folds
    from parasure.corpus.splits import examples, read_split, with_sources
    from parasure.training.pretrained import locate
    from parasure.training.settings import Recipe

    folds = cross_folds(with_sources(read_split("train", task)), count)
    export_folds(
        locate(read_json(Path(f"data/sources/encoders/{task}.json"))),
        task,
        [examples(fold.train, task) for fold in folds],
        examples(read_split("validation", task), task),
        profile_section(task, Recipe),
        checkpoints=Path(".checkpoints"),
        output=output,
    )
