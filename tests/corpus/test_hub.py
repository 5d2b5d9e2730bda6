"""A Hub that is busy never changes the corpus. Each test has its own mock Hub on loopback."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import datasets
import huggingface_hub
import polars as pl
import pytest

from parasure.common.errors import DataError, is_transient
from parasure.corpus.sources import hub
from support.corpora import write_hub_data_set

TABLE = pl.DataFrame({"sentence1": ["It rains."], "sentence2": ["It pours."], "label": [1]})


@pytest.fixture
def answering(monkeypatch, tmp_path):
    """Call it with a status, or with None for silence. Returns the requests and the pauses."""
    status, requests, pauses, ended = [], [], [], threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if status[0] is None:
                ended.wait()
                return
            self.send_response(status[0])
            self.send_header("Retry-After", "5")
            self.send_header("Content-Length", "0")
            self.end_headers()

    def start(answer):
        status.append(answer)
        return requests, pauses

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        use_hub_at(f"http://127.0.0.1:{server.server_port}", monkeypatch, tmp_path)
        monkeypatch.setattr(time, "sleep", pauses.append)
        monkeypatch.setattr(hub, "_SECONDS_TO_ANSWER", 0.2)
        yield start
        ended.set()
        server.shutdown()


def use_hub_at(address, monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
    monkeypatch.setattr(datasets.config, "HF_ENDPOINT", address)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.mark.parametrize(("status", "waits"), [(429, [5, 5]), (503, [5, 5]), (None, [2, 8])])
def test_a_transient_fault_is_retried_and_then_reported(status, waits, answering):
    requests, pauses = answering(status)
    with pytest.raises(DataError, match="Run this again later") as raised:
        hub.read_hub("owner/glue", "mrpc")
    assert is_transient(raised.value)
    assert (len(requests), pauses) == (3, waits)


def test_the_cache_serves_while_the_hub_is_busy(answering, tmp_path):
    splits = dict.fromkeys(("train", "validation", "test"), TABLE)
    write_hub_data_set(tmp_path / "glue", "mrpc", splits)
    datasets.load_dataset(str(tmp_path / "glue"), "mrpc")
    (tmp_path / "cache/glue").rename(tmp_path / "cache/owner___glue")
    requests, _ = answering(503)
    table, source = hub.read_hub("owner/glue", "mrpc")
    assert (table.height, source, len(requests)) == (3, "the Hub, owner/glue@cached", 1)


def test_a_data_set_that_is_not_there_is_done_without(answering):
    answering(404)
    assert hub.read_hub("owner/glue", "mrpc") is None


def test_so_is_a_hub_that_cannot_be_reached(closed_port, monkeypatch, tmp_path):
    use_hub_at(closed_port, monkeypatch, tmp_path)
    assert hub.read_hub("owner/glue", "mrpc") is None
