"""Check the user's corrections. Each task gets its own, so that only its model trains again."""

from pathlib import Path

from parasure.common.files import read_json
from parasure.common.labels import LABELS
from parasure.corpus.sources.corrections import (
    CORRECTIONS_FILE,
    as_table,
    implied_binary,
    read_corrections,
)
from parasure.corpus.splits import schemas
from parasure.corpus.splits.corrected import CORRECTIONS_FOLDER


def main() -> None:
    labels = read_corrections(CORRECTIONS_FILE)
    about = read_json(Path("data/raw/corpus.json"))
    # MRPC has binary labels of its own. In any other corpus they follow from the five classes.
    if about["name"] != "mrpc" and "spt" in about.get("tasks", LABELS):
        corpus = schemas.read(Path("data/raw/corpus.parquet"), schemas.RAW)
        labels["binary"] = implied_binary(labels["spt"], corpus) | labels["binary"]
    for task, corrections in labels.items():
        schemas.write(
            as_table(corrections), CORRECTIONS_FOLDER / f"{task}.parquet", schemas.CORRECTIONS
        )
