"""Parasure beside sentence-transformers' CrossEncoder, on the same weights and pairs."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl
from lineup import OURS, PEER, SET_UPS, Contender, ContenderError, exported_peers, line_up
from matmul import measured_rate, operations
from sklearn.metrics import f1_score

from parasure.common.console import progress, say
from parasure.common.errors import short_errors
from parasure.common.files import read_json, write_json
from parasure.common.labels import IRRELEVANT, Pair, as_task
from parasure.corpus.sources.transfer import read_transfer
from parasure.corpus.splits.finished import examples, limit_rows, read_split
from parasure.corpus.splits.schemas import pairs_of
from parasure.runtime.engines import hardware
from parasure.runtime.general import prepared_bundle
from parasure.runtime.manifest import TRANSFORMERS_FOLDER, read_manifest
from parasure.runtime.model_input import model_input
from parasure.runtime.model_uri import is_general
from parasure.text.normalise import canonical_pair
from parasure.text.tokens import PairEncoder

_JOINED = 4
_MOST_F1_LOST = 0.01
_SECONDS_TO_SETTLE = 0.3  # the last contender's threads spin for a while
_GPU_TIMES = 16  # as many pairs, since a GPU is through the test split in a moment


def one_long_pair(group: list[Pair], encoder: PairEncoder) -> Pair:
    """Join some pairs into one that is read whole: each text is one sentence, and both fit."""
    sides = [
        re.sub(r"[.!?]+(?=\W*(\s|$))", ";", " ".join(side)).split()
        for side in zip(*group, strict=True)
    ]
    # There must be room for the number that a copy gets.
    while encoder.encode([(" ".join(sides[0]), " ".join([*sides[1], "0 0"]))])[0].truncated:
        max(sides, key=len).pop()
    return " ".join(sides[0]), " ".join(sides[1])


def mixed_pairs(rows: int) -> list[Pair]:
    """Some of each slice of the transfer benchmark's reporting part, in random order."""
    if not rows:
        return []
    return pairs_of(read_transfer("reporting", rows).sample(fraction=1, shuffle=True, seed=0))


def workloads(
    pairs: list[Pair], mixed: list[Pair], encoder: PairEncoder, rounds: int, times: int
) -> dict[str, list[list[Pair]]]:
    """For each kind of text, each round's pairs. They are normalised, which spares the peer."""
    groups = [pairs[start : start + _JOINED] for start in range(0, len(pairs), _JOINED)]
    kinds = {
        "corpus": pairs,
        **({"mixed": mixed} if mixed else {}),
        "long": [one_long_pair(group, encoder) for group in groups[: 12 * rounds]],
    }
    found = {}
    for kind, own in kinds.items():
        # Parasure computes a repeated pair once, so copies get a number.
        copies = [(a, f"{b} {n}" if n else b) for n in range(times) for a, b in own]
        parts = np.array_split(np.arange(len(copies)), rounds)
        found[kind] = [[canonical_pair(*copies[row]) for row in part] for part in parts]
    return found


def race(
    contenders: list[Contender], work: dict[str, list[list[Pair]]], rounds: int
) -> tuple[dict[str, dict[str, list[Any]]], dict[str, list[float]]]:
    """Each contender's answers by length, and the processor's rates, taken between rounds."""
    answers = {each.name: {kind: [] for kind in work} for each in contenders}
    rates: dict[str, list[float]] = {"int8": [], "float32": []}
    with progress("Racing", rounds * len(work) * len(contenders), "run") as bar:
        for number in range(rounds):
            for kind, parts in work.items():
                for each in contenders[:: -1 if number % 2 else 1]:
                    time.sleep(_SECONDS_TO_SETTLE)
                    answers[each.name][kind].append(each.score(parts[number]))
                    bar.update()
                for precision, found in rates.items():
                    found.append(measured_rate(precision))
    return answers, rates


def figures(answers: dict[str, list[Any]], peer: dict[str, list[Any]], test: pl.DataFrame) -> Any:
    found: dict[str, Any] = {"pairs_per_second": {}, "times_the_peer": {}}
    for kind, runs in answers.items():
        pairs, seconds = sum(len(r["labels"]) for r in runs), sum(r["seconds"] for r in runs)
        ratios = [p["seconds"] / r["seconds"] for p, r in zip(peer[kind], runs, strict=True)]
        found["pairs_per_second"][kind] = pairs / seconds
        found["times_the_peer"][kind] = {"median": median(ratios), "rounds": ratios}
    labels = [label for run in answers["corpus"] for label in run["labels"]][: test.height]
    own = test.with_columns(predicted=pl.Series(labels)).filter(origin="corpus")
    scored = sorted(set(own["truth"]) - {IRRELEVANT})
    found["macro_f1"] = f1_score(own["truth"], own["predicted"], labels=scored, average="macro")
    return found


def against_the_best(contenders: dict[str, Any]) -> dict[str, Any]:
    """For each kind of text, our ratio to the peer's quickest set-up that keeps its accuracy."""
    least = contenders[PEER]["macro_f1"] - _MOST_F1_LOST
    peers = [
        n for n, each in contenders.items() if n.startswith(PEER) and each["macro_f1"] >= least
    ]
    found = {}
    for kind, ours in contenders[OURS]["pairs_per_second"].items():
        rate, best = max((contenders[name]["pairs_per_second"][kind], name) for name in peers)
        found[kind] = {"peer": best, "ratio": ours / rate}
    return found


def cold_compare(bundle: Path, times: int) -> float:
    command = [Path(sys.executable).with_name("parasure"), "compare", "It rains.", "It pours."]
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        subprocess.run([*command, "--model", bundle], check=True, capture_output=True)
        seconds.append(time.perf_counter() - began)
    return median(seconds)


def measure(arguments: argparse.Namespace, device: str, scratch: Path) -> dict[str, Any]:
    bundle, rounds = Path(arguments.model).resolve(), arguments.rounds
    if is_general(arguments.model):
        bundle = prepared_bundle(device, fast=device == "cpu")
    manifest = read_manifest(bundle)
    task, folder = as_task(manifest.task), bundle / TRANSFORMERS_FOLDER
    test, train = (read_split(name, task, arguments.splits) for name in ("test", "train"))
    test = limit_rows(test, arguments.rows)
    rows = examples(test, task)
    test = test.with_columns(truth=pl.Series(rows.labels).gather(rows.truth))
    samples = [canonical_pair(*pair) for pair in pairs_of(train)[:: max(1, train.height // 300)]]
    is_cpu = device.endswith("cpu")
    encoder = PairEncoder(folder, manifest.max_length)
    work = workloads(
        rows.pairs, mixed_pairs(arguments.mixed), encoder, rounds, 1 if is_cpu else _GPU_TIMES
    )

    contenders = line_up(bundle, device, arguments.set_ups)
    if device == "cpu" and arguments.peer_python.exists():
        contenders += exported_peers(
            bundle, arguments.peer_python, samples, scratch, arguments.set_ups
        )
    config = SimpleNamespace(**read_json(folder / "config.json"))
    for peer in (each for each in contenders if not each.name.startswith(OURS)):
        peer.prepare = partial(model_input, config=config)
    start_up, failed = {}, {}
    with ExitStack() as running:
        for each in contenders:
            running.callback(each.stop)
            try:
                start_up[each.name] = each.start(scratch / "contender.log")
                each.tune(samples[:64] if is_cpu else samples * 4)
            except ContenderError as error:
                if each.name in (OURS, PEER):
                    raise SystemExit(f"error: {each.name} failed: {error}") from error
                failed[each.name] = str(error)
        contenders = [each for each in contenders if each.name not in failed]
        answers, rates = race(contenders, work, rounds)

    whole = {kind: [pair for part in parts for pair in part] for kind, parts in work.items()}
    result = {
        "device": device,
        "processor": hardware.processor(),
        "gpu": contenders[0].last["hardware"] if device != "cpu" else None,
        "cores": hardware.cores(),
        "tokens": {k: np.mean([len(p.ids) for p in encoder.encode(v)]) for k, v in whole.items()},
        "failed": failed,
        "contenders": {
            each.name: {
                **figures(answers[each.name], answers[PEER], test),
                "start_up_seconds": start_up[each.name],
                "batch_size": None if each.name.startswith(OURS) else each.batch_size,
                **{key: each.last[key] for key in ("peak_mb", "about")},
            }
            for each in contenders
        },
    }
    result["against_the_best"] = against_the_best(result["contenders"])
    if device == "cpu":
        result["cold_compare_seconds"] = cold_compare(bundle, 2 * rounds - 1)
        result["matmul"] = {}
        needed = operations(folder, manifest.max_length, whole["corpus"])
        for each in contenders if needed else ():
            backend = manifest.backends.get(each.last["about"])
            if backend and not backend.cascade:
                reached = needed / sum(run["seconds"] for run in answers[each.name]["corpus"])
                rate = median(rates[backend.precision])
                result["matmul"][backend.precision] = {"rate": rate, "share": reached / rate}
    return result


def render(result: dict[str, Any]) -> str:
    lengths = [f"{kind} ({tokens:.0f} tokens)" for kind, tokens in result["tokens"].items()]
    heads = [f"on {result['gpu'] or 'the CPU'}", *lengths, "macro F1", "start-up, s", "peak MB"]
    rows = [heads, ["---"] * len(heads)]
    for name, each in result["contenders"].items():
        speeds = [
            f"{rate:,.0f} ({each['times_the_peer'][kind]['median']:.1f}x)"
            for kind, rate in each["pairs_per_second"].items()
        ]
        rest = f"{each['macro_f1']:.3f} {each['start_up_seconds']:.1f} {each['peak_mb']:,.0f}"
        rows.append([name, *speeds, *rest.split()])
    lines = [f"{result['cores']} cores of {result['processor']}. Pairs a second:", ""]
    lines += [f"| {' | '.join(row)} |" for row in rows] + [""]
    lines += [f"{name} didn't run: {why}" for name, why in result["failed"].items()]
    lost = result["contenders"][PEER]["macro_f1"] - result["contenders"][OURS]["macro_f1"]
    if lost > _MOST_F1_LOST:
        lines.append(f"Parasure loses {lost:.3f} of macro F1, which would rule out a peer.")
    for kind, each in result["against_the_best"].items():
        lines.append(f"On {kind} text, Parasure is {each['ratio']:.1f} times {each['peer']}.")
    for precision, each in result.get("matmul", {}).items():
        lines.append(
            f"In {precision}, Parasure reaches {each['share']:.0%} of the processor's "
            f"{each['rate'] / 1e9:.0f} billion operations a second."
        )
    if seconds := result.get("cold_compare_seconds"):
        lines.append(f"`parasure compare` takes {seconds:.2f} s from a cold process.")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="models/spt", help="a bundle, or general")
    parser.add_argument("--splits", type=Path, default=Path("data/splits"))
    parser.add_argument("--rounds", type=int, choices=range(1, 11), default=3)
    parser.add_argument("--rows", type=int, help="score a sample of this many test pairs")
    parser.add_argument(
        "--mixed", type=int, default=0, metavar="ROWS", help="of each transfer slice"
    )
    parser.add_argument("--device", nargs="+", default=["cpu", *filter(None, [hardware.gpu()])])
    parser.add_argument("--set-ups", nargs="*", choices=SET_UPS, default=SET_UPS, help="the peer's")
    parser.add_argument("--peer-python", type=Path, default=Path(".venv/peer/bin/python"))
    parser.add_argument("--output", type=Path, default=Path("reports/benchmarks/scoring.json"))
    arguments, results = parser.parse_args(), []
    if not arguments.peer_python.exists():
        say(f"Without {arguments.peer_python}, the peer's ONNX and OpenVINO forms are left out.")
    for device in arguments.device:
        with short_errors(), tempfile.TemporaryDirectory() as scratch:
            results.append(measure(arguments, device, Path(scratch)))
        write_json(arguments.output, results)
        print(render(results[-1]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
