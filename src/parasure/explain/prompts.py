"""What the explainer reads and writes. A change here needs a new `FORMAT_VERSION`."""

import re

from parasure.text.normalise import normalise

FORMAT_VERSION = 1
ABOUT_FILE = "explainer.json"

_OUTPUT = re.compile(r"Label: (\w*)\s*;?\s*(?:Explanation:\s*(.*))?", re.DOTALL)
_LONGEST = 500  # characters of each sentence


def prompt(first: str, second: str) -> str:
    """Return the explainer's input for a pair.

    The sentences keep the user's order, to which an explanation refers. The paper's "<" is left
    out, because T5 has no token for it.
    """
    one, other = (normalise(text[: 2 * _LONGEST])[:_LONGEST] for text in (first, second))
    return f"How do they relate, and why? First sentence: {one} Second sentence: {other}"


def is_too_long(first: str, second: str) -> bool:
    """Return whether the prompt would hold only a part of the pair."""
    return max(len(first), len(second)) > _LONGEST


def output(label: str, explanation: str | None = None) -> str:
    """Return the text that the explainer should write for a label and an explanation.

    With an empty explanation, it is the start of that text, for the model to continue.
    """
    rest = "" if explanation is None else f"; Explanation: {explanation}"
    return f"Label: {label}{rest}".strip()


def parsed(text: str) -> tuple[str, str]:
    """Split the explainer's output into its label and its explanation. A missing one is ""."""
    match = _OUTPUT.match(text)
    return (match[1], match[2] or "") if match else ("", "")
