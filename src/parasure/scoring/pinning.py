"""A job keeps the registered version that it started with, wherever the alias goes meanwhile."""

import json
from contextlib import suppress
from dataclasses import replace

from parasure.common.console import say
from parasure.runtime.bundle import Bundle
from parasure.scoring.checksums import read_checked, write_checked
from parasure.scoring.state import Plan, State

_FILE = "model.json"


def pinned(state: State, plan: Plan) -> State:
    """With the bundle that this job began with. Another input or --model makes another job."""
    bundle, file = state.bundle, state.folder / _FILE
    if bundle.alias is None:
        return state
    job, version = {"alias": bundle.alias, "input_hash": plan.input_hash}, None
    if stored := read_checked(file):
        with suppress(ValueError, KeyError, TypeError):
            kept = json.loads(stored)
            version = kept["version"] if kept["job"] == job else None
    if version is None:
        write_checked(file, json.dumps({"job": job, "version": bundle.location}).encode())
    elif version != bundle.location:
        say(f"This job began with {version}, and keeps it. {bundle.alias} is {bundle.location}.")
        return replace(state, bundle=Bundle.load(version, bundle.wish))
    return state
