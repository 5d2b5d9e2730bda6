"""Which registered model is the champion: judging a new one, promoting it, and rolling back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from parasure.common.console import progress
from parasure.common.errors import ModelError, ParameterError
from parasure.common.labels import Task, as_task
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import COMPANION_FILE, examples, read_split
from parasure.corpus.splits.keys import sentence_groups
from parasure.evaluation.classification import paired_difference
from parasure.evaluation.guarantee import coverage_alarms
from parasure.release.package import SEEN_FILE, read_seen, register, unseen_rows
from parasure.release.settings import ReleaseSettings
from parasure.runtime.backends import BackendOptions, candidates
from parasure.runtime.bundle import Bundle
from parasure.runtime.manifest import read_manifest
from parasure.runtime.model_uri import BUNDLE_FOLDER, CHAMPION, version_uri
from parasure.runtime.registry import fetch_model, find_version, mlflow_client
from parasure.scoring.passages.routing import model_outputs

# The tags of a registered version.
_ALARM = "alarm"
_JUDGED = "judged_by"  # the champion and settings under which it was refused
_REPLACED = "replaced"  # the champion before it
_ROLLED_BACK = "rolled_back"
_SHORTFALL = "shortfall"
_VERDICT = "verdict"

# Each small loss may be within noise, so all losses since the best champion are added up.
_MOST_SHORTFALL = 0.01  # of macro F1


def release(
    task: Task, metrics: Mapping[str, Any], run_id: str, settings: ReleaseSettings
) -> list[str]:
    """Register the workspace's bundle, promote it if it passes, and return the lines to print."""
    bundle = Path(f"models/{task}")
    name = settings.model_name(task)
    trained_on = read_split("train", task), schemas.read(COMPANION_FILE, schemas.RAW)
    calibration = read_manifest(bundle).backends[metrics["backend"]].calibration
    assert calibration
    actual = pl.read_parquet(f"reports/predictions/{task}.parquet")["actual"]
    alarms = coverage_alarms(metrics["conformal"], calibration.usual_rows, actual)
    with mlflow_client() as client:
        version = register(client, name, bundle, trained_on, run_id)
        client.set_tag(run_id, f"{task}.registered", version_uri(name, version.version))
        if alarms:
            client.set_model_version_tag(name, version.version, _ALARM, " ".join(alarms))
            version = client.get_model_version(name, version.version)
        outcome = promote(client, version, bundle, read_split("validation", task), settings)
    return [outcome, *(f"warning: {name}: {alarm}" for alarm in alarms)]


def promote(
    client: MlflowClient,
    version: ModelVersion,
    bundle: Path,
    validation: pl.DataFrame,
    settings: ReleaseSettings,
) -> str:
    """Make a version the champion if it passes, and return a sentence on the outcome.

    A version is judged once for each champion and settings, and never after a rollback. The test
    rows can only block a version, through the coverage alarm. They never rank two versions.
    """
    name, number = version.name, str(version.version)
    uri = version_uri(name, number)
    champion = find_version(client, name, CHAMPION)
    champion_number = str(champion.version) if champion else ""
    if champion_number == number:
        return f"{uri} is the champion."
    if _ROLLED_BACK in version.tags:
        return f"{uri} is not the champion: it was rolled back."
    if _ALARM in version.tags:
        return f"{uri} is not the champion: its error on the test split raised the coverage alarm."
    conditions = f"{champion_number} {','.join(settings.devices)} {settings.fewest_rows}"
    if version.tags.get(_JUDGED) == conditions:
        return f"{uri} is not the champion: {version.tags[_VERDICT]}."
    shortfall = float(champion.tags.get(_SHORTFALL, 0)) if champion else 0
    folder = fetch_model(champion) if champion else None
    verdict = _judge(bundle, folder, validation, settings, shortfall)
    client.set_model_version_tag(name, number, _VERDICT, verdict.reason)
    if not verdict.passed:
        client.set_model_version_tag(name, number, _JUDGED, conditions)
        return f"{uri} is not the champion: {verdict.reason}."
    client.set_model_version_tag(name, number, _SHORTFALL, str(verdict.shortfall))
    if champion_number:
        client.set_model_version_tag(name, number, _REPLACED, champion_number)
    client.set_registered_model_alias(name, CHAMPION, number)
    return f"{uri} is now the champion: {verdict.reason}."


def roll_back(name: str, to: int | None = None) -> str:
    """Restore the previous champion, or version `to`, and return a sentence on the outcome."""
    with mlflow_client() as client:
        champion = find_version(client, name, CHAMPION)
        if champion is None and to is None:
            raise ParameterError(f"{name} has no champion. Check --name with `parasure runs`.")
        number = champion.tags.get(_REPLACED) if champion and to is None else str(to)
        if number is None:
            raise ParameterError(
                f"The champion of {name} replaced no other version. Name one with --to."
            )
        if (target := find_version(client, name, number)) is None:
            raise ParameterError(f"{name} has no version {number}. `parasure runs` shows them.")
        if champion and str(champion.version) != number:
            client.set_model_version_tag(name, champion.version, _ROLLED_BACK, "true")
        if _ROLLED_BACK in target.tags:
            client.delete_model_version_tag(name, number, _ROLLED_BACK)
        client.set_registered_model_alias(name, CHAMPION, number)
    return f"{version_uri(name, number)} is now the champion."


class _Verdict(NamedTuple):
    passed: bool
    reason: str
    shortfall: float = 0  # how far its macro F1 is below that of the best champion so far


def _judge(
    bundle: Path,
    champion: Path | None,
    validation: pl.DataFrame,
    settings: ReleaseSettings,
    champion_shortfall: float = 0,
) -> _Verdict:
    """Compare a bundle with the champion, on the validation rows that neither trained on.

    `champion` is an MLflow model's folder, and `champion_shortfall` is from its own verdict.
    """
    manifest = read_manifest(bundle)
    for device in settings.devices:
        try:
            candidates(manifest, BackendOptions(device=device), str(bundle))
        except ModelError:
            return _Verdict(False, f"it isn't calibrated for {device}, which release.devices names")
    if champion is None:
        return _Verdict(True, "there was none")
    if not (champion / SEEN_FILE).exists():
        return _Verdict(False, "the champion doesn't say what it trained on")
    old_manifest = read_manifest(champion / BUNDLE_FOLDER)
    if old_manifest.labels != manifest.labels:
        return _Verdict(False, "the champion has other labels")
    old_corpus = old_manifest.provenance["corpus"]["name"]
    if manifest.provenance["corpus"]["name"] == "starter" and old_corpus != "starter":
        reason = f"it trained on the starter corpus, and the champion on {old_corpus}"
        return _Verdict(False, reason)
    unseen = unseen_rows(validation, read_seen(champion / SEEN_FILE))
    rows = examples(unseen, as_task(manifest.task))
    if len(rows.pairs) < settings.fewest_rows:
        return _Verdict(
            False,
            f"only {len(rows.pairs)} validation rows are new to both models, and "
            f"release.fewest_rows is {settings.fewest_rows}",
        )
    with progress("Comparing with the champion", 2 * len(rows.pairs)) as bar:
        old, new = (
            model_outputs(Bundle.load(folder).model, rows.pairs, bar.update).logits.argmax(axis=1)
            for folder in (champion / BUNDLE_FOLDER, bundle)
        )
    groups = np.array(sentence_groups(rows.pairs))
    truth = rows.truth_among(manifest.labels)
    change = paired_difference(truth, old, new, groups, len(manifest.labels))["macro_f1"]
    reason = f"on {len(rows.pairs):,} validation rows, its macro F1 differs by {change}"
    shortfall = max(0.0, champion_shortfall - change.value)
    if change.high >= 0 and shortfall > _MOST_SHORTFALL:
        reason += f", which is {shortfall:.3f} below the best champion so far"
    return _Verdict(change.high >= 0 and shortfall <= _MOST_SHORTFALL, reason, shortfall)
