"""Read the corpus with its five-class labels, and PAWS."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.files import write_json
from parasure.common.params import profile_section
from parasure.common.stage_settings import stage_settings
from parasure.corpus.sources.ingest import paws_splits, read_corpus
from parasure.corpus.sources.public import STORE
from parasure.corpus.sources.settings import RowLimits
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import COMPANION_FILE, limit_rows
from parasure.corpus.splits.resplit import drop_duplicate_pairs

ANNOTATIONS = Path("data/annotations")


def main() -> None:
    limits = profile_section("rows", RowLimits)
    about = stage_settings("corpus")
    corpus = read_corpus(about["name"], STORE, ANNOTATIONS)
    used = limit_rows(corpus, limits.corpus)
    schemas.write(used, Path("data/raw/corpus.parquet"), schemas.RAW)
    write_json(Path("data/raw/corpus.json"), {**about, "rows_read": corpus.height})
    companion = schemas.RAW.to_frame()
    if about.get("with_mrpc"):
        companion, _ = drop_duplicate_pairs(read_corpus("mrpc", STORE, ANNOTATIONS))
    schemas.write(limit_rows(companion, limits.corpus), COMPANION_FILE, schemas.RAW)

    paws, about_paws = paws_splits(STORE, limits)
    schemas.write(paws, Path("data/raw/paws.parquet"), schemas.PAWS)
    write_json(Path("data/raw/paws.json"), about_paws)
    if about_paws["source"]:
        say(f"The second verifier trains on {about_paws['trained_on']}.")
    counts = {"rows_read": corpus.height, "rows_used": used.height, "paws_rows_used": paws.height}
    write_json(Path("reports/stages/ingest.json"), counts)
