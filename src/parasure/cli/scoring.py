"""`parasure compare`, `score` and `report`."""

import gc
import json
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from parasure.cli.options import (
    AsJson,
    Cluster,
    Columns,
    Device,
    Explain,
    Explainer,
    Fast,
    Model,
    Out,
    Precision,
    Significance,
    Sources,
    StateFolder,
    Verbatim,
    loaded_scorer,
    option_groups,
    pair_options,
)

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer
    from parasure.tables.options import ReadOptions

_MANY_WORDS = 2000  # which take some seconds


@option_groups(options=pair_options, scorer=loaded_scorer)
def score(
    *,
    source: Sources,
    output: Out,
    significance: Significance = "0.1",
    scorer: "Scorer",
    explain: Explain = False,
    explainer: Explainer = None,
    options: "ReadOptions",
    verbatim: Verbatim = False,
    state: StateFolder = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Score every pair. After an interruption, the same command resumes."""
    from parasure.scoring.job import score_file

    counts = score_file(
        scorer,
        source,
        output,
        significance,
        verbatim=verbatim,
        options=options,
        state=state,
        cluster=cluster,
        explain=explain,
        explainer=explainer,
    )
    if as_json:
        typer.echo(json.dumps(counts))


def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="A text, or a document's file.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The other one, or the newer one.")],
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="PAGE", help="Also write them side by side, as HTML."
        ),
    ] = None,
    model: Model = None,
    significance: Significance = "0.1",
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
    from parasure.reports.comparison import DocumentComparison
    from parasure.scoring.passages.routing import is_passage_pair

    bundle, pair = scorer.bundle, (documents[0].text, documents[1].text)
    explainer = explainer if explain else None
    words = [len(text.split()) for text in pair]
    if sum(words) > _MANY_WORDS:
        say(f"Comparing {words[0]:,} words with {words[1]:,}, sentence by sentence.")
    results = scorer.score(
        [pair], significance, explain=explain or bool(output), explainer=explainer
    )
    result = results.row(0, named=True)
    if result["status"] == "rejected":
        raise DataError(f"There is {result['reason']}. Give two texts.")
    is_long = is_passage_pair(bundle.model, pair)
    are_files = pair != (first, second)
    if output or (explain and (is_long or are_files)):
        comparison = DocumentComparison(documents, result, bundle.manifest.max_length)
    if explain and (is_long or are_files):
        typer.echo(describe_comparison(comparison, bundle, significance, is_long))
    else:
        typer.echo(describe_pair(result, bundle, significance, is_long))
    if output:
        from parasure.reports.comparison_page import write_comparison

        write_comparison(comparison, promise(bundle, is_long), page)
        say(f"{page} has the two side by side.")


def report(
    scored: Annotated[str, typer.Argument(metavar="SCORED", help="What `score` or `mine` wrote.")],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="PAGE", help="Default: SCORED's name, with .html."),
    ] = None,
    rows: Annotated[
        int,
        typer.Option("--rows", "-n", min=0, max=5000, metavar="N", help="The most rows to list."),
    ] = 300,
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The bundle that scored it, to test a CSV for drift."),
    ] = None,
    columns: Columns = None,
) -> None:
    """Write a page about a scored file, with the rows that are most worth a look."""
    from parasure.reports.scored_page import write_review

    write_review(scored, output, rows, model=model, columns=columns)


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
