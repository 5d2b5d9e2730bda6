"""The whole of `params.yaml`. `sources` checks it first, so a mistake costs no training time."""

import os
from typing import Any

from parasure.common.errors import DataError, HardwareError, ParameterError
from parasure.common.files import read_json
from parasure.common.params import PARAMS_FILE, Settings, chosen_profile, read_params, validate
from parasure.common.stage_settings import SETTINGS_FOLDER
from parasure.common.supervision import GPU_POOL
from parasure.corpus.augmentation.settings import AugmentSettings
from parasure.corpus.sources.settings import CorpusSettings, RowLimits
from parasure.corpus.splits.resplit import SplitSettings
from parasure.corpus.splits.synthesis import SynthesisSettings
from parasure.evaluation.settings import AuditSettings, EvaluationSettings
from parasure.export.settings import CalibrationSettings
from parasure.release.settings import ReleaseSettings, TrackingSettings
from parasure.runtime.engines import hardware
from parasure.scoring.intake import check_start
from parasure.scoring.settings import ScoreSettings
from parasure.tables.locations import Location
from parasure.training.pretrained import check_fit, resolve
from parasure.training.settings import SMALL_NLI_MODEL, ExplainerSettings, Recipe, StudentSettings


class Profile(Settings):
    """The sizes and the models of one profile."""

    rows: RowLimits = RowLimits()
    binary: Recipe = Recipe()
    binary_only: Recipe | None = None
    """A recipe that takes the place of `binary` if the corpus has only binary labels."""
    paws: Recipe = Recipe()
    nli_encoder: str = SMALL_NLI_MODEL
    """The audit's NLI model, and the second verifier without PAWS. It needs `entailment`."""
    spt: Recipe = Recipe()
    student: StudentSettings = StudentSettings()
    audit: AuditSettings = AuditSettings()
    augment: AugmentSettings = AugmentSettings()
    explainer: ExplainerSettings = ExplainerSettings()


class Params(Settings):
    """The whole of `params.yaml`."""

    profile: str
    """Which of `profiles` to use. `make run PROFILE=cpu` sets it and runs."""
    corpus: CorpusSettings = CorpusSettings()
    split: SplitSettings = SplitSettings()
    synthesis: SynthesisSettings = SynthesisSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    score: ScoreSettings
    tracking: TrackingSettings = TrackingSettings()
    release: ReleaseSettings = ReleaseSettings()
    profiles: dict[str, Any]


def check_params() -> tuple[Params, Profile]:
    """Validate the parameters, the chosen profile, and the start of each corpus to score."""
    content = read_params()
    params = validate(content, Params)
    chosen = chosen_profile(content)
    for name, corpus in params.score.corpora.items():
        try:
            location = Location.at(corpus.path)
            if location.kind() is None:
                raise ParameterError(
                    f"{PARAMS_FILE}: score.corpora.{name}.path is {location}, which is no file or "
                    "folder. Correct the path, or remove the entry."
                )
            check_start(location, corpus)
        except DataError as error:
            raise ParameterError(f"{PARAMS_FILE}: score.corpora.{name}: {error}") from error
    return params, validate(params.profiles[chosen], Profile, f"profiles.{chosen}")


def check_device(params: Params) -> None:
    """Refuse the `gpu` profile on a card that torch can't use, as the CPU would take days."""
    trains_here = params.profile == "gpu" and not os.environ.get(GPU_POOL)
    if trains_here and hardware.gpu() == "cuda" and (fault := hardware.cuda_fault()):
        raise HardwareError(f"{fault} Or choose the cpu profile.")


def check_experiment(params: Params) -> None:
    """Refuse a `dvc exp run` that changes a profile which it doesn't use.

    DVC doesn't say what `-S` set. So a profile counts as changed if it differs both from the
    experiment's commit and from the last run here, whose changes stay in `params.yaml`.
    """
    if not (commit := os.environ.get("DVC_EXP_BASELINE_REV")):
        return
    import dvc.api  # slow to import

    committed = dvc.api.params_show(str(PARAMS_FILE), rev=commit).get("profiles")
    last_run = SETTINGS_FOLDER / "profiles.json"
    known = [committed or params.profiles, read_json(last_run) if last_run.exists() else {}]
    for name, profile in params.profiles.items():
        if name != params.profile and all(profile != profiles.get(name) for profiles in known):
            raise ParameterError(
                f"This experiment changes profiles.{name}, but it runs the profile "
                f"{params.profile}. Add `-S profile={name}`, or undo or commit that change."
            )


def settings_by_stage(params: Params, profile: Profile) -> dict[str, Any]:
    """Return the content of each `data/settings/NAME.json`, with the defaults filled in.

    Stages depend on these files because DVC's `params` knows no defaults. Each holds no more than
    its stage needs, so that a change reruns little.
    """
    student, explainer = profile.student, profile.explainer
    start = resolve(student.encoder) if student.encoder else None
    if start:
        check_fit(start, student.recipe(profile.spt).model_copy(update={"layers": None}))
    auditing = profile.audit.recipe(profile.spt)
    check_fit(auditor := resolve(auditing.encoder), auditing)
    gpu = "cuda" if os.environ.get(GPU_POOL) else hardware.gpu()
    resolved = params.model_dump(mode="json", exclude={"profiles"}) | profile.model_dump(
        mode="json"
    )
    after_evaluate = ("score", "release", "audit", "explainer")
    return {
        "irrelevant_train": profile.rows.irrelevant_train,
        "augment": profile.augment.model_dump(exclude={"binary"}),
        "binary_augment": profile.augment.model_dump(include={"binary", "general", "seed"}),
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
        # With its name, `evaluate` runs and logs in an experiment whose other stages are cached.
        "experiment": {
            "name": os.environ.get("DVC_EXP_NAME"),
            "params": {key: value for key, value in resolved.items() if key not in after_evaluate},
        },
        "params": resolved,
        "profiles": params.profiles,
    }
