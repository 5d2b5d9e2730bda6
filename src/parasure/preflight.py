"""Checking the whole of `params.yaml` at the start, so that a mistake costs no training time."""

import os
from typing import Any

from parasure.audit.settings import AuditSettings
from parasure.augmentation.settings import AugmentSettings
from parasure.bundling.settings import CalibrationSettings
from parasure.common.errors import DataError, ParameterError
from parasure.common.params import PARAMS_FILE, chosen_profile, read_params, validate
from parasure.common.settings import Settings
from parasure.common.supervision import GPU_POOL
from parasure.corpus.settings import CorpusSettings, RowLimits, SplitSettings, SynthesisSettings
from parasure.evaluation.settings import EvaluationSettings
from parasure.explainer.settings import ExplainerSettings
from parasure.release.settings import ReleaseSettings
from parasure.reporting.settings import TrackingSettings
from parasure.runtime import hardware
from parasure.scoring.intake import check_start
from parasure.scoring.settings import ScoreSettings
from parasure.storage.places import Place
from parasure.training.pretrained import check_fit, resolve
from parasure.training.settings import Recipe, Student


class Profile(Settings):
    rows: RowLimits
    binary: Recipe
    paws: Recipe
    nli_encoder: str
    spt: Recipe
    student: Student = Student()
    audit: AuditSettings = AuditSettings()
    augment: AugmentSettings = AugmentSettings()
    explainer: ExplainerSettings = ExplainerSettings()


class Params(Settings):
    profile: str
    corpus: CorpusSettings
    split: SplitSettings
    synthesis: SynthesisSettings
    calibration: CalibrationSettings
    evaluation: EvaluationSettings
    score: ScoreSettings
    tracking: TrackingSettings
    release: ReleaseSettings = ReleaseSettings()
    profiles: dict[str, Any]


def check_params() -> tuple[Params, Profile]:
    content = read_params()
    params = validate(content, Params)
    chosen = chosen_profile(content)
    for name, corpus in params.score.corpora.items():
        try:
            place = Place.at(corpus.path)
            if place.kind() is None:
                raise ParameterError(
                    f"{PARAMS_FILE}: score.corpora.{name}.path is {place}, which is no file or "
                    "folder. Correct the path, or remove the entry."
                )
            check_start(place, corpus)
        except DataError as error:
            raise ParameterError(f"{PARAMS_FILE}: score.corpora.{name}: {error}") from error
    return params, validate(params.profiles[chosen], Profile, f"profiles.{chosen}")


def stage_settings(params: Params, profile: Profile) -> dict[str, dict[str, Any]]:
    """What stages depend on in place of DVC's `params`, which can't allow for a missing one.

    Each holds no more than its stage needs, so that a change reruns little.
    """
    student, explainer = profile.student, profile.explainer
    start = resolve(student.encoder) if student.encoder else None
    if start:
        check_fit(start, student.recipe(profile.spt).model_copy(update={"layers": None}))
    auditing = profile.audit.recipe(profile.spt)
    check_fit(auditor := resolve(auditing.encoder), auditing)
    gpu = "cuda" if os.environ.get(GPU_POOL) else hardware.gpu()
    return {
        "augment": profile.augment.model_dump(),
        "student": {"encoder": start, "student": student.model_dump(exclude={"most_changed"})},
        "cascade": {"most_changed": student.most_changed},
        "audit": {
            "nli": resolve(profile.nli_encoder),
            "encoder": auditor,
            "audit": profile.audit.model_dump(),
        },
        "explainer": {
            "model": resolve(explainer.model) if explainer.model else None,
            "explainer": explainer.model_dump(exclude={"test_rows"}),
        },
        "explainer_test": {"test_rows": explainer.test_rows},
        "folds": {"folds": params.calibration.fold_models},
        # A bundle is calibrated for the hardware, so other hardware calibrates it again.
        "hardware": {"processor": hardware.processor(), "gpu": gpu},
        # So that `evaluate` runs, and logs, in an experiment whose other stages are all cached.
        "experiment": {"name": os.environ.get("DVC_EXP_NAME")},
    }
