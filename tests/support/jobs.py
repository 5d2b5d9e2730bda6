"""Files to score, and `parasure score` in a process that a test can interrupt."""

import subprocess
import sys
import time
from pathlib import Path

import polars as pl

from support.corpora import starter_pairs


def program(name):
    return str(Path(sys.executable).with_name(name))


def pairs_table(rows):
    """Distinct pairs with an id."""
    pairs = starter_pairs()
    return pl.DataFrame(
        [
            (f"{n:04}", pairs[n % len(pairs)]["sentence1"], f"{pairs[n % 97]['sentence2']} {n}")
            for n in range(rows)
        ],
        dict.fromkeys(("id", "sentence1", "sentence2"), pl.String),
        orient="row",
    )


def start_scoring(*arguments, **options):
    command = [program("parasure"), "score", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes, **options)


def wait_until(happened, process=None, pause=0.02):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 600
    while not happened():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(pause)


def shards_in(folder):
    return sorted(folder.glob("**/shards/*/*/[0-9]*.f8"))


def pairs_in(shards):
    spans = (shard.stem.split("-") for shard in shards)
    return sum(int(stop) - int(start) for start, stop in spans)
