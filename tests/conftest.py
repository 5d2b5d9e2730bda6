import gc
import json
import os
import shutil
import socket
import subprocess
import tempfile
from functools import partial

import pytest
from filelock import FileLock
from hypothesis import settings

import parasure  # switches telemetry off before any dependency is imported
from support.workspace import Workspace

gc.set_threshold(50_000)  # with torch and MLflow loaded, each full collection takes a second

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# The tests use neither the developer's corpora, servers nor data set cache.
for name in ("PARASURE_CORPORA", "MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "DVC_ROOT"):
    os.environ.pop(name, None)
for name in ("PREFECT_API_URL", "PREFECT_API_KEY", "PREFECT_PROFILE"):
    os.environ.pop(name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile the package anew
os.environ["PARASURE_DEVICE"] = "cpu"  # the tests of a GPU name it
_DATASETS_CACHE = tempfile.TemporaryDirectory()
os.environ["HF_DATASETS_CACHE"] = _DATASETS_CACHE.name

# They start first, so that pytest's workers end together.
_SLOWEST = ("test_installed", "test_served", "test_experiments", "test_reruns", "test_own_corpus")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects by the marks
def pytest_collection_modifyitems(items):
    for item in items:
        if {"finished", "browser", "first_use_of_general"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    ranks = {name: rank for rank, name in enumerate(_SLOWEST)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Gives a folder that `build` has filled, once for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()

    def built(name, build):
        folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                folder.mkdir()
                build(folder)
        return folder

    return built


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "a workspace")


@pytest.fixture(scope="session")
def finished(shared):
    """The whole graph, run once by `parasure run` on the starter corpus. Tests only read it."""

    def run(folder):
        workspace = Workspace.create(folder / "a workspace")
        done = workspace.run("parasure", "run", "--jobs", "2", check=False)
        (folder / "run.json").write_text(json.dumps(vars(done)))

    folder = shared("finished", run)
    done = subprocess.CompletedProcess(**json.loads((folder / "run.json").read_text()))
    assert done.returncode == 0, done.stdout + done.stderr
    return Workspace(folder / "a workspace"), done


@pytest.fixture(scope="session")
def first_use_of_general(shared):
    """A folder with the `cache` that the first `parasure compare` made, and what that printed."""

    def run(folder):
        texts = "The fire destroyed twelve houses.", "The fire destroyed seven houses."
        done = Workspace(folder).run("parasure", "compare", *texts, XDG_CACHE_HOME=folder / "cache")
        (folder / "printed.txt").write_text(done.stdout + done.stderr)

    return shared("first use of general", run)


@pytest.fixture
def with_general(first_use_of_general, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(first_use_of_general / "cache"))


@pytest.fixture(scope="module")
def browser():
    from support.browser import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def bundle_folder(shared, small_bert):
    """A five-class bundle that reads quantity marks, and has few calibration rows."""
    from support.bundles import build_five_class

    return shared("five classes", partial(build_five_class, small_bert)) / "bundle"


@pytest.fixture(scope="session")
def scorer(bundle_folder):
    return parasure.Scorer.load(bundle_folder)


@pytest.fixture(scope="session")
def small_bert():
    from parasure.training.pretrained import locate, resolve

    return locate(resolve("sentence-transformers/all-MiniLM-L6-v2"))


@pytest.fixture(scope="session")
def small_deberta():
    from parasure.training.pretrained import locate, resolve

    return locate(resolve("cross-encoder/nli-deberta-v3-xsmall"))


@pytest.fixture
def closed_port():
    """A loopback address of our own at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def full_disk():
    """A file that reports a full disk on every write."""
    if not os.access("/dev/full", os.W_OK):
        pytest.skip("this system has no /dev/full")
    return "/dev/full"


@pytest.fixture
def computed(scorer, monkeypatch):
    """Every pair that the real model is given in this process."""
    seen, run = [], scorer.bundle.model.run

    def watched(pairs, *rest):
        seen.extend(pairs)
        return run(pairs, *rest)

    monkeypatch.setattr(scorer.bundle.model, "run", watched)
    return seen


@pytest.fixture(scope="session")
def long_job(scorer, tmp_path_factory):
    """An input that takes several shards, and the bytes of an unbroken run's CSV output."""
    from parasure.scoring.job import score_file
    from support.jobs import pairs_table

    folder, table = tmp_path_factory.mktemp("long job"), pairs_table(360)
    table.vstack(table[::9]).write_csv(folder / "pairs.csv")
    score_file(scorer, folder / "pairs.csv", folder / "scored.csv", 0.1)
    return folder / "pairs.csv", (folder / "scored.csv").read_bytes()


@pytest.fixture(scope="session")
def small_bundle(shared, small_bert):
    """A binary bundle whose int8 back end and student are sure to be kept."""
    from support.bundles import build

    return shared("small bundle", partial(build, small_bert)) / "bundle"


@pytest.fixture
def small_copy(small_bundle, tmp_path):
    return shutil.copytree(small_bundle, tmp_path / "a copy")
