"""Which stages run where, and beside which."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from parasure.common.errors import DataError, ParameterError, is_passing
from parasure.flows.commands import StageError
from parasure.flows.gpus import free_gpu
from parasure.flows.graph import read_stages
from parasure.flows.room import Room
from support.workspace import ROOT

STAGES = read_stages(ROOT)


@pytest.mark.parametrize(
    ("room", "stage", "running", "fits"),
    [
        (Room(1, 0), "finetune", [], True),
        (Room(2, 0), "augment", ["synthesize"], True),
        (Room(2, 0), "report", ["augment", "synthesize"], False),
        (Room(8, 0), "augment", ["verifiers@paws"], False),
        (Room(8, 0), "export@spt", ["augment"], False),
        (Room(8, 1), "augment", ["verifiers@paws"], True),
        (Room(8, 1), "audit", ["finetune"], False),
        (Room(8, 2), "audit", ["finetune"], True),
        (Room(8, 1, jobs=4), "audit", ["finetune"], False),
        (Room(2, 0, jobs=2), "audit", ["finetune"], True),
        (Room(2, 0, has_gpu_pool=True), "export@binary", ["finetune", "audit"], True),
    ],
)
def test_a_stage_starts_when_there_is_room(room, stage, running, fits):
    assert room.fits(STAGES[stage], [STAGES[name] for name in running]) is fits


def test_targets_take_what_they_rest_on():
    names = list(read_stages(ROOT, ["verifiers"]))
    assert names[:2] == ["sources", "ingest"]
    assert set(names[2:]) == {"corrections", "resplit", "verifiers@binary", "verifiers@paws"}
    with pytest.raises(ParameterError, match="no stage 'train'"):
        read_stages(ROOT, ["train"])


def test_each_gpu_takes_one_stage(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    ended, devices = threading.Event(), ["3", "5"]

    def third():
        with free_gpu(devices, ended) as variables:
            return variables["CUDA_VISIBLE_DEVICES"]

    with ThreadPoolExecutor() as threads, free_gpu(devices, ended) as first:
        with free_gpu(devices, ended) as second:
            assert [first, second] == [{"CUDA_VISIBLE_DEVICES": each} for each in devices]
            waiting = threads.submit(third)
            with pytest.raises(TimeoutError):
                waiting.result(timeout=0.3)
        assert waiting.result() == "5"
        with free_gpu(devices, ended):
            ended.set()
            with pytest.raises(StageError, match="cancelled"):
                third()


def test_only_the_networks_faults_are_passing(closed_port):
    with pytest.raises(httpx.ConnectError) as refused:
        httpx.get(closed_port, trust_env=False)
    for cause, passing in ((refused.value, True), (FileNotFoundError(), False), (None, False)):
        error = DataError("Can't use it.")
        error.__cause__ = cause
        assert is_passing(error) is passing
