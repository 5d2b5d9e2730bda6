"""How many planted leaks `parasure leaks` finds beside its peers, and its cost on a large set."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from parasure import Scorer
from parasure.common.errors import short_errors
from parasure.corpus.sources.general import read_general
from parasure.mining.leaks.items import words
from parasure.mining.leaks.job import find_leaks
from parasure.runtime.embedder import embed

FOLDER = Path(__file__).with_name("leaks")
GENERAL = read_general(Path(__file__).parents[1] / "data/annotations")
_TEXTS = GENERAL.filter(split="train")["sentence1"].unique(maintain_order=True)
FILLER = _TEXTS.filter(_TEXTS.str.contains(r"^[A-Z].*[.?!]$")).to_list()
N_GRAM = 13
Item = dict[str, Any]


def buried(text: str, seed: int) -> str:
    """Put a text three quarters of the way through 80 other texts."""
    others = [FILLER[n] for n in np.random.default_rng(seed).integers(len(FILLER), size=80)]
    return " ".join([*others[:60], text, *others[60:]])


def disguised(item: Item, number: int) -> Item:
    """Return a record with the item's own words, in one of six ways."""
    text, answer = item["item"], item["answer"]
    turns = [{"role": "user", "content": text}, {"role": "assistant", "content": answer}]
    return (
        {"text": textwrap.fill(text, 40)},
        {"text": text.upper()},
        {"text": f"Below is a task. Complete it.\n\n### Instruction:\n{text}\n\n### Response:"},
        {"text": f"{text} {answer}"},
        {"messages": turns},
        {"text": buried(text, number)},
    )[number % 6]


# Each makes the training record for an item. Every training set also has the items' neighbours.
FORMS: dict[str, Callable[[Item, int], Item]] = {
    "the same words": disguised,
    "paraphrase": lambda item, n: {"text": item["paraphrase"] + f" {item['answer']}" * (n % 2)},
    "buried paraphrase": lambda item, n: {"text": buried(item["paraphrase"], n)},
    "variant": lambda item, n: {"text": item["variant"]},
    "clean": lambda item, n: {"text": buried("", n)},
}


def training_set(items: Sequence[Item], form: str) -> list[Item]:
    neighbours = [{"text": text} for item in items for text in item["neighbours"]]
    return [*neighbours, *(FORMS[form](item, number) for number, item in enumerate(items))]


def text_of(record: Item) -> str:
    return record.get("text") or " ".join(turn["content"] for turn in record["messages"])


def by_parasure(scorer: Scorer, items: list[Item], records: list[Item]) -> pl.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        test, train, output = (Path(name, f"{each}.jsonl") for each in ("test", "train", "out"))
        pl.DataFrame({"text": [item["item"] for item in items]}).write_ndjson(test)
        train.write_text("\n".join(map(json.dumps, records)))
        find_leaks(scorer, [test], [train], output)
        return pl.read_ndjson(output, infer_schema_length=None)


def by_n_grams(items: list[Item], records: list[Item]) -> list[bool]:
    """Flag an item that shares 13 words in a row with a record, or all of its own if fewer."""
    everything = " | ".join(f" {' '.join(words(text_of(record)))} " for record in records)

    def is_shared(split: list[str]) -> bool:
        starts = range(max(1, len(split) - N_GRAM + 1))
        return any(f" {' '.join(split[at : at + N_GRAM])} " in everything for at in starts)

    return [is_shared(words(item["item"])) for item in items]


def cosines(items: list[Item], form: str) -> np.ndarray:
    """Return each item's cosine with its nearest training record."""
    records = list(map(text_of, training_set(items, form)))
    return (embed([item["item"] for item in items]) @ embed(records).T).max(axis=1)


def cosine_threshold(items: list[Item]) -> float:
    """Choose the one at which 5% of these items are flagged when none has leaked."""
    return float(np.quantile(cosines(items, "clean"), 0.95))


def accuracy(arguments: argparse.Namespace) -> None:
    def read(part: str) -> list[Item]:
        return pl.read_ndjson(FOLDER / f"{part}.jsonl", n_rows=arguments.rows).to_dicts()

    scorer, everything = Scorer.load(arguments.model), read(arguments.part)
    threshold = cosine_threshold(read("development"))
    lines = [f"| flagged | items | Parasure | 13-gram | cosine from {threshold:.2f} | verdicts |"]
    for form in FORMS:
        items = [item for item in everything if form != "variant" or item["variant"]]
        records = training_set(items, form)
        found = by_parasure(scorer, items, records)
        flags = found["verdict"] != "clean", by_n_grams(items, records)
        shares = [np.mean(list(each)) for each in (*flags, cosines(items, form) >= threshold)]
        verdicts = dict(found["verdict"].value_counts(sort=True).rows())
        cells = " | ".join(f"{share:.1%}" for share in shares)
        lines.append(f"| {form} | {len(items)} | {cells} | {verdicts} |")
        if arguments.verbose:
            wrong = found.filter(flags[0] == (form == "clean"))
            print(*wrong.select("text", "train_text", "similarity").rows(), sep="\n")
    print(*lines, sep="\n")


def scale(arguments: argparse.Namespace) -> None:
    """Run the command in a process of its own. A tenth of the items are put into the records."""
    held_out = GENERAL.filter(pl.col("split") != "train")
    items = pl.concat([held_out["sentence2"], held_out["sentence1"]]).unique(maintain_order=True)
    items = items.head(arguments.rows or 1000).to_list()
    generator, filler = np.random.default_rng(0), pl.Series(FILLER)
    drawn = [filler.gather(generator.integers(len(filler), size=arguments.records)) for _ in "abc"]
    records = drawn[0] + " " + drawn[1] + " " + drawn[2]
    places = generator.choice(arguments.records, len(items[::10]), replace=False)
    records = records.scatter(places, records.gather(places) + " " + pl.Series(items[::10]))
    with tempfile.TemporaryDirectory() as name:
        test, train, output = (Path(name, f"{each}.parquet") for each in ("test", "train", "out"))
        pl.DataFrame({"text": items}).write_parquet(test)
        records.to_frame("text").write_parquet(train)
        size = records.str.len_bytes().sum()
        del drawn, records  # or they would count towards the peak of the new process
        command = [Path(sys.executable).with_name("parasure"), "leaks", test, "--against", train]
        began = time.perf_counter()
        job = subprocess.Popen([*command, "-o", output, "--model", arguments.model])
        _, job.returncode, usage = os.wait4(job.pid, 0)
        seconds = time.perf_counter() - began
        found = (pl.read_parquet(output)["verdict"][::10] != "clean").sum()
    peak = usage.ru_maxrss / 1e6 * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{len(items):,} items, {arguments.records:,} records, {size / 1e6:,.0f} MB of text: "
        f"{seconds:.0f} s, {peak:,.0f} MB, {found} of {len(places)} planted items found"
    )


def main() -> None:
    measures = {"accuracy": accuracy, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=list(measures))
    parser.add_argument("--model", default="general")
    parser.add_argument("--part", choices=["development", "measuring"], default="measuring")
    parser.add_argument("--rows", type=int, help="take the first items")
    parser.add_argument("--records", type=int, default=1_000_000, help="for scale")
    parser.add_argument("--verbose", action="store_true", help="print each error")
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)


if __name__ == "__main__":
    with short_errors():
        main()
