"""A real Dask scheduler and two worker processes."""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
from distributed import Client

from parasure import ParasureError, Scorer
from parasure.common.errors import SpeedWarning
from parasure.mining.job import mine_file
from parasure.scoring import cluster
from parasure.scoring.job import score_file
from support.bundles import as_if_from_another_processor
from support.jobs import pairs_table, program, shards_in, start_scoring, wait_until
from support.servers import free_port, running

pytestmark = pytest.mark.slow

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("dask") / "scheduler.log"
    with running([program("dask"), "scheduler", "--port", port, *LOOPBACK], log, "Scheduler at"):
        yield f"tcp://127.0.0.1:{port}"


@contextmanager
def workers(address, *logs):
    command = [program("dask"), "worker", address, "--nthreads", 1, "--no-nanny", *LOOPBACK]
    with ExitStack() as stack:
        yield [stack.enter_context(running(command, log, "Registered to")) for log in logs]


def test_a_worker_killed_in_mid_job_changes_nothing(address, long_job, bundle_folder, tmp_path):
    (source, expected), output = long_job, tmp_path / "out.csv"
    logs = [tmp_path / f"worker {number}.log" for number in range(2)]
    with workers(address, *logs) as (doomed, _), Client(address, set_as_default=False) as client:
        job = start_scoring(source, "-o", output, "--model", bundle_folder, "--cluster", address)
        wait_until(lambda: "Loaded the" in logs[0].read_text(), job)
        doomed.send_signal(signal.SIGSTOP)
        wait_until(lambda: shards_in(tmp_path), job)
        lost = re.search(r"Start worker at: +(\S+)", logs[0].read_text())[1]
        assert client.processing()[lost]
        assert not output.exists()
        doomed.kill()
        said = job.communicate()[1]
    assert job.returncode == 0, said
    assert output.read_bytes() == expected
    assert [log.read_text().count("Loaded the") for log in logs] == [1, 1]


def test_the_flow_scores_on_the_cluster(address, long_job, bundle_folder, finished, tmp_path):
    (source, expected), output = long_job, tmp_path / "out.csv"
    code = (
        "import sys; from parasure.flows.scoring import score;"
        "print(score(*sys.argv[1:4], cluster=sys.argv[4])['rows'])"
    )
    prefect = {
        "PREFECT_HOME": str(finished[0].path / ".prefect"),  # its database is set up already
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    }
    with workers(address, tmp_path / "worker.log"):
        command = [sys.executable, "-c", code, source, output, bundle_folder, address]
        done = subprocess.run(command, env=os.environ | prefect, capture_output=True, text=True)
    assert done.stdout.split() == ["400"], done.stderr
    assert output.read_bytes() == expected
    assert "Loaded the" in (tmp_path / "worker.log").read_text()


def test_mined_pairs_are_scored_on_the_cluster(address, scorer, tmp_path):
    texts, here, there = (tmp_path / name for name in ("texts.txt", "here.csv", "there.csv"))
    texts.write_text("\n".join(f"Bus {n} is late." for n in range(8)))
    assert mine_file(scorer, [texts], here)["rows"]
    with workers(address, tmp_path / "worker.log"):
        mine_file(scorer, [texts], there, cluster=address)
    assert there.read_bytes() == here.read_bytes()
    assert "Loaded the" in (tmp_path / "worker.log").read_text()


def test_a_worker_without_the_same_bundle_is_an_error(address, long_job, scorer, tmp_path):
    faults = {"no model bundle at": {"location": "gone"}, "another bundle": {"fingerprint": "0"}}
    with workers(address, tmp_path / "worker.log"):
        for message, change in faults.items():
            other = Scorer(replace(scorer.bundle, **change))
            with pytest.raises(ParasureError, match=f"{message}.*Every worker needs"):
                score_file(other, long_job[0], tmp_path / "out.csv", 0.1, cluster=address)


def test_no_scheduler_is_an_error(long_job, scorer, tmp_path, monkeypatch):
    monkeypatch.setitem(cluster.CLIENT_OPTIONS, "timeout", 0.2)
    with pytest.raises(ParasureError, match="No Dask scheduler answers"):
        score_file(scorer, long_job[0], tmp_path / "a.csv", 0.1, cluster=f"127.0.0.1:{free_port()}")
    assert list(tmp_path.iterdir()) == []


def test_a_worker_unlike_this_machine_turns_the_job_to_float32(address, small_copy, tmp_path):
    source, output = tmp_path / "pairs.csv", tmp_path / "out.csv"
    pairs_table(30).write_csv(source)
    named, chosen = (Scorer.load(small_copy, device="cpu", precision=p) for p in ("int8", "auto"))
    as_if_from_another_processor(small_copy, "onnx-int8")  # which only the worker will see
    with workers(address, tmp_path / "worker.log"):
        with pytest.raises(ParasureError, match=r"worker reports.*Leave out --device"):
            score_file(named, source, output, 0.1, cluster=address)
        with pytest.warns(SpeedWarning, match="all pairs with onnx-float32 instead of onnx-int8"):
            score_file(chosen, source, output, 0.1, cluster=address)
    portable = Scorer.load(small_copy, device="cpu", precision="float32")
    score_file(portable, source, tmp_path / "expected.csv", 0.1)
    assert output.read_bytes() == (tmp_path / "expected.csv").read_bytes()
