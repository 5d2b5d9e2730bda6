"""Programs that follow the manual of version 0.1.0: its imports, flows, commands and options."""

import inspect
import json
from pathlib import Path
from pkgutil import resolve_name

import polars as pl
import pytest
import typer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from parasure import ParasureError, Scorer
from parasure.cli.main import app
from parasure.flows.scoring import score
from parasure.runtime.model_input import model_input

FILES = Path(__file__).parent / "files"
COMMANDS = json.loads((FILES / "commands.json").read_text())
FLOWS = json.loads((FILES / "flows.json").read_text())
SCORED = "inbox-output/pairs.csv.parquet"  # pairs.csv, by the binary bundle
# The first row is the only one that these leave with one label.
SIGNIFICANCE = {"default": 0.1, "not_paraphrase": 0.3}
STATUSES = ["decided", "ambiguous", "ambiguous", "rejected"]


def assert_has_the_released_values(new):
    old = pl.read_parquet(SCORED)
    assert new["prediction"].equals(old["prediction"])
    for name in ("prob_paraphrase", "p_paraphrase", "p_not_paraphrase"):
        assert new[name].to_list() == pytest.approx(old[name].to_list(), abs=1e-5)


def test_the_scorer_takes_its_documented_arguments():
    scorer = Scorer.load("binary", fast=False, device="cpu", precision="float32")
    table = pl.read_csv("pairs.csv").select(a="sentence1", b="sentence2")
    assert_has_the_released_values(scorer.score(table.rows(), significance=0.1))
    scored = scorer.score(
        table, significance=SIGNIFICANCE, columns=("a", "b"), progress=True, explain=True
    )
    assert scored["status"].to_list() == STATUSES
    assert {"μg", "mg"} <= set(" ".join(each["text"] for each in scored["evidence"][1]).split())


def test_an_expected_failure_is_a_parasure_error():
    with pytest.raises(ParasureError, match="no-such-bundle"):
        Scorer.load("no-such-bundle")


def test_the_scoring_flow_takes_its_documented_arguments():
    pl.read_csv("pairs.csv", infer_schema=False).write_csv("semicolons.csv", separator=";")
    counts = score.fn(  # the flow's own function, which needs no Prefect server
        **score.validate_parameters(
            {"source": "semicolons.csv", "output": "new.parquet", "model": "binary"}
            | {"significance": SIGNIFICANCE, "options": {"separator": ";"}, "cluster": None}
            | {"fast": False, "device": "cpu", "precision": "float32"}
            | {"verbatim": True, "state": "state"}
        )
    )
    assert counts["rows"] == 4
    assert counts["status"] == {"decided": 1, "ambiguous": 2, "outlier": 0, "rejected": 1}
    new = pl.read_parquet("new.parquet")
    assert (new.schema, new["status"].to_list()) == (pl.read_parquet(SCORED).schema, STATUSES)
    assert_has_the_released_values(new)


@pytest.mark.parametrize(("task", "scored"), [("binary", SCORED), ("spt", "scored.parquet")])
def test_the_bare_model_gives_the_released_probabilities(task, scored):
    model = AutoModelForSequenceClassification.from_pretrained(f"{task}/transformers")
    tokenizer = AutoTokenizer.from_pretrained(f"{task}/transformers")
    old, manifest = pl.read_parquet(scored)[0], json.loads(Path(task, "manifest.json").read_text())
    texts = model_input(old["sentence1"].item(), old["sentence2"].item(), model.config)
    # Unlike BERT's own class, this tiny tokenizer gives segments only when asked.
    inputs = tokenizer(*texts, truncation=True, return_token_type_ids=True, return_tensors="pt")
    logits = model(**inputs).logits[0]
    temperature = manifest["backends"]["onnx-float32"]["calibration"]["temperature"]
    expected = [old[f"prob_{label}"].item() for label in manifest["labels"]]
    assert (logits / temperature).softmax(0).tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("path", FLOWS)
def test_a_flow_keeps_its_name_and_the_order_of_its_parameters(path):
    flow, old = resolve_name(path), FLOWS[path]
    parameters = list(inspect.signature(flow.fn).parameters)[: len(old["parameters"])]
    assert {"name": flow.name, "parameters": parameters} == old


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_arguments_and_options(name):
    old, parameters = COMMANDS[name], typer.main.get_command(app).commands[name].params
    options = [each for each in parameters if each.param_type_name == "option"]
    is_flag = {word: each.is_flag for each in options for word in each.opts + each.secondary_opts}
    assert [word for word in old["flags"] if not is_flag.get(word, False)] == []
    assert [word for word in old["options"] if is_flag.get(word, True)] == []
    assert all({*each.opts} & {*old["required"]} for each in options if each.required)
    assert [each.nargs for each in parameters if each not in options] == old["arguments"]
