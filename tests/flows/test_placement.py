"""Which stages a flow runs, on which GPU, and which faults it retries."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from parasure.common.errors import DataError, ParameterError, is_transient
from parasure.flows.dvc_commands import StageError
from parasure.flows.graph import read_stages
from parasure.flows.locks import free_gpu
from support.workspace import ROOT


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
        assert is_transient(error) is passing
