"""Time and peak memory of `parasure score` with the model's cost taken out.

A copy of the bundle gets an ONNX graph that only averages a small table over the token ids. All
else is the real command in a process of its own: the tokenizer, the calibration, ONNX Runtime, the
resume state and the output.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import polars as pl
from onnx import TensorProto, helper, numpy_helper

from parasure.common.files import read_json, sha256, write_json
from parasure.runtime.manifest import MANIFEST_FILE, TRANSFORMERS_FOLDER, read_manifest
from parasure.runtime.served import ServedModel, reference_logits
from parasure.tables.columns import text_columns
from parasure.tables.reading import read_table
from parasure.text.sentences import is_passage

ROWS_AT_ONCE = 100_000
EVERY_NTH_REPEATS = 20


def without_model(bundle: Path, copy: Path) -> Path:
    shutil.copytree(bundle, copy, ignore=shutil.ignore_patterns("model*"))
    manifest = read_json(copy / MANIFEST_FILE)
    config = read_json(copy / TRANSFORMERS_FOLDER / "config.json")
    table = np.random.default_rng(0).normal(0, 10, (config["vocab_size"], len(config["id2label"])))
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
            helper.make_node("ReduceMean", ["rows"], ["logits"], axes=[1], keepdims=0),
        ],
        "no model",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [None, None])],
        [numpy_helper.from_array(table.astype(np.float32), "table")],
    )
    name = read_manifest(bundle).quickest
    backend = manifest["backends"][name]
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, copy / backend["file"])
    backend.update(sha256=sha256(copy / backend["file"]))
    write_json(copy / MANIFEST_FILE, manifest)
    backend["reference"] = reference_logits(ServedModel(copy, read_manifest(copy), name))
    write_json(copy / MANIFEST_FILE, manifest)
    return copy


def write_pairs(text: Path, rows: int, path: Path, most_distinct: int | None) -> None:
    """The pairs of `text`, with a word and a number that make each text new. Some rows repeat."""
    table = read_table(text)
    table = table.select(text_columns(table, None))
    # A passage would bring in the embedder, which is a model too.
    table = table.filter(
        [not any(is_passage(f"{text} 0 0 0") for text in row) for row in table.rows()]
    )
    first, second = table
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, ROWS_AT_ONCE):
            ids = np.arange(start, min(rows, start + ROWS_AT_ONCE))
            earlier = random.integers(0, ids // EVERY_NTH_REPEATS + 1) * EVERY_NTH_REPEATS
            numbers = np.where(ids % EVERY_NTH_REPEATS == 1, earlier, ids) % (most_distinct or rows)
            digits = pl.Series(numbers // table.height).cast(pl.String)
            rounds = digits.str.replace_many(list("0123456789"), list("bcdfgjnqvz"))
            columns = {
                "id": ids,
                "sentence1": first.gather(numbers % table.height) + " " + rounds,
                "sentence2": second.gather(numbers % table.height)
                + " "
                + pl.Series(numbers).cast(pl.String),
            }
            pl.DataFrame(columns).write_csv(file, include_header=start == 0)


def measure(source: Path, output: Path, bundle: Path) -> dict[str, float]:
    command = [Path(sys.executable).with_name("parasure"), "score", source, "-o", output]
    flags = ["--model", bundle, "--device", "cpu", "--json"]
    began = time.perf_counter()
    with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE) as job:
        assert job.stdout
        printed = job.stdout.read()
        _, status, usage = os.wait4(job.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        raise SystemExit(1)
    counts = json.loads(printed)
    return {
        "rows": counts["rows"],
        "distinct_pairs": counts["distinct_pairs"],
        "seconds": round(seconds, 1),
        "distinct_pairs_per_second": round(counts["distinct_pairs"] / seconds),
        "peak_mb": round(usage.ru_maxrss / 1e6 * (1 if sys.platform == "darwin" else 1024)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=Path("models/spt"))
    parser.add_argument("--text", type=Path, default=Path("data/splits/train.parquet"))
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--output", default="scored.parquet", help="its extension sets the format")
    parser.add_argument(
        "--keep-model", type=int, metavar="PAIRS", help="on this many distinct pairs"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, bundle = Path(name), arguments.model
        if not arguments.keep_model:
            bundle = without_model(bundle, folder / "bundle")
        for rows in arguments.rows:
            write_pairs(arguments.text, rows, folder / "pairs.csv", arguments.keep_model)
            figures = measure(folder / "pairs.csv", folder / arguments.output, bundle)
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
