"""What counts as an exact copy of a text."""

import re

from parasure.common.unicode import composed

_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u00ad\u200b\u2060\ufeff"),  # invisible, and brought along by pasting
    }
)
_QUOTED_SPACE = re.compile(
    r"""(?<=[(=\[,]["'])[ \t]+(?=["'])|(?<=[=,] ["'])[ \t]+(?=["'])"""
)  # in code


def copy_key(text: str) -> str:
    """Return a key that two texts share only if nothing but typography tells them apart.

    It ignores the form of quotes, accents and line ends, and how wide a space is. Unlike the
    model's normalisation, it keeps indentation and whether there is a space at all, as in
    `rm -r / tmp` and `rm -r /tmp`.
    """
    if not text.isascii():
        text = composed(text.translate(_TYPOGRAPHY))
    text = _QUOTED_SPACE.sub(lambda found: ascii(found[0]).replace(" ", "\u2423"), text)
    lines = text.rstrip().lstrip("\r\n").splitlines()
    kept = (indentation(line) * (len(lines) > 1) + " ".join(line.split()) for line in lines)
    return "\n".join(line.rstrip() for line in kept)


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
