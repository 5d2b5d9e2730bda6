"""Read the corpus with its five-class labels, and PAWS."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.common.params import profile_section, section
from parasure.corpus import schemas
from parasure.corpus.ingest import choose_corpus, read_corpus, read_paws
from parasure.corpus.settings import CorpusSettings, RowLimits
from parasure.corpus.splits import limit_rows

STORE = Path("data/sources/corpora")

with short_errors():
    limits = profile_section("rows", RowLimits)
    about = choose_corpus(section("corpus", CorpusSettings), STORE)
    corpus = read_corpus(about["name"], STORE, Path("data/annotations"))
    used = limit_rows(corpus, limits.corpus)
    schemas.write(used, Path("data/raw/corpus.parquet"), schemas.RAW)
    write_json(Path("data/raw/corpus.json"), {**about, "rows_read": corpus.height})

    paws, about_paws = read_paws(STORE, limits)
    schemas.write(paws, Path("data/raw/paws.parquet"), schemas.PAWS)
    write_json(Path("data/raw/paws.json"), about_paws)
    if about_paws["source"]:
        say(f"The second verifier trains on {about_paws['trained_on']}.")
    counts = {"rows_read": corpus.height, "rows_used": used.height, "paws_rows_used": paws.height}
    write_json(Path("reports/stages/ingest.json"), counts)
