"""Finding a table's two text columns, and joining it with its results."""

from collections.abc import Sequence

import polars as pl

from parasure.common.errors import DataError

# In lower case, with letters and digits only.
_USUAL_NAMES = (
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("text1", "text2"),
    ("texta", "textb"),
    ("question1", "question2"),
    ("premise", "hypothesis"),
    ("1string", "2string"),
)
_REMEDY = "Choose two by name or 0-based position: --columns A B, or columns in params.yaml."


def text_columns(schema: pl.Schema, chosen: Sequence[str | int] | None) -> tuple[str, str]:
    names = schema.names()
    found = _usual(names) if chosen is None else [_named(names, each) for each in chosen]
    if len(found) != 2 or found[0] == found[1]:
        raise DataError(f"Two different text columns are needed, not {found}. {_REMEDY}")
    for name in found:
        if schema[name].is_nested() or schema[name] in (pl.Binary, pl.Duration):
            raise DataError(f"The column {name!r} holds {schema[name]}, not text. {_REMEDY}")
    return found[0], found[1]


def beside_results(table: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The input's columns, then the results. An input column gives up a result column's name."""
    taken = {*table.columns, *results.columns}
    renames = {}
    for name in table.columns:
        if name in results.columns:
            renames[name] = f"{name}_input"
            while renames[name] in taken:
                renames[name] += "_input"
    return table.rename(renames).hstack(results)


def _usual(names: list[str]) -> list[str]:
    def like(usual: str) -> list[str]:
        return [name for name in names if "".join(filter(str.isalnum, name.lower())) == usual]

    matches = [[one, other] for a, b in _USUAL_NAMES for one in like(a) for other in like(b)]
    if len(matches) == 1:
        return matches[0]
    # Two columns could as well be an id and a text, or the first pair of a file with no header.
    raise DataError(f"Can't tell which columns hold the sentences, of {_listed(names)}. {_REMEDY}")


def _named(names: list[str], choice: str | int) -> str:
    if choice in names:
        return str(choice)
    if str(choice).isdecimal() and int(choice) < len(names):
        return names[int(choice)]
    raise DataError(f"There is no column {choice!r} among {_listed(names)}. {_REMEDY}")


def _listed(names: list[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:12]) + (", ..." if names[12:] else "")
