"""Whether a new bundle may be the champion. Test rows have no say in it."""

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


class Verdict(NamedTuple):
    passed: bool
    reason: str


def judge(
    bundle: Path, champion: Path | None, validation: pl.DataFrame, settings: ReleaseSettings
) -> Verdict:
    """`champion` is an MLflow model's folder. `bundle` hasn't trained on `validation`."""
    manifest = read_manifest(bundle)
    if missing := _uncalibrated(bundle, settings.devices):
        return Verdict(False, f"it isn't calibrated for {missing}, which release.devices names")
    if champion is None:
        return Verdict(True, "there was none")
    if not (champion / SEEN_FILE).exists():
        return Verdict(False, "the champion doesn't say what it trained on")
    if read_manifest(champion / BUNDLE_FOLDER).labels != manifest.labels:
        return Verdict(False, "the champion has other labels")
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
    return Verdict(change.high >= 0, reason)


def _uncalibrated(bundle: Path, devices: Sequence[str]) -> str | None:
    for device in devices:
        try:
            candidates(read_manifest(bundle), Wish(device=device), str(bundle))
        except ModelError:
            return device
    return None
