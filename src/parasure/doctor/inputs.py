"""The corpora and the models."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from huggingface_hub import HfApi, hf_hub_url, try_to_load_from_cache

from parasure.common.errors import first_line
from parasure.common.labels import LABELS
from parasure.corpus.settings import HubSettings
from parasure.corpus.sources import CORPORA_VARIABLE, STORE, kept_source, local_folder, refresh
from parasure.corpus.splits import limit_rows
from parasure.doctor.finding import Finding
from parasure.own_corpus import check_own, read_own
from parasure.preflight import Params, Profile
from parasure.runtime.bundle import Bundle
from parasure.runtime.manifest import MANIFEST_FILE

_SECONDS_TO_ANSWER = 10


def corpora(params: Params, profile: Profile) -> Iterator[Finding]:
    corpus = params.corpus
    if corpus.name == "starter":
        found = "The run uses the starter corpus, which is model-written."
        yield Finding("data", found, "warning", "For real text, set corpus.name to mrpc.")
    if corpus.name == "mrpc" or corpus.with_mrpc:
        if source := _source("mrpc", corpus.hub):
            yield Finding("data", f"MRPC: {source}.")
        elif corpus.allow_starter and not corpus.with_mrpc:
            found = "MRPC can't be had. The starter corpus stands in, and a scheduled run fails."
            yield Finding("data", found, "warning", _where("mrpc"))
        else:
            yield Finding("data", "MRPC can't be had.", "problem", _where("mrpc"))
    if source := _source("paws", corpus.hub):
        yield Finding("data", f"PAWS: {source}.")
    else:
        found = "PAWS can't be had, so the second verifier is an NLI model."
        yield Finding("data", found, "warning", _where("paws"))
    if corpus.path:
        table, tasks = read_own(corpus)
        check_own(corpus, limit_rows(table, profile.rows.corpus), tasks[0], params.split)
        yield Finding("data", f"{corpus.name}: {table.height:,} pairs, for {' and '.join(tasks)}.")


def pretrained(profile: Profile) -> Iterator[Finding]:
    recipes = profile.binary, profile.paws, profile.spt, profile.student, profile.audit
    named = *(recipe.encoder for recipe in recipes), profile.nli_encoder, profile.explainer.model
    for model in dict.fromkeys(filter(None, named)):
        name, _, revision = model.partition("@")

        def is_on_the_hub(name: str = name, revision: str | None = revision or None) -> object:
            url = hf_hub_url(name, "config.json", revision=revision)
            return HfApi().get_hf_file_metadata(url=url, timeout=_SECONDS_TO_ANSWER)

        if Path(model).is_dir() or _is_cached(name, revision or None):
            yield Finding("models", f"{model} is on this machine.")
        elif fault := _fault_of(is_on_the_hub):
            remedy = "Check its name in params.yaml and the network, or name a folder that has it."
            yield Finding("models", f"{model} can't be downloaded ({fault}).", "problem", remedy)
        else:
            yield Finding("models", f"{model} will be downloaded.")


def bundles() -> Iterator[Finding]:
    folders = [Path("models", task) for task in LABELS]
    if not (trained := [folder for folder in folders if (folder / MANIFEST_FILE).exists()]):
        yield Finding("models", "No model is trained yet.", "warning", "Run `parasure run`.")
    for folder in trained:
        yield Finding("models", f"{folder} scores here, with {Bundle.load(folder).backend}.")


def _source(name: str, hub: HubSettings) -> str | None:
    """In the order in which a run looks."""
    if folder := local_folder(name):
        with tempfile.TemporaryDirectory() as scratch:
            refresh(name, hub, Path(scratch))  # which checks that it is whole
        return str(folder)
    if kept := kept_source(name, STORE):
        return f"a kept copy, from {kept}"
    if not (path := getattr(hub, name)):
        return None
    if Path(path).is_dir():
        return str(path)
    fault = _fault_of(lambda: HfApi().dataset_info(path, timeout=_SECONDS_TO_ANSWER))
    return None if fault else f"the Hub, {path}"


def _where(name: str) -> str:
    return f"Put it in ${CORPORA_VARIABLE}/{name}, or check corpus.hub.{name} and the network."


def _is_cached(name: str, revision: str | None) -> bool:
    try:
        return isinstance(try_to_load_from_cache(name, "config.json", revision=revision), str)
    except ValueError:  # no valid name, as asking the Hub will say
        return False


def _fault_of(ask: Callable[[], object]) -> str | None:
    try:
        ask()
    except Exception as error:  # the Hub's errors share no base class with its client's
        return first_line(error).split(". ")[0]
    return None
