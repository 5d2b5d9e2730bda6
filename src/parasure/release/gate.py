"""Whether a new bundle is good enough to be the champion."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from parasure.common.console import progress
from parasure.common.errors import ModelError
from parasure.common.labels import as_task
from parasure.corpus.keys import sentence_groups
from parasure.corpus.splits import examples
from parasure.evaluation.paired import paired_difference
from parasure.registry.names import BUNDLE_FOLDER
from parasure.release.seen import SEEN_FILE, read_seen, unseen_rows
from parasure.release.settings import ReleaseSettings
from parasure.runtime.bundle import Bundle
from parasure.runtime.choice import Wish, candidates
from parasure.runtime.manifest import read_manifest

# Each step down may be within noise, so all steps since the best champion are added up.
MOST_SHORTFALL = 0.01  # of macro F1
_STAND_IN = "starter"


class Verdict(NamedTuple):
    passed: bool
    reason: str
    shortfall: float = 0  # how far its macro F1 is below that of the best champion so far


def judge(
    bundle: Path,
    champion: Path | None,
    validation: pl.DataFrame,
    settings: ReleaseSettings,
    champion_shortfall: float = 0,
) -> Verdict:
    """Compare a bundle with the champion, on the validation rows that neither trained on.

    `champion` is an MLflow model's folder, and `champion_shortfall` is from its own verdict.
    """
    manifest = read_manifest(bundle)
    if missing := _uncalibrated(bundle, settings.devices):
        return Verdict(False, f"it isn't calibrated for {missing}, which release.devices names")
    if champion is None:
        return Verdict(True, "there was none")
    if not (champion / SEEN_FILE).exists():
        return Verdict(False, "the champion doesn't say what it trained on")
    present = read_manifest(champion / BUNDLE_FOLDER)
    if present.labels != manifest.labels:
        return Verdict(False, "the champion has other labels")
    own, real = (each.provenance["corpus"]["name"] for each in (manifest, present))
    if own == _STAND_IN != real:
        return Verdict(False, f"it trained on the {own} corpus, and the champion on {real}")
    rows = examples(
        unseen_rows(validation, read_seen(champion / SEEN_FILE)), as_task(manifest.task)
    )
    if len(rows.pairs) < settings.fewest_rows:
        return Verdict(
            False,
            f"only {len(rows.pairs)} validation rows are new to both models, and "
            f"release.fewest_rows is {settings.fewest_rows}",
        )
    with progress("Comparing with the champion", 2 * len(rows.pairs)) as bar:
        old, new = (
            Bundle.load(each).model.run(rows.pairs, bar.update).logits.argmax(axis=1)
            for each in (champion / BUNDLE_FOLDER, bundle)
        )
    groups = np.array(sentence_groups(rows.pairs))
    truth = rows.truth_among(manifest.labels)
    change = paired_difference(truth, old, new, groups, len(manifest.labels))["macro_f1"]
    reason = f"on {len(rows.pairs):,} validation rows, its macro F1 differs by {change}"
    shortfall = max(0.0, champion_shortfall - change.value)
    if change.high >= 0 and shortfall > MOST_SHORTFALL:
        reason += f", which is {shortfall:.3f} below the best champion so far"
    return Verdict(change.high >= 0 and shortfall <= MOST_SHORTFALL, reason, shortfall)


def _uncalibrated(bundle: Path, devices: Sequence[str]) -> str | None:
    for device in devices:
        try:
            candidates(read_manifest(bundle), Wish(device=device), str(bundle))
        except ModelError:
            return device
    return None
