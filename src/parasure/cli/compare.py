"""`parasure compare`."""

import gc
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

import parasure
from parasure.cli.gate import FailOn, fail
from parasure.cli.options import (
    AsJson,
    Device,
    Explainer,
    Fast,
    Model,
    Precision,
    Significance,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer


def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="A text, or a document's file.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The other one, or the newer one.")],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="PAGE", help="Also write both as an HTML page."),
    ] = None,
    significance: Significance = "0.1",
    fail_on: FailOn = None,
    as_json: AsJson = False,
    model: Model = None,
    fast: Fast = False,
    device: Device = "cpu",  # starting a GPU takes far longer than one pair
    precision: Precision = "auto",
    explain: Annotated[bool, typer.Option(help="Say why, and highlight the words.")] = True,
    explainer: Explainer = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="That of the files, such as cp1252.")
    ] = None,
) -> None:
    """Say how two texts or documents relate, and what changed in meaning."""
    from parasure.cli.compared import texts_or_paths
    from parasure.common.labels import label_list
    from parasure.tables.documents.compared import compared_documents
    from parasure.tables.pages import page_at

    # The model's first use takes minutes, so the arguments are checked before it is loaded.
    documents = compared_documents(texts_or_paths((first, second)), encoding)
    if output:
        page_at(output, (document.path for document in documents))
    scorer = _load_for_one_pair(model, fast, device, precision, explain)
    from parasure.scoring.gate import Gate

    gate = Gate.on(label_list(fail_on), scorer.labels)
    comparison = parasure.compare(
        documents[0],
        documents[1],
        output,
        significance=significance,
        model=scorer,
        explain=explain,
        explainer=explainer,
    )
    if as_json:
        typer.echo(json.dumps(comparison.to_dict() | {"sentence1": first, "sentence2": second}))
    else:
        typer.echo(comparison.describe(partial(typer.style, bold=True)))
    if comparison.prediction in gate.failing:
        fail(f"the prediction is {comparison.prediction}")


def _load_for_one_pair(
    model: str | None, fast: bool, device: str, precision: str, explain: bool
) -> "Scorer":
    """Load a scorer that is never freed, since freeing it takes a tenth of the command's time."""
    from parasure.runtime.backends import BackendOptions
    from parasure.runtime.bundle import Bundle
    from parasure.runtime.engines.hardware import cores
    from parasure.runtime.general import default_model

    with ThreadPoolExecutor(1) as meanwhile:  # ONNX Runtime loads without the GIL
        scoring = meanwhile.submit(import_module, "parasure.scoring.scorer")
        meanwhile.submit(import_module, "parasure.reports.api")
        meanwhile.submit(cores)
        if explain:
            meanwhile.submit(import_module, "parasure.explain.grounded")
        bundle = Bundle.load(
            default_model() if model is None else model, BackendOptions(fast, device, precision)
        )
    scorer: Scorer = scoring.result().Scorer(bundle)
    cycle: list[object] = [scorer]
    cycle.append(cycle)
    gc.freeze()
    return scorer
