"""Train and export one task's fold models, if the predictor is cross-conformal."""

from pathlib import Path

from parasure.common.files import write_json
from parasure.common.labels import NONE_FILE, as_task
from parasure.common.stage_settings import skips_task, stage_settings


def main(name: str) -> None:
    task = as_task(name)
    output = Path(f"models/exported/folds/{task}")
    if skips_task(task, output):
        return
    if not (count := stage_settings("folds")["folds"]):
        write_json(output / NONE_FILE, {})
        return

    # Only now, as torch is slow to import.
    from parasure.corpus.augmentation.rows import binary_training_rows
    from parasure.corpus.augmentation.settings import AugmentSettings
    from parasure.corpus.sources.general import read_general
    from parasure.corpus.splits import schemas
    from parasure.corpus.splits.finished import examples, read_split, with_added_columns
    from parasure.corpus.splits.folds import cross_folds
    from parasure.export.folds import export_folds
    from parasure.training.pretrained import locate
    from parasure.training.settings import Recipe

    folds = cross_folds(with_added_columns(read_split("train", task)), count)
    trains = [fold.train for fold in folds]
    if task == "binary":
        corpus = schemas.read(Path("data/resplit/pairs.parquet"), schemas.RESPLIT)
        general, added = read_general(), AugmentSettings(**stage_settings("binary_augment"))
        trains = [binary_training_rows(train, corpus, general, added) for train in trains]
    export_folds(
        locate(stage_settings(f"{task}_encoder")),
        task,
        [examples(train, task) for train in trains],
        examples(read_split("validation", task), task),
        Recipe(**stage_settings(f"{task}_recipe")),
        checkpoints=Path(".checkpoints"),
        output=output,
    )
