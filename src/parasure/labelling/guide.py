"""The drop-down and the guide in a workbook for labelling."""

from collections.abc import Sequence

from parasure.common.labels import (
    CONTRADICTION,
    IMPRECISE,
    IRRELEVANT,
    NOT_PARAPHRASE,
    PARAPHRASE,
    PRECISE,
    RELEVANT,
)
from parasure.tables.workbooks import Form

_MEANINGS = {  # in the order in which to try them
    IRRELEVANT: "The texts share no subject or event.",
    CONTRADICTION: "They can't both be true, however small the conflict.",
    RELEVANT: "They have one subject, but their main statements differ.",
    IMPRECISE: "The main statement is the same, but one has a detail that the other lacks.",
    PRECISE: "They say the same thing, in whatever words.",
    PARAPHRASE: "They make the same main statement, and nothing conflicts.",
    NOT_PARAPHRASE: "They make different statements, or they conflict.",
}


def labelling_form(labels: Sequence[str]) -> Form:
    """Return the form for a sheet that takes these labels, or else yes and no."""
    guide = [
        "In the first tab, choose a label for each row, in the last column.",
        "Work from the top, and skip no hard row. The order is random, so you may stop anywhere.",
        "Judge by the two texts and common knowledge. Their order doesn't matter.",
        "Take the first label that fits:",
        *(f"{label}: {meaning}" for label, meaning in _MEANINGS.items() if label in labels),
        *(label for label in labels if label not in _MEANINGS),
        "If the sheet is only for `parasure select`, you may instead write yes for each row that "
        "you want to keep, and no for each other one.",
    ]
    return Form(list(dict.fromkeys([*labels, "yes", "no"])), guide)
