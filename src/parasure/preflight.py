"""Checking the whole of `params.yaml` at the start, so that a mistake costs no training time."""

from typing import Any

from parasure.audit.settings import AuditSettings
from parasure.bundling.settings import CalibrationSettings
from parasure.common.errors import DataError, ParameterError
from parasure.common.params import PARAMS_FILE, chosen_profile, read_params, validate
from parasure.common.settings import Settings
from parasure.corpus.settings import CorpusSettings, RowLimits, SplitSettings, SynthesisSettings
from parasure.evaluation.settings import EvaluationSettings
from parasure.reporting.settings import TrackingSettings
from parasure.scoring.intake import check_start
from parasure.scoring.settings import ScoreSettings
from parasure.storage.places import Place
from parasure.training.settings import Recipe, Student


class Profile(Settings):
    rows: RowLimits
    binary: Recipe
    paws: Recipe
    nli_encoder: str
    spt: Recipe
    student: Student = Student()
    audit: AuditSettings = AuditSettings()


class Params(Settings):
    profile: str
    corpus: CorpusSettings
    split: SplitSettings
    synthesis: SynthesisSettings
    calibration: CalibrationSettings
    evaluation: EvaluationSettings
    score: ScoreSettings
    tracking: TrackingSettings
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
