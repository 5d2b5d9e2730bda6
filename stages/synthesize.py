"""Draw random sentence pairs within each split, as candidates for the irrelevant class."""

from pathlib import Path

from parasure.common.params import section
from parasure.common.stage_settings import skips_task
from parasure.corpus.splits import schemas
from parasure.corpus.splits.synthesis import SynthesisSettings, synthesize


def main() -> None:
    pairs = schemas.read(Path("data/resplit/pairs.parquet"), schemas.RESPLIT)
    candidates = schemas.SYNTHETIC.to_frame()
    if not skips_task("spt"):
        candidates = synthesize(pairs, section("synthesis", SynthesisSettings))
    schemas.write(candidates, Path("data/synthetic/candidates.parquet"), schemas.SYNTHETIC)
