"""Starting Prefect from the command line: for one run, or as servers and workers on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import httpx
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from parasure.common.console import say
from parasure.common.errors import ParameterError, ParasureError, first_line
from parasure.common.workspace import find_workspace
from parasure.flows.dvc_commands import end, environment
from parasure.flows.steps import WORKSPACE
from parasure.runtime.engines import hardware
from parasure.runtime.registry import home, open_store, server, store_uri

# Prefect reads its settings when it is imported. A server that the user has set still wins.
_DEFAULTS = {
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    # A new database takes about as long to set up as the default limit of 20 seconds.
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    "PREFECT_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",  # it logs tracebacks when it is stopped
}

HOST = "127.0.0.1"
_LOGS = Path(".prefect/logs")
_SECONDS_TO_START = 300
_GPU_FLOW = "parasure.flows.worker.stage"


def launch(targets: Sequence[str] = (), jobs: int | None = None) -> None:
    """Run the pipeline's flow once, on a temporary Prefect server unless one is set."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    from prefect.exceptions import CancelledRun, CrashedRun, FailedRun

    from parasure.common.workspace import find_workspace
    from parasure.flows.pipeline import pipeline

    workspace = find_workspace(Path.cwd())
    try:
        state = pipeline(workspace, list(targets), jobs, return_state=True)
    except (RuntimeError, ValueError) as error:
        raise ParasureError(
            f"Prefect didn't start ({first_line(error)}). "
            "Check PREFECT_API_URL, or run `dvc repro`."
        ) from error
    try:
        state.result()  # a bug is raised as itself, with its traceback
    except (FailedRun, CancelledRun, CrashedRun):
        raise ParasureError(state.message) from None


def serve_workspace(start: Path, prefect_port: int, mlflow_port: int) -> None:
    """Run the servers and the workers until Ctrl-C, or until one of them ends."""
    workspace = find_workspace(start)
    pools = _pools(workspace / "prefect.yaml")
    has_ui = not (server() or "").startswith("http")
    ports = {"--prefect-port": prefect_port} | ({"--mlflow-port": mlflow_port} if has_ui else {})
    _check_are_free(ports)
    prefect, mlflow = (f"http://{HOST}:{port}" for port in (prefect_port, mlflow_port))
    variables = {
        WORKSPACE: str(workspace),
        "PREFECT_API_URL": f"{prefect}/api",
        "PREFECT_HOME": os.environ.get("PREFECT_HOME") or str(workspace / ".prefect"),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # a dozen processes that the UI doesn't need
        **({"PARASURE_MLFLOW_UI": mlflow} if has_ui else {}),
    }
    services = _Services(workspace, variables)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        say("Starting the servers.")
        services.start("prefect", "prefect", "server", "start", *_address(prefect_port))
        if has_ui:
            with chdir(workspace):
                open_store(create=True)
                store = "--backend-store-uri", store_uri()
                artifacts = "--default-artifact-root", (home() / "mlruns").as_uri()
            options = *store, *artifacts, "--no-serve-artifacts", "--workers", "1"
            services.start("mlflow", "mlflow", "server", *options, *_address(mlflow_port))
        services.wait_for(f"{prefect}/api/health")
        for pool in pools:
            services.run("pools", "work-pool", "create", pool, "--type", "process", "--overwrite")
        services.run("deploy", "deploy", "--all")
        for pool, flags in pools.items():
            if flags is not None:
                services.start(
                    f"worker-{pool}", "prefect", "worker", "start", "--pool", pool, *flags
                )
        if has_ui:
            services.wait_for(f"{mlflow}/health")
        say(f"Prefect: {prefect}" + f"\nMLflow: {mlflow}" * has_ui)
        say(f"Ready. The logs are in {_LOGS}. Ctrl-C ends everything.")
        while True:
            services.check()
            time.sleep(1)
    except KeyboardInterrupt:
        say("Stopping.")
    finally:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        services.stop()


def _pools(file: Path) -> dict[str, list[str] | None]:
    """Return each work pool's worker options, or None for a GPU pool that gets no worker here."""
    try:
        deployments = YAML(typ="safe").load(file)["deployments"]
        pools = [
            (entry["work_pool"]["name"], entry["entrypoint"] == _GPU_FLOW) for entry in deployments
        ]
        is_used = any(
            (entry.get("parameters") or {}).get("gpu_deployment") for entry in deployments
        )
    except (YAMLError, KeyError, TypeError, AttributeError) as error:
        raise ParameterError(
            f"{file.name} can't be used ({first_line(error)}). "
            "Each deployment needs an entrypoint, and a work_pool with a name."
        ) from error
    gpus = len(hardware.cuda_devices())
    one_a_gpu = ["--limit", str(gpus)] if is_used and gpus else None
    return {name: one_a_gpu for name, _ in pools} | {name: [] for name, gpu in pools if not gpu}


def _address(port: int) -> tuple[str, ...]:
    return "--host", HOST, "--port", str(port)


def _check_are_free(ports: Mapping[str, int]) -> None:
    if len(set(ports.values())) < len(ports):
        raise ParameterError("Prefect and MLflow need different ports. Change --mlflow-port.")
    for flag, port in ports.items():
        try:
            socket.create_server((HOST, port)).close()
        except OSError as error:
            raise ParameterError(
                f"The port {port} could not be opened ({os.strerror(error.errno or 0)}). "
                f"End what uses it, or give another with {flag}."
            ) from error


class _Services:
    def __init__(self, workspace: Path, variables: Mapping[str, str]) -> None:
        self._workspace, self._environment = workspace, environment(variables)
        self._running: dict[str, subprocess.Popen[Any]] = {}

    def start(self, name: str, module: str, *arguments: str) -> None:
        (self._workspace / _LOGS).mkdir(parents=True, exist_ok=True)
        with (self._workspace / _LOGS / f"{name}.log").open("a") as log:
            # In its own session, so that Ctrl-C reaches this process alone, which keeps the order.
            self._running[name] = subprocess.Popen(
                [sys.executable, "-m", module, *arguments],
                cwd=self._workspace,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def run(self, name: str, *arguments: str) -> None:
        """Run one of Prefect's commands to its end."""
        self.start(name, "prefect", "--no-prompt", *arguments)
        if self._running[name].wait():
            self.check()
        del self._running[name]

    def wait_for(self, address: str) -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while time.monotonic() < deadline:
            self.check()
            try:
                if httpx.get(address, trust_env=False).is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.5)
        raise ParasureError(f"Nothing answers at {address}. The logs in {_LOGS} may say why.")

    def check(self) -> None:
        for name, process in self._running.items():
            if process.poll() is not None:
                raise ParasureError(f"The process {name} has ended. {_LOGS}/{name}.log says why.")

    def stop(self) -> None:
        """End the workers first, so that they can tell the server of their runs."""
        end(process for name, process in self._running.items() if name.startswith("worker-"))
        end(self._running.values())
