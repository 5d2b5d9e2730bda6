"""Check the parameters, and record which corpora and pretrained models this run will use."""

from pathlib import Path
from typing import Any

from parasure.common.console import say
from parasure.common.files import write_json
from parasure.common.labels import LABELS
from parasure.common.stage_settings import SETTINGS_FOLDER
from parasure.common.workspace import check_up_to_date, link_code
from parasure.corpus.sources.ingest import choose_corpus
from parasure.corpus.sources.own import refresh_own
from parasure.corpus.sources.public import STORE, kept_source, refresh
from parasure.release.status import STATUS_FILE
from parasure.stages.params import (
    Profile,
    check_device,
    check_experiment,
    check_params,
    settings_by_stage,
)
from parasure.training.pretrained import check_fit, resolve


def main() -> None:
    check_up_to_date(Path())
    link_code(Path())
    STATUS_FILE.unlink(missing_ok=True)  # a new run begins
    params, profile = check_params()
    check_experiment(params)
    check_device(params)
    refresh_own(params.corpus, params.split, profile.rows.corpus, STORE)
    if params.corpus.name == "mrpc" or params.corpus.with_mrpc:
        refresh("mrpc", params.corpus.hub, STORE)
    refresh("paws", params.corpus.hub, STORE)
    corpus, has_paws = choose_corpus(params.corpus, STORE), kept_source("paws", STORE)
    say(corpus["notice"] or f"Corpus: {corpus['title']}, from {corpus['source']}.")
    tasks = corpus.get("tasks", list(LABELS))
    if "spt" not in tasks:
        say("It has only binary labels, so only models/binary is trained.")
        if profile.binary_only:
            say(f"Its recipe is profiles.{params.profile}.binary_only.")
            profile = profile.model_copy(update={"binary": profile.binary_only})
    elif not has_paws:
        say("PAWS is not at hand, so the second verifier is a pretrained NLI model.")

    settings = {"corpus": corpus, "tasks": tasks, **_classifiers(profile, bool(has_paws))}
    for name, content in (settings | settings_by_stage(params, profile)).items():
        write_json(SETTINGS_FOLDER / f"{name}.json", content)


def _classifiers(profile: Profile, has_paws: bool) -> dict[str, Any]:
    """Return each classifier's recipe, and its encoder, pinned to a revision and downloaded."""
    settings: dict[str, Any] = {}
    for role in ("binary", "paws", "spt"):
        recipe, is_trained = getattr(profile, role), role != "paws" or has_paws
        encoder = resolve(recipe.encoder if is_trained else profile.nli_encoder)
        if is_trained:
            check_fit(encoder, recipe)
        settings |= {f"{role}_recipe": recipe.model_dump(), f"{role}_encoder": encoder}
    return settings
