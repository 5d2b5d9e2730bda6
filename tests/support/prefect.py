"""A real Prefect server, through its HTTP interface, and real workers."""

from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from support.jobs import program, wait_until
from support.servers import running

QUICK = {"PREFECT_WORKER_QUERY_SECONDS": 1}
_FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


@dataclass(frozen=True)
class Server:
    api: str

    def ask(self, path, body=None):
        """A 503 means that SQLite was locked and nothing was written, so this asks again.

        So does Prefect's client, but with pauses of seconds, in which a schedule's time could pass.
        """
        method, url, answers = "GET" if body is None else "POST", f"{self.api}/{path}", []

        def is_answered():
            answers.append(httpx.request(method, url, json=body, trust_env=False, timeout=60))
            return answers[-1].status_code != httpx.codes.SERVICE_UNAVAILABLE

        wait_until(is_answered, pause=0.1)
        return answers[-1].raise_for_status().json()

    def deployment(self, name):
        return self.ask(f"deployments/name/{name}")["id"]

    def start(self, deployment, **parameters):
        path = f"deployments/{self.deployment(deployment)}/create_flow_run"
        return self.ask(path, {"parameters": parameters})["id"]

    def state(self, run):
        return self.ask(f"flow_runs/{run}")["state"]

    def end_of(self, run):
        wait_until(lambda: self.state(run)["type"] in _FINAL, pause=1)
        return self.state(run)

    def runs_of(self, deployment):
        own = {"deployment_id": {"any_": [self.deployment(deployment)]}}
        return self.ask("flow_runs/filter", {"flow_runs": own, "sort": "EXPECTED_START_TIME_ASC"})

    def of_run(self, kind, run):
        """Its `task_runs` or its `artifacts`."""
        return self.ask(f"{kind}/filter", {"flow_runs": {"id": {"any_": [run]}}})

    @contextmanager
    def worker(self, workspace, pool, *options):
        """Its output is in the workspace's `worker.log`."""
        command = program("prefect"), "worker", "start", "--pool", pool, "--type", "process"
        own = {"PREFECT_API_URL": self.api, "PARASURE_WORKSPACE": workspace.path, **QUICK}
        log, variables = workspace.path / "worker.log", workspace.environment(**own)
        with running([*command, *options], log, "started!", env=variables) as process:
            yield process
