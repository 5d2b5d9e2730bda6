"""The lines that end a pipeline run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parasure.common.files import read_json
from parasure.common.labels import LABELS, NONE_FILE

_NOTES_OF_OPTIONAL_STAGES = (
    Path("models/explainer", NONE_FILE),
    Path("reports/stages/explainer.json"),
)


def summarise(metrics: Mapping[str, Any]) -> str:
    """Summarise each model's accuracy, worst class error and set size in one line."""
    lines = [f"Corpus: {metrics['corpus']}. Verifiers: {', '.join(metrics['verifiers'])}."]
    results: dict[str, Any] = {task: metrics[task] for task in LABELS if task in metrics}
    if "fast" in metrics.get("spt", ()):
        results["spt --fast"] = metrics["spt"]["fast"]
    for name, result in results.items():
        conformal = result["conformal"]
        corpus_rows = result["corpus_rows"]
        redraws = conformal["redraws"]
        f1 = f"macro F1 {result['macro_f1']:.3f}"
        if corpus_rows["rows"] != result["rows"]:
            f1 += f" ({corpus_rows['macro_f1']:.3f} on the corpus's own rows)"
        lines.append(
            f"models/{name}: {f1}. At significance {conformal['significance']}, over redraws: "
            f"worst class error {max(redraws['class_error'].values()):.3f}, "
            f"mean set size {redraws['N']:.2f}."
        )
    return "\n".join(lines)


def notices(provenance: Mapping[str, Any]) -> list[str]:
    """List the warnings about a run's split rule and corpus."""
    messages = []
    if (rule := provenance["split"]["rule"]) != "groups":
        messages.append(
            f"Under split.rule: {rule}, test pairs are not drawn like calibration pairs, so the "
            "error on the test split is NOT guaranteed. Redraws mix the two, and can't show that."
        )
    if notice := provenance["corpus"]["notice"]:
        messages.append(notice)
    return messages


def optional_failures() -> list[str]:
    """List a warning for each optional stage that failed, in this run or when it last ran."""
    notes = map(read_json, filter(Path.exists, _NOTES_OF_OPTIONAL_STAGES))
    return [f"warning: {note['failure']}" for note in notes if "failure" in note]
