"""Draw random sentence pairs within each split, as candidates for the irrelevant class."""

from pathlib import Path

from parasure.common.errors import short_errors
from parasure.common.params import section
from parasure.corpus import schemas
from parasure.corpus.settings import SynthesisSettings
from parasure.corpus.synthesis import synthesize

with short_errors():
    pairs = schemas.read(Path("data/resplit/pairs.parquet"), schemas.RESPLIT)
    candidates = synthesize(pairs, section("synthesis", SynthesisSettings))
    schemas.write(candidates, Path("data/synthetic/candidates.parquet"), schemas.SYNTHETIC)
