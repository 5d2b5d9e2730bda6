"""Set both papers' tables beside ours, from the results that are there. The rest is "not run"."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from parasure.common.console import say
from parasure.common.errors import short_errors
from parasure.common.files import read_json, replacing
from parasure.common.labels import NOT_PARAPHRASE, PARAPHRASE, PARAPHRASE_TYPES
from study.settings import Study

OUTPUT, PIPELINE = Path("reports/papers.md"), Path("../reports")
OTHER_LABELS = (
    "**These rest on different labels.** The paper's are not public, and ours are model-labelled."
)
Figures = Sequence[float | None] | None


def found(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = read_json(path) if path.exists() else {}
    return content


def picked(figures: dict[str, Any] | None, *keys: str) -> Figures:
    return [figures[key] for key in keys] if figures and set(keys) <= set(figures) else None


def table(title: str, note: str, head: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(figures: str | Figures) -> str:
        if figures is None or isinstance(figures, str):
            return "not run" if figures is None else figures
        return " / ".join(
            "not given" if each is None else f"{each:.{3 if each < 10 else 1}f}" for each in figures
        )

    lines = (f"| {' | '.join(map(cell, row))} |" for row in (head, ["---"] * len(head), *rows))
    return "\n".join([f"## {title}", "", note, "", *lines, ""])


def conformal(published: dict[str, Figures], setups: Iterable[str]) -> str:
    own = {f"here, set-up {s}": found(Path(f"reports/{s}/metrics.json")) for s in setups}
    rows = (
        [name, theirs, *(picked(each.get(name), "macro_f1", "S", "OF") for each in own.values())]
        for name, theirs in published.items()
    )
    note = "Macro F1 / S / OF on MRPC's official split, with its human binary labels."
    return table("Conformal predictors", note, ["", "the paper", *own], rows)


def splits(published: dict[str, float | None], setup: str) -> str:
    rows = (
        [rule, [theirs], picked(found(Path(f"reports/splits/{setup}-{rule}.json")), "accuracy")]
        for rule, theirs in published.items()
    )
    note = "Test accuracy on MRPC's human binary labels."
    return table("Splits", note, ["rule", "the paper", "here"], rows)


def classifiers(published: dict[str, Figures], pipeline: dict[str, Any] | None) -> str:
    keys = ("accuracy", "macro_f1")
    rows = [
        [f"DeBERTa-v3-{name}", theirs, picked(found(Path(f"reports/baselines/{name}.json")), *keys)]
        for name, theirs in published.items()
    ]
    rows.append(["Parasure", [None], picked(pipeline, *keys)])
    note = f"Accuracy / five-class macro F1. {OTHER_LABELS}"
    return table("Five-class models", note, ["", "the paper", "here"], rows)


def audit(published: dict[str, Figures], own: dict[str, Any]) -> str:
    def shares(label: str) -> Figures:
        if label not in own.get("nli", ()) or "paws" not in own:
            return None
        agreeing = PARAPHRASE if label in PARAPHRASE_TYPES else NOT_PARAPHRASE
        nli = own["nli"][label]
        return [own["paws"][label][agreeing], nli["entailment"], nli["contradiction"]]

    rows = ([label, theirs, shares(label)] for label, theirs in published.items())
    note = f"PAWS agrees / NLI entailment / NLI contradiction. {OTHER_LABELS}"
    return table("The audit", note, ["label", "the paper", "here"], rows)


def explainer(published: dict[str, float | None], own: dict[str, Any]) -> str:
    rows = ([name, [theirs], picked(own, name)] for name, theirs in published.items())
    note = f"{OTHER_LABELS} The explanations are other texts too."
    return table("The explainer", note, ["", "the paper", "here"], rows)


with short_errors():
    study, papers = Study.read(), YAML(typ="safe").load(Path("published.yaml").read_text())
    metrics = found(PIPELINE / "metrics.json")
    on_mrpc = metrics.get("corpus") == "mrpc"  # a run on another corpus is no comparison
    stages = {
        name: found(PIPELINE / f"stages/{name}.json") if on_mrpc else {}
        for name in ("audit", "explainer")
    }
    parts = [
        "# The papers' tables, beside ours\n",
        conformal(papers["conformal"], study.setups),
        splits(papers["splits"], study.setup),
        classifiers(papers["baselines"], metrics["spt"] if on_mrpc else None),
        audit(papers["audit"], stages["audit"]),
        explainer(papers["explainer"], stages["explainer"]),
    ]
    with replacing(OUTPUT) as aside:
        aside.write_text("\n".join(parts))
    say(f"Wrote studies/{OUTPUT}.")
