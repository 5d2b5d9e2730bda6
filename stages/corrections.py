"""Check the user's corrections. Each task gets its own, so that only its model trains again."""

from pathlib import Path

from parasure.audit.corrections import CORRECTIONS_FILE, as_table, implied_binary, read_corrections
from parasure.common.errors import short_errors
from parasure.common.files import read_json
from parasure.corpus import schemas
from parasure.corpus.corrected import CORRECTIONS_FOLDER

with short_errors():
    labels = read_corrections(CORRECTIONS_FILE)
    if read_json(Path("data/raw/corpus.json"))["name"] == "starter":
        corpus = schemas.read(Path("data/raw/corpus.parquet"), schemas.RAW)
        labels["binary"] = implied_binary(labels["spt"], corpus) | labels["binary"]
    for task, own in labels.items():
        schemas.write(as_table(own), CORRECTIONS_FOLDER / f"{task}.parquet", schemas.CORRECTIONS)
