"""`parasure compare`."""

import gc
import json
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from parasure.cli.gate import FAILED, FailOn
from parasure.cli.options import (
    AsJson,
    Device,
    Explainer,
    Fast,
    Model,
    Precision,
    Significance,
    comma_separated,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer

_MANY_WORDS = 2000  # which take some seconds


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
    from parasure.cli.compared import check_page_is_new, compared_documents
    from parasure.cli.descriptions import describe_comparison, describe_pair, promise
    from parasure.common.console import say
    from parasure.common.errors import DataError
    from parasure.tables.options import from_flags

    documents = compared_documents((first, second), from_flags(encoding=encoding).encoding)
    if output:
        from parasure.reports.html import page_at

        check_page_is_new(page := page_at(output), (first, second))
    scorer = _load_for_one_pair(model, fast, device, precision, explain)
    from parasure.scoring.gate import Gate
    from parasure.scoring.passages.routing import is_passage_pair

    gate = Gate.on(comma_separated(fail_on), scorer.labels)
    bundle, pair = scorer.bundle, (documents[0].text, documents[1].text)
    words = [len(text.split()) for text in pair]
    if sum(words) > _MANY_WORDS:
        say(f"Comparing {words[0]:,} words with {words[1]:,}, sentence by sentence.")
    explainer = explainer if explain else None
    explain = explain or bool(output)
    results = scorer.score([pair], significance, explain=explain, explainer=explainer)
    result = results.row(0, named=True)
    if result["status"] == "rejected":
        raise DataError(f"There is {result['reason']}. Give two texts.")
    is_long = is_passage_pair(bundle.model, pair)
    lists_changes = explain and (is_long or pair != (first, second))
    if lists_changes or output or (explain and as_json):
        from parasure.reports.comparison import DocumentComparison

        comparison = DocumentComparison(documents, result, bundle.manifest.max_length)
    if as_json:
        record = comparison.record() if explain else result
        given = {"sentence1": first, "sentence2": second, "model": bundle.name}
        typer.echo(json.dumps(record | given))
    elif lists_changes:
        typer.echo(describe_comparison(comparison, bundle, significance, is_long))
    else:
        typer.echo(describe_pair(result, bundle, significance, is_long))
    if output:
        from parasure.reports.comparison_page import write_comparison

        write_comparison(comparison, promise(bundle, is_long), page)
        say(f"{page} has the two side by side.")
    if result["prediction"] in gate.failing:
        say(f"Failed: the prediction is {result['prediction']}, by --fail-on.")
        raise typer.Exit(FAILED)


def _load_for_one_pair(
    model: str | None, fast: bool, device: str, precision: str, explain: bool
) -> "Scorer":
    """Load a scorer that is never freed, since freeing it takes a tenth of the command's time."""
    from parasure.runtime.backends import BackendOptions
    from parasure.runtime.bundle import Bundle
    from parasure.runtime.general import default_model

    with ThreadPoolExecutor(1) as meanwhile:  # ONNX Runtime loads without the GIL
        scoring = meanwhile.submit(import_module, "parasure.scoring.scorer")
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
