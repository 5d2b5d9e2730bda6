"""Moving the alias `champion`: to a run's new model, or back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from parasure.common.errors import ParameterError
from parasure.common.labels import Task
from parasure.corpus import schemas
from parasure.corpus.companion import COMPANION_FILE
from parasure.corpus.splits import read_split
from parasure.registry.fetch import fetch_model
from parasure.registry.names import CHAMPION, version_uri
from parasure.registry.store import asking, find_version
from parasure.release.gate import judge
from parasure.release.package import register
from parasure.release.seen import sentence_hashes
from parasure.release.settings import ReleaseSettings
from parasure.reporting.alarm import coverage_alarms
from parasure.runtime.manifest import read_manifest

# A version's tags.
_REPLACED, _ROLLED_BACK, _JUDGED, _VERDICT = "replaced", "rolled_back", "judged_by", "verdict"
_ALARM, _SHORTFALL = "alarm", "shortfall"


def release(
    task: Task, metrics: Mapping[str, Any], run_id: str, settings: ReleaseSettings
) -> list[str]:
    """Register the workspace's bundle, promote it if it passes, and return what to tell."""
    bundle, name = Path(f"models/{task}"), settings.model_name(task)
    seen = sentence_hashes(read_split("train", task))
    seen |= sentence_hashes(schemas.read(COMPANION_FILE, schemas.RAW))
    manifest = read_manifest(bundle)
    calibration = manifest.backends[metrics["backend"]].calibration
    assert calibration
    actual = pl.read_parquet(f"reports/predictions/{task}.parquet")["actual"]
    alarms = coverage_alarms(metrics["conformal"], calibration.rows, actual)
    with asking() as client:
        version = register(client, name, bundle, seen, run_id)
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
    """A version is judged once for each champion and settings, and never after a rollback.

    The test rows can only block a version, by the coverage alarm. They never rank two.
    """
    name, number = version.name, str(version.version)
    champion, uri = find_version(client, name, CHAMPION), version_uri(name, number)
    present = str(champion.version) if champion else ""
    if present == number:
        return f"{uri} is the champion."
    if _ROLLED_BACK in version.tags:
        return f"{uri} is not the champion: it was rolled back."
    if _ALARM in version.tags:
        return f"{uri} is not the champion: its error on the test split raised the coverage alarm."
    terms = f"{present} {','.join(settings.devices)} {settings.fewest_rows}"
    if version.tags.get(_JUDGED) == terms:
        return f"{uri} is not the champion: {version.tags[_VERDICT]}."
    shortfall = float(champion.tags.get(_SHORTFALL, 0)) if champion else 0
    folder = fetch_model(champion) if champion else None
    verdict = judge(bundle, folder, validation, settings, shortfall)
    client.set_model_version_tag(name, number, _VERDICT, verdict.reason)
    if not verdict.passed:
        client.set_model_version_tag(name, number, _JUDGED, terms)
        return f"{uri} is not the champion: {verdict.reason}."
    client.set_model_version_tag(name, number, _SHORTFALL, str(verdict.shortfall))
    if present:
        client.set_model_version_tag(name, number, _REPLACED, present)
    client.set_registered_model_alias(name, CHAMPION, number)
    return f"{uri} is now the champion: {verdict.reason}."


def roll_back(name: str, to: int | None = None) -> str:
    """To the version that the champion replaced, or to `to`."""
    with asking() as client:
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
