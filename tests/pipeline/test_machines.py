"""Installing on, and fitting into, other machines than this one."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from parasure import ParasureError
from parasure.runtime.engines import hardware
from parasure.stages.params import Params, check_device
from parasure.training import device
from support.workspace import ROOT

PLATFORMS = runpy.run_path(str(ROOT / "scripts/platforms.py"))
needs_no_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use a GPU here")


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (((3, 11), "Linux", "x86_64", ""), None),
        (((3, 14), "Darwin", "arm64", "14.1"), None),
        (((3, 10), "Linux", "x86_64", ""), "Python 3.11 to 3.14"),
        (((3, 15), "Linux", "aarch64", ""), "Python 3.11 to 3.14"),
        (((3, 12), "Windows", "AMD64", ""), "WSL 2"),
        (((3, 12), "Darwin", "x86_64", "15.0"), "Apple silicon"),
        (((3, 12), "Darwin", "arm64", "13.6"), "macOS 14"),
    ],
)
def test_a_platform_without_wheels_is_refused_with_the_cause(machine, cause):
    fault = PLATFORMS["fault"](*machine)
    assert cause in fault if cause else fault is None


@pytest.mark.parametrize(
    ("cards", "build"),
    [
        ([], "cpu"),
        (["9.0, 580.65.06"], "default"),
        (["7.0, 580.65.06"], "cu126"),
        (["8.0, 535.104.05"], "cu126"),
        (["8.6, 590.10", "7.0, 590.10"], "cu126"),
        (['Field "compute_cap" is not a valid field to query.'], "cu126"),
    ],
)
def test_the_build_of_torch_fits_the_card_and_the_driver(cards, build):
    assert PLATFORMS["torch_build"]("Linux", cards) == build


@pytest.fixture
def unusable_card(monkeypatch):
    """The driver reports a card, and the installed torch really can't use one."""
    monkeypatch.delenv("PARASURE_DEVICE")
    monkeypatch.setattr(hardware, "_cuda_count", lambda: 1)
    monkeypatch.setattr(hardware, "_installed_gpu", lambda: "cuda")
    device._cuda_works.cache_clear()


@needs_no_gpu
def test_a_card_that_torch_cant_use_stops_only_the_gpu_profile(unusable_card, capsys):
    others = {"score": {"corpora": {}}, "profiles": {}}
    with pytest.raises(ParasureError, match=r"can't use the CUDA device.*fits the card"):
        check_device(Params(profile="gpu", **others))
    check_device(Params(profile="quick", **others))
    assert device.choose_compute().device == "cpu"
    assert "so this runs on the CPU" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such a quota")
def test_a_containers_quota_limits_the_cores():
    code = """if True:
        import builtins, io, os
        real_open, real_exists, quota = open, os.path.exists, "/sys/fs/cgroup/cpu.max"
        os.environ.pop("OMP_NUM_THREADS", None)
        os.cpu_count, os.sched_getaffinity = lambda: 64, lambda _: set(range(64))
        os.path.exists = lambda path: path == quota or real_exists(path)
        builtins.open = lambda path, *rest, **options: (
            io.StringIO("300000 100000") if path == quota else real_open(path, *rest, **options)
        )
        from parasure.runtime.engines.hardware import cores
        print(cores())
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "3\n"


@pytest.mark.slow
def test_the_dockerfiles_context_builds_the_whole_package(tmp_path):
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            source, copy = ROOT / line[1:], tmp_path / "context" / line[1:]
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copytree(source, copy, symlinks=True) if source.is_dir() else shutil.copy(
                source, copy
            )
    install = sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", "site"
    subprocess.run([*install, "./context"], cwd=tmp_path, check=True)
    command = sys.executable, "site/bin/parasure", "init", "workspace"
    subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": "site"}, check=True)
    assert Path(tmp_path / "workspace/stages").resolve() == tmp_path / "site/parasure/stages"
    assert (tmp_path / "workspace/stages/record.py").exists()
