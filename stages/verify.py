"""Keep the candidates that both verifiers call non-paraphrases."""

from pathlib import Path

from parasure.common.files import read_json, write_json
from parasure.common.params import section
from parasure.common.stage_settings import skips_task, stage_settings
from parasure.corpus.splits import schemas
from parasure.corpus.splits.synthesis import SynthesisSettings, quotas, verify
from parasure.training.verifier import Verifier


def main() -> None:
    pairs = schemas.read(Path("data/resplit/pairs.parquet"), schemas.RESPLIT)
    candidates = schemas.read(Path("data/synthetic/candidates.parquet"), schemas.SYNTHETIC)
    verifiers, wanted = {}, {}
    if not skips_task("spt"):
        wanted = quotas(pairs, section("synthesis", SynthesisSettings).share)
        most = stage_settings("irrelevant_train")
        wanted["train"] = min(wanted["train"], most or wanted["train"])
        for role in ("binary", "paws"):
            name = read_json(Path(f"reports/stages/verifier_{role}.json"))["name"]
            verifiers[name] = Verifier(Path(f"models/trained/{role}")).calls_paraphrase
    kept, dropped = verify(candidates, wanted, verifiers)

    schemas.write(kept, Path("data/synthetic/kept.parquet"), schemas.SYNTHETIC)
    schemas.write(dropped, Path("data/synthetic/dropped.parquet"), schemas.DROPPED)
    by_verifier = {name: dropped["dropped_by"].list.contains(name).sum() for name in verifiers}
    counts = {"kept": kept.height, "dropped": dropped.height, "dropped_by": by_verifier}
    write_json(Path("reports/stages/verify.json"), counts)
