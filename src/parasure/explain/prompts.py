"""What the explainer reads and writes. A change here needs a new `FORMAT_VERSION`."""

import re

from parasure.text.normalise import normalise

FORMAT_VERSION = 1
ABOUT_FILE = "explainer.json"

_OUTPUT = re.compile(r"Label: (\w*)\s*;?\s*(?:Explanation:\s*(.*))?", re.DOTALL)
_LONGEST = 500  # characters of each sentence


def prompt(first: str, second: str) -> str:
    """In the user's order, which an explanation speaks of. T5 has no token for the paper's "<"."""
    one, other = (normalise(text[: 2 * _LONGEST])[:_LONGEST] for text in (first, second))
    return f"How do they relate, and why? First sentence: {one} Second sentence: {other}"


def is_too_long(first: str, second: str) -> bool:
    """Whether the prompt would hold only a part of the pair."""
    return max(len(first), len(second)) > _LONGEST


def output(label: str, explanation: str | None = None) -> str:
    """With an empty explanation, it is the start that the model goes on from."""
    rest = "" if explanation is None else f"; Explanation: {explanation}"
    return f"Label: {label}{rest}".strip()


def parsed(text: str) -> tuple[str, str]:
    """The label and the explanation, each empty if it is missing."""
    found = _OUTPUT.match(text)
    return (found[1], found[2] or "") if found else ("", "")
