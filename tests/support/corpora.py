"""Files with the layout and the sizes of MRPC and PAWS, and sentences of our own."""

import json

import polars as pl

from parasure.corpus.sources.ingest import annotation_key
from support.workspace import ROOT

MRPC_HEADER = "\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String"
CLASSES = ("precise", "imprecise", "relevant", "contradiction")


def starter_pairs():
    lines = (ROOT / "data/annotations/starter_pairs.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def mrpc_rows():
    """Quality, two ids and two sentences. Some open a quote and never close it, as MRPC's do."""
    return [
        (n % 2, n, n + 10_000, '"' * (n % 7 == 0) + f"Ferry {n} didn't sail.", f"Boat {n} is late.")
        for n in range(5801)
    ]


def write_tsv(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [header, *("\t".join(map(str, row)) for row in rows)]
    path.write_text("".join(f"{line}\r\n" for line in lines if line), encoding="utf-8")


def write_mrpc(folder):
    rows = mrpc_rows()
    write_tsv(folder / "msr_paraphrase_train.txt", MRPC_HEADER, rows[:4076])
    write_tsv(folder / "msr_paraphrase_test.txt", MRPC_HEADER, rows[4076:])
    write_tsv(folder / "dev_ids.tsv", "", [row[1:3] for row in rows[3668:4076]])


def write_glue(folder):
    rows = [(*row[:3], row[3].replace("'t", " 't"), row[4][:-1] + " .") for row in mrpc_rows()]
    write_tsv(folder / "train.tsv", MRPC_HEADER, rows[:3668])
    write_tsv(folder / "dev.tsv", MRPC_HEADER, rows[3668:4076])
    write_tsv(folder / "msr_paraphrase_test.txt", MRPC_HEADER, rows[4076:])


def write_mrpc_labels(annotations):
    rows = [(annotation_key(*row[3:]), CLASSES[row[1] % 4]) for row in mrpc_rows()]
    write_tsv(annotations / "mrpc_spt_labels.tsv", "pair_key\tlabel", rows)


def paws_rows(first, count):
    return [
        (n, f"Bus {n} runs from Aln to Bute .", f"Bus {n} runs {route} .", n % 2)
        for n in range(first, first + count)
        for route in ["to Bute from Aln" if n % 2 else "from Bute to Aln"]
    ]


def write_paws(folder):
    for name, first in (("dev", 0), ("test", 8000)):
        write_tsv(folder / f"{name}.tsv", "id\tsentence1\tsentence2\tlabel", paws_rows(first, 8000))


def write_hub_data_set(folder, config, splits):
    """A data set repository as the Hub has it: Parquet files, and a card that names the config."""
    (folder / config).mkdir(parents=True)
    card = ["---", "configs:", f"- config_name: {config}", "  data_files:"]
    for name, table in splits.items():
        table.write_parquet(folder / config / f"{name}-00000-of-00001.parquet")
        card += [f"  - split: {name}", f"    path: {config}/{name}-*"]
    (folder / "README.md").write_text("\n".join([*card, "---", ""]))


def write_hub_mrpc(folder):
    rows = [(row[3], row[4], row[0], row[1]) for row in mrpc_rows()]
    table = pl.DataFrame(rows, ["sentence1", "sentence2", "label", "idx"], orient="row")
    splits = {"train": table[:3668], "validation": table[3668:4076], "test": table[4076:]}
    write_hub_data_set(folder, "mrpc", splits)
