"""Remove duplicate pairs, split the rest, and measure what each way of splitting leaks."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.files import write_json
from parasure.common.params import section
from parasure.corpus.splits import schemas
from parasure.corpus.splits.corrected import corrected
from parasure.corpus.splits.resplit import (
    SplitSettings,
    assign_splits,
    check_sizes,
    drop_duplicate_pairs,
    leakage,
)

CONFLICTS = Path("data/resplit/conflicts.parquet")


def main() -> None:
    settings = section("split", SplitSettings)
    raw = schemas.read(Path("data/raw/corpus.parquet"), schemas.RAW)
    distinct, conflicts = drop_duplicate_pairs(raw)
    pairs, corrections = corrected(assign_splits(distinct, settings), "binary")
    check_sizes(pairs)
    schemas.write(pairs, Path("data/resplit/pairs.parquet"), schemas.RESPLIT)
    schemas.write(conflicts, CONFLICTS, schemas.RAW)

    leaks = {"ours": leakage(pairs)}
    if not raw["official_split"].has_nulls():
        leaks["official"] = leakage(raw, "official_split")
    counts = {
        "duplicates": raw.height - pairs.height,
        "conflicting_pairs": conflicts["pair_id"].n_unique(),
        "groups": pairs["group"].n_unique(),
        "rows": {name: pairs.filter(split=name).height for name in schemas.SPLITS},
        "corrected": corrections,
        "leakage": leaks,
    }
    write_json(Path("reports/stages/resplit.json"), counts)
    say(
        f"Removed {counts['duplicates']} duplicates. Pairs whose copies have conflicting labels: "
        f"{counts['conflicting_pairs']} (see {CONFLICTS})."
    )
