"""`parasure.compare` and `parasure.report`. The pages' libraries are imported only for a page."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field

from parasure.common.calls import public
from parasure.common.console import say
from parasure.common.errors import DataError
from parasure.conformal.significance import Significance
from parasure.reports.comparison import Comparison
from parasure.scoring.explanations import Explainer
from parasure.scoring.models import Model, as_scorer, location_of
from parasure.scoring.passages.routing import is_passage_pair
from parasure.tables.documents.compared import Compared, compared_documents
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.pages import page_at
from parasure.tables.staging import Data, staging

_MANY_WORDS = 2000  # which take some seconds


@dataclass(frozen=True)
class Page:
    """An HTML page that needs no other file. A notebook shows it in a frame.

    Attributes:
        html: The whole page.
        output: Where it was written, or None.
    """

    html: str = field(repr=False)
    output: PathOrUrl | Location | None

    def _repr_html_(self) -> str:
        size = 'style="width: 100%; height: 45em; border: 0"'
        return f'<iframe sandbox="allow-scripts" {size} srcdoc="{html.escape(self.html)}"></iframe>'


@public
def compare(
    first: Compared,
    second: Compared,
    output: PathOrUrl | None = None,
    *,
    significance: Significance = 0.1,
    model: Model = None,
    explain: bool = True,
    explainer: Explainer | None = None,
    encoding: str | None = None,
) -> Comparison:
    """Say how two texts or documents relate, and what changed in meaning.

    Args:
        first: A text, or the `Path` of a text, Markdown, HTML, Word or PDF file.
        second: The other one, or the newer one.
        output: An HTML file to write, with the two side by side. It implies `explain`.
        significance: The share of prediction sets that may miss the true label.
        model: A `Scorer`, or what `Scorer.load` takes. The default is `models/spt` where that
            exists, and otherwise `general`.
        explain: Whether to say why, and to find the words and sentences that differ.
        explainer: `grounded`, `generated`, or the folder of a generated explainer.
        encoding: That of the files, such as `cp1252`.

    Returns:
        The `prediction`, `prediction_set`, `status`, `explanation` and `changes`.

    Raises:
        ParasureError: A text is blank, a file can't be read, or the model can't be loaded.

    Example:
        >>> parasure.compare("The lake is 3 km long.", "The lake is 5 miles long.").prediction
        'contradiction'
    """
    documents = compared_documents((first, second), encoding)
    page = None if output is None else page_at(output, (d.path for d in documents))
    scorer = as_scorer(model)
    pair = documents[0].text, documents[1].text
    words = [len(text.split()) for text in pair]
    if sum(words) > _MANY_WORDS:
        say(f"Comparing {words[0]:,} words with {words[1]:,}, sentence by sentence.")
    explainer = explainer if explain else None
    rows = scorer.score([pair], significance, explain=explain or bool(page), explainer=explainer)
    row = rows.row(0, named=True)
    if row["status"] == "rejected":
        raise DataError(f"There is {row['reason']}. Give two texts.")
    is_long = is_passage_pair(scorer.bundle.model, pair)
    has_file = any(document.path for document in documents)
    comparison = Comparison(row, documents, scorer.bundle, significance, is_long, has_file)
    if page:
        from parasure.reports.comparison_page import write_comparison

        write_comparison(comparison.placed, comparison.promise, page)
        say(f"{page} has the two side by side.")
    return comparison


@public
def report(
    scored: Data,
    output: PathOrUrl | Location | None = None,
    *,
    rows: int = 300,
    model: Model = None,
    columns: Sequence[str | int] | None = None,
) -> Page:
    """Make a page about scored pairs, with the rows that are most worth a look.

    Args:
        scored: What `score` or `mine` gave, as a table or as a file.
        output: An HTML file to write the page to.
        rows: The most rows to list with their text, up to 5,000.
        model: The model that scored them, if it is not the usual one. It serves to test for drift.
        columns: The names or positions of the two text columns, if they aren't found.

    Returns:
        The page, with a slider for the significance.

    Raises:
        ParasureError: The rows have no results, or `output` is no HTML file's name.

    Example:
        >>> page = parasure.report(parasure.score([("It rains.", "It is raining.")]))
        >>> page.html[:15]
        '<!doctype html>'
    """
    from parasure.reports.scored_page import write_review

    with staging() as staged:
        source, target = staged.source(scored, "scored"), output or staged.folder / "page.html"
        page = write_review(source, target, rows, model=location_of(model), columns=columns)
    return Page(page, output)
