"""Compare each label with other models' predictions, and rank the doubtful labels."""

from pathlib import Path

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.files import read_json, write_json
from parasure.common.params import profile_section
from parasure.common.stage_settings import skips_task, stage_settings
from parasure.corpus.splits.finished import examples, limit_rows, read_split, without_added
from parasure.corpus.splits.schemas import SPLITS, pairs_of
from parasure.evaluation.audit import (
    ask,
    fold_opinions,
    rank_doubtful_labels,
    shares_by_label,
    verdicts,
)
from parasure.evaluation.settings import AuditSettings
from parasure.tables.writing import write_table
from parasure.text.traits import traits
from parasure.training.pretrained import locate
from parasure.training.settings import Recipe

OUTPUT, FIGURES = Path("reports/audit/doubtful.csv"), Path("reports/stages/audit.json")


def main() -> None:
    if skips_task("spt", OUTPUT.parent, FIGURES):
        return
    resolved = stage_settings("audit")
    settings = AuditSettings(**resolved["audit"])
    recipe = settings.recipe(profile_section("spt", Recipe))
    rows = pl.concat(read_split(name, "spt").with_columns(split=pl.lit(name)) for name in SPLITS)
    rows = limit_rows(without_added(rows), settings.rows)
    pairs, nli, length = pairs_of(rows), locate(resolved["nli"]), recipe.max_length

    outside = {"nli": ask(nli, pairs, length, "Auditing by NLI", in_order=True)}
    swapped = [(second, first) for first, second in pairs]
    outside["nli_swapped"] = ask(nli, swapped, length, "Auditing by NLI, swapped", in_order=True)
    if read_json(Path("reports/stages/verifier_paws.json"))["name"] == "paws":
        outside["paws"] = ask(Path("models/trained/paws"), pairs, length, "Auditing by PAWS")
    opinions = [traits(pairs), *(opinion.to_numpy() for opinion in outside.values())]
    if settings.folds:
        encoder = locate(resolved["encoder"])
        validation = examples(read_split("validation", "spt"), "spt")
        opinions.append(
            fold_opinions(encoder, rows, validation, recipe, settings.folds, Path(".checkpoints"))
        )

    judged = rows.with_columns(**{name: verdicts(opinion) for name, opinion in outside.items()})
    ranked = rank_doubtful_labels(judged, np.hstack(opinions))
    first = ("pair_id", "label", "suggested", "p_label", "credibility", *outside)
    write_table(ranked.select(*first, pl.exclude(first)), OUTPUT, {}, verbatim=False)
    disputed = int((ranked["label"] != ranked["suggested"]).sum())
    tables = {name: shares_by_label(rows["label"], opinion) for name, opinion in outside.items()}
    figures = {"rows": rows.height, "disputed": disputed, "nli_encoder": resolved["nli"], **tables}
    write_json(FIGURES, figures)
    say(f"The audit disputes {disputed:,} of {rows.height:,} labels. {OUTPUT} ranks them.")
