"""What counts as an exact copy of a text."""

from parasure.common.unicode import composed

_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u00ad\u200b\u2060\ufeff"),  # invisible, and brought along by pasting
    }
)


def copy_key(text: str) -> str:
    """Return a key that two texts share only if nothing but typography tells them apart.

    It ignores the form of quotes, accents and line ends, and how wide a space is. Unlike the
    model's normalisation, it keeps indentation and whether there is a space at all, as in
    `rm -r / tmp` and `rm -r /tmp`.
    """
    if not text.isascii():
        text = composed(text.translate(_TYPOGRAPHY))
    first, *later = text.strip().splitlines() or [""]
    lines = (indentation(line) + " ".join(line.split()) for line in later)
    return "\n".join([" ".join(first.split()), *(line.rstrip() for line in lines)])


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
