"""Real servers on loopback."""

import os
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import psutil

from support.jobs import program, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(command, log, ready, **options):
    """A process, from when its log says `ready`."""
    with log.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        wait_until(lambda: ready in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        kill_family(process)


def family_of(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    return []


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_family(process):
    for member in family_of(process) if process.poll() is None else ():
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


@contextmanager
def mlflow_server(folder):
    """It keeps the artifacts itself, as a server for several machines does. Yields its address."""
    port = free_port()
    store = "--backend-store-uri", f"sqlite:///{folder / 'server.db'}"
    command = program("mlflow"), "server", *store, "--host", "127.0.0.1", "--port", port
    variables = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    log, ready = folder / "server.log", "Application startup complete"
    with running([*command, "--workers", 1], log, ready, cwd=folder, env=variables):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def gateway(address, fault):
    """A proxy for that server. `fault(path)` may give a status to answer with instead."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if status := fault(self.path):
                answer = httpx.Response(status, json={})
            else:
                sent = {"content": body, "headers": self.headers.items(), "timeout": 60}
                url = httpx.URL(address).join(self.path)
                answer = httpx.request(self.command, url, trust_env=False, **sent)
            self.send_response(answer.status_code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer.content)))
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = relay  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield str(httpx.URL(address).copy_with(port=server.server_port))
        finally:
            server.shutdown()
