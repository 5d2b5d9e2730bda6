"""Write the four splits: the corpus's pairs, the verified irrelevant ones, and the added ones."""

from pathlib import Path

from parasure.common.files import write_json
from parasure.common.labels import LABELS
from parasure.corpus.splits import schemas
from parasure.corpus.splits.corrected import corrected
from parasure.corpus.splits.finished import ADDED_FILE, SPLITS_FOLDER, assemble, with_added
from parasure.corpus.splits.resplit import leakage


def main() -> None:
    rows = assemble(
        schemas.read(Path("data/resplit/pairs.parquet"), schemas.RESPLIT),
        schemas.read(Path("data/synthetic/kept.parquet"), schemas.SYNTHETIC),
    )
    rows, corrections = corrected(rows, "spt")
    added = schemas.read(ADDED_FILE, schemas.ADDED)
    rows = with_added(rows, added)
    counts = {"corrected": corrections}
    for name in schemas.SPLITS:
        split = rows.filter(split=name)
        schemas.write(split, SPLITS_FOLDER / f"{name}.parquet", schemas.SPLIT)
        counts[name] = {label: split.filter(label=label).height for label in LABELS["spt"]}
    write_json(Path("reports/stages/assemble.json"), {**counts, "leakage": leakage(rows)})
