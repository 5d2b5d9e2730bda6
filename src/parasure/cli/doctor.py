"""The checks of `parasure doctor`. Each goes on when another fails, and none changes anything."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import psutil
from dvc.repo import Repo
from huggingface_hub import HfApi, hf_hub_url, try_to_load_from_cache
from huggingface_hub.constants import HF_HUB_CACHE

from parasure.common.errors import ParasureError, first_line, user_message, without_credentials
from parasure.common.labels import LABELS
from parasure.common.workspace import TEMPLATE, check_up_to_date, find_workspace
from parasure.corpus.sources.own import check_own, read_own
from parasure.corpus.sources.public import (
    CORPORA_VARIABLE,
    STORE,
    kept_source,
    local_folder,
    refresh,
)
from parasure.corpus.sources.settings import HubSettings
from parasure.corpus.splits.finished import limit_rows
from parasure.release import tracking
from parasure.runtime.bundle import Bundle
from parasure.runtime.engines import hardware
from parasure.runtime.general import GENERAL, SHIPPED, STUDENT
from parasure.runtime.manifest import FAST_FOLDER, MANIFEST_FILE, read_manifest
from parasure.runtime.model_uri import CHAMPION
from parasure.runtime.registry import DATABASE, find_version, home, open_store, server
from parasure.stages.params import Params, Profile, check_params

_GB = 10**9
# Roughly, for a first run: its outputs, DVC's copy of them, and the registered bundles.
_GB_OF_A_RUN = {"smoke": 8, "quick": 14, "cpu": 14, "gpu": 45}
_GB_OF_DOWNLOADS = {"smoke": 1, "quick": 2, "cpu": 2, "gpu": 6}

_SECONDS_TO_ANSWER = 10


@dataclass(frozen=True)
class Diagnosis:
    """One line of the doctor's report."""

    topic: str
    found: str
    level: Literal["ok", "warning", "problem"] = "ok"  # a problem stops a run
    remedy: str = ""


Check = Callable[[], Iterator[Diagnosis]]


def examine(start: Path) -> Iterator[Diagnosis]:
    """Run every check. Outside a workspace, they take the default parameters."""
    workspace = None
    try:
        workspace = find_workspace(start)
    except ParasureError:
        remedy = "Make one with `parasure init DIR`. These checks take its default parameters."
        yield Diagnosis("workspace", f"There is none in or above {start}.", "warning", remedy)
    if workspace:
        yield from _guarded("workspace", partial(_workspace, workspace))
    params = profile = None
    try:
        with chdir(workspace or TEMPLATE):
            params, profile = check_params()
    except Exception as error:
        yield _problem("params", error)
    name = params.profile if params else None
    checks: list[tuple[str, Check]] = [("device", partial(device, name))]
    if params and profile:
        checks += [("data", partial(corpora, params, profile))]
        checks += [("models", partial(pretrained, profile))]
    checks += [("models", bundles)] if workspace else []
    checks += [("servers", partial(mlflow, params)), ("servers", prefect)]
    checks += [("servers", dvc_remote)] if workspace else []
    checks += [("disk", partial(disk, name))]
    with chdir(workspace or start):
        for topic, check in checks:
            yield from _guarded(topic, check)


def _workspace(workspace: Path) -> Iterator[Diagnosis]:
    check_up_to_date(workspace)
    yield Diagnosis("workspace", f"{workspace}.")


def _guarded(topic: str, check: Check) -> Iterator[Diagnosis]:
    try:
        yield from check()
    except Exception as error:
        yield _problem(topic, error)


def _problem(topic: str, error: Exception) -> Diagnosis:
    if (message := user_message(error)) is None:
        raise error
    cause, _, remedy = message.partition(". ")
    return Diagnosis(topic, f"{cause.rstrip('.')}.", "problem", remedy)


def device(profile: str | None) -> Iterator[Diagnosis]:
    """Check the processor and any GPU against what the profile needs."""
    memory = psutil.virtual_memory().total / _GB
    yield Diagnosis(
        "device", f"{hardware.cores()} cores of {hardware.processor()}; {memory:.0f} GB."
    )
    count, fault = len(hardware.cuda_devices()), hardware.cuda_fault()
    if fault is None:
        yield Diagnosis("device", f"CUDA devices: {count}.")
    elif count or profile == "gpu":
        message, _, remedy = fault.rpartition(". ")
        other = " Or choose the cpu profile." if profile == "gpu" else ""
        yield Diagnosis("device", f"{message}.", "problem" if other else "warning", remedy + other)
    elif profile == "cpu" and "bf16" not in hardware.processor():
        message = "No CUDA device, and a processor without bfloat16, so training takes hours."
        yield Diagnosis(
            "device", message, "warning", "For a first model, choose the quick profile."
        )
    else:
        yield Diagnosis("device", "No CUDA device, so training runs on the processor.")


def disk(profile: str | None) -> Iterator[Diagnosis]:
    """Check that a first run and its downloads have room."""
    places = (
        ("the workspace", Path.cwd(), _GB_OF_A_RUN, "Free some, as with `dvc gc --workspace`."),
        ("downloaded models", Path(HF_HUB_CACHE), _GB_OF_DOWNLOADS, "Free some, or set HF_HOME."),
    )
    for purpose, path, needs, remedy in places:
        free = shutil.disk_usage(next(filter(Path.exists, (path, *path.parents)))).free / _GB
        needed, message = (
            needs.get(profile or "", needs["quick"]),
            f"{free:.0f} GB free for {purpose}.",
        )
        if free >= needed:
            yield Diagnosis("disk", message)
        else:
            message += f" A first run takes about {needed}."
            yield Diagnosis("disk", message, "problem" if free < 1 else "warning", remedy)


def corpora(params: Params, profile: Profile) -> Iterator[Diagnosis]:
    """Check that the run can get its corpus and PAWS."""
    corpus = params.corpus
    if corpus.name == "starter":
        message = "The run uses the starter corpus, which is model-written."
        yield Diagnosis("data", message, "warning", "For real text, set corpus.name to mrpc.")
    if corpus.name == "mrpc" or corpus.with_mrpc:
        if source := _source("mrpc", corpus.hub):
            yield Diagnosis("data", f"MRPC: {source}.")
        elif corpus.allow_starter and not corpus.with_mrpc:
            message = "MRPC could not be downloaded, so a run falls back to the starter corpus."
            yield Diagnosis("data", message, "warning", _where("mrpc"))
        else:
            yield Diagnosis("data", "MRPC could not be downloaded.", "problem", _where("mrpc"))
    if source := _source("paws", corpus.hub):
        yield Diagnosis("data", f"PAWS: {source}.")
    else:
        message = "PAWS could not be downloaded, so the second verifier is an NLI model."
        yield Diagnosis("data", message, "warning", _where("paws"))
    if corpus.path:
        table, tasks = read_own(corpus)
        check_own(corpus, limit_rows(table, profile.rows.corpus), tasks[0], params.split)
        yield Diagnosis(
            "data", f"{corpus.name}: {table.height:,} pairs, for {' and '.join(tasks)}."
        )


def pretrained(profile: Profile) -> Iterator[Diagnosis]:
    """Check that each pretrained model is on this machine or can be downloaded."""
    recipes = profile.binary, profile.paws, profile.spt, profile.student, profile.audit
    encoders = (recipe.encoder for recipe in (*recipes, profile.binary_only) if recipe)
    named = *encoders, profile.nli_encoder, profile.explainer.model
    for model in dict.fromkeys(filter(None, named)):
        if model in (GENERAL, STUDENT):  # of which only the encoder is downloaded
            shipped = SHIPPED if model == GENERAL else SHIPPED / FAST_FOLDER
            pinned = read_manifest(shipped).provenance["training"]["encoder"]
            model = f"{pinned['name']}@{pinned['revision']}"
        name, _, revision = model.partition("@")

        def is_on_the_hub(name: str = name, revision: str | None = revision or None) -> object:
            url = hf_hub_url(name, "config.json", revision=revision)
            return HfApi().get_hf_file_metadata(url=url, timeout=_SECONDS_TO_ANSWER)

        if Path(model).is_dir() or _is_cached(name, revision or None):
            yield Diagnosis("models", f"{model} is on this machine.")
        elif fault := _fault_of(is_on_the_hub):
            remedy = "Check its name in params.yaml and the network, or name a folder that has it."
            yield Diagnosis("models", f"{model} can't be downloaded ({fault}).", "problem", remedy)
        else:
            yield Diagnosis("models", f"{model} will be downloaded.")


def bundles() -> Iterator[Diagnosis]:
    """Check that each trained bundle loads."""
    folders = [Path("models", task) for task in LABELS]
    if not (trained := [folder for folder in folders if (folder / MANIFEST_FILE).exists()]):
        yield Diagnosis("models", "No model is trained yet.", "warning", "Run `parasure run`.")
    for folder in trained:
        yield Diagnosis("models", f"{folder} scores here, with {Bundle.load(folder).backend}.")


def _source(name: str, hub: HubSettings) -> str | None:
    """Return where a run would get this corpus, or None if nowhere."""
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


def mlflow(params: Params | None) -> Iterator[Diagnosis]:
    """Check the MLflow store, and list its champions."""
    if waiting := len(tracking.unsent_runs()):
        message = f"Runs that wait for the MLflow server: {waiting}."
        yield Diagnosis("servers", message, "warning", "The next run that reaches it sends them.")
    if not server() and not (home() / DATABASE).exists():
        yield Diagnosis("servers", f"MLflow needs no server. The first run makes {DATABASE}.")
        return
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "10")
    store = without_credentials(server() or DATABASE)
    names = [params.release.model_name(task) for task in LABELS] if params else []
    try:
        client = open_store()
        client.search_experiments(max_results=1)
        champions = [version for name in names if (version := find_version(client, name, CHAMPION))]
    except Exception as error:  # a database's errors are its own
        message = f"MLflow at {store} doesn't answer ({without_credentials(first_line(error))})."
        yield Diagnosis("servers", message, "problem", "Start it, or correct MLFLOW_TRACKING_URI.")
        return
    listed = ", ".join(f"{champion.name} version {champion.version}" for champion in champions)
    yield Diagnosis("servers", f"MLflow at {store}. Champions: {listed or 'none'}.")


def prefect() -> Iterator[Diagnosis]:
    """Check the Prefect server, if one is set, and its work pools."""
    from prefect import get_client  # it reads its settings when it is imported
    from prefect.client.schemas.objects import WorkPoolStatus
    from prefect.settings import get_current_settings

    if not (url := get_current_settings().api.url):
        yield Diagnosis("servers", "No Prefect server is set, so `parasure run` starts its own.")
        return
    shown = without_credentials(url)
    try:
        with get_client(sync_client=True) as client:
            pools = client.read_work_pools()
    except Exception as error:
        message = f"Prefect at {shown} doesn't answer ({without_credentials(first_line(error))})."
        remedy = "Start it with `parasure serve`, or unset PREFECT_API_URL."
        yield Diagnosis("servers", message, "problem", remedy)
        return
    yield Diagnosis("servers", f"Prefect at {shown}.")
    for pool in pools:
        if pool.status != WorkPoolStatus.READY:
            remedy = "If it is in use, start one: `prefect worker start --pool NAME`."
            yield Diagnosis("servers", f"The pool {pool.name} has no worker.", "warning", remedy)


def dvc_remote() -> Iterator[Diagnosis]:
    """Check the default DVC remote, if there is one."""
    try:
        with Repo() as repo:
            if not (name := repo.config["core"].get("remote")):
                return
            remote = repo.cloud.get_remote()
            is_there = remote.fs.exists(remote.path)
    except Exception as error:  # each storage has errors of its own
        message = f"The DVC remote can't be used ({without_credentials(first_line(error))})."
        yield Diagnosis("servers", message, "problem", "Check it with `dvc remote list`.")
        return
    if is_there:
        yield Diagnosis("servers", f"The DVC remote {name} answers.")
    else:
        message = f"The DVC remote {name} is empty or not there."
        yield Diagnosis("servers", message, "warning", "Unless it is new, check its URL.")
