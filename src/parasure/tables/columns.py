"""Finding a table's text columns, and joining it with its results."""

from collections.abc import Container, Sequence

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.options import ListOptions, ReadOptions

# Columns that reading adds, so that nothing of a record is lost.
EXTRA_FIELDS, UNPARSED, SOURCE_FILE = "extra_fields", "unparsed", "source_file"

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
# These count only where none of the above is there.
_RARER_NAMES = (
    *((f"{stem}1", f"{stem}2") for stem in ("sent", "string", "phrase", "s", "q")),
    *((f"{stem}a", f"{stem}b") for stem in ("sent", "string", "phrase", "question")),
    *((first, "paraphrase") for first in ("sentence", "text", "original")),
    ("firstsentence", "secondsentence"),
    ("text", "textpair"),
    ("anchor", "positive"),
)
_LIST_NAMES = {"text", "sentence", "question", "prompt", "content", "utterance"}
_ID_NAMES = {"id", "uid", "uuid"}
# Three words, or four characters of a script that has no spaces.
_PROSE = r"\pL\S*\s+\S+\s+\S*\pL|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{4}"
_REMEDY = "Choose two by name or 0-based position: --columns A B, or columns in params.yaml."
_LIST_REMEDY = "Choose one by name or 0-based position: {} NAME."


def text_columns(
    schema: pl.Schema, chosen: Sequence[str | int] | None, sample: pl.DataFrame | None = None
) -> tuple[str, str]:
    """The chosen columns, else those with usual names, else the two that hold prose in `sample`."""
    names = schema.names()
    found = _likely(names, sample) if chosen is None else [_named(names, each) for each in chosen]
    if len(found) != 2 or found[0] == found[1]:
        raise DataError(f"Two different text columns are needed, not {found}. {_REMEDY}")
    for name in found:
        if schema[name].is_nested() or schema[name] in (pl.Binary, pl.Duration):
            raise DataError(f"The column {name!r} holds {schema[name]}, not text. {_REMEDY}")
    return found[0], found[1]


def list_columns(sample: pl.DataFrame, options: ListOptions) -> tuple[str, str | None]:
    """A list's text column, found as in `text_columns`, and its id column if it has one."""
    names, remedy = sample.columns, _LIST_REMEDY.format("--column")
    own = [name for name in names if name not in (EXTRA_FIELDS, UNPARSED, SOURCE_FILE)]
    if options.id_column is not None:
        ids = [_named(names, options.id_column, _LIST_REMEDY.format("--id-column"))]
    else:
        ids = [name for name in own if _folded(name) in _ID_NAMES]
    if options.column is not None:
        found = [_named(names, options.column, remedy)]
    else:
        usual = [name for name in own if _folded(name) in _LIST_NAMES]
        found = usual or [each.name for each in sample if each.name in own and _is_prose(each)]
        found = found or [name for name in own if name not in ids]
    if len(found) != 1:
        raise DataError(f"Can't tell which column holds the texts, of {_listed(names)}. {remedy}")
    if (kind := sample.schema[found[0]]).is_nested() or kind in (pl.Binary, pl.Duration):
        raise DataError(f"The column {found[0]!r} holds {kind}, not text. {remedy}")
    return found[0], ids[0] if len(ids) == 1 else None


def check_has_texts(sample: pl.DataFrame, options: ReadOptions) -> None:
    if isinstance(options, ListOptions):
        list_columns(sample, options)
    else:
        text_columns(sample.schema, options.columns, sample)


def named_texts(cells: list[str], options: ReadOptions) -> list[int]:
    """Where a header names the text column of a list, or those of pairs. Empty if it doesn't."""
    if not isinstance(options, ListOptions):
        return named_pair(cells, options.columns)
    if options.column is None or str(options.column).isdecimal():
        return [at for at, cell in enumerate(cells) if cell.strip().lower() in _LIST_NAMES][:1]
    return [at for at, cell in enumerate(cells) if cell.strip() == str(options.column).strip()][:1]


def named_pair(cells: list[str], chosen: Sequence[str | int] | None) -> list[int]:
    """Where a header has the chosen columns' names, or usual ones. Empty if it has neither."""
    names = [cell.strip() for cell in cells]
    wanted = [str(each).strip() for each in chosen or () if not str(each).isdecimal()]
    wanted = wanted or next(iter(_usual(names)), [])
    found = len(names) > 1 and set(wanted) <= set(names)
    return [names.index(name) for name in wanted] if found else []


def unused(name: str, taken: Container[str], suffix: str = "_") -> str:
    while name in taken:
        name += suffix
    return name


def beside_results(table: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The input's columns, then the results. An input column gives up a result column's name."""
    taken = {*table.columns, *results.columns}
    clashes = [name for name in table.columns if name in results.columns]
    return table.rename({name: unused(name, taken, "_input") for name in clashes}).hstack(results)


def _likely(names: list[str], sample: pl.DataFrame | None) -> list[str]:
    matches = _usual(names)
    if len(matches) == 1:
        return matches[0]
    # Where half of a usual pair is there, its partner is missing and no other column will do.
    halves = {name for pair in _USUAL_NAMES for name in pair} & set(map(_folded, names))
    if sample is not None and not matches and not halves:
        added = (EXTRA_FIELDS, UNPARSED, SOURCE_FILE)
        prose = [each.name for each in sample if each.name not in added and _is_prose(each)]
        if len(prose) == 2:
            return prose
    raise DataError(f"Can't tell which columns hold the sentences, of {_listed(names)}. {_REMEDY}")


def _usual(names: list[str]) -> list[list[str]]:
    like: dict[str, list[str]] = {}
    for name in names:
        like.setdefault(_folded(name), []).append(name)
    usual, rarer = (
        [[one, other] for a, b in pairs for one in like.get(a, ()) for other in like.get(b, ())]
        for pairs in (_USUAL_NAMES, _RARER_NAMES)
    )
    return usual or rarer


def _is_prose(column: pl.Series) -> bool:
    texts = pl.Series([each for each in column[:1000] if isinstance(each, str) and each.strip()])
    return len(texts) > 0 and 2 * texts.str.contains(_PROSE).sum() >= len(texts)


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _named(names: list[str], choice: str | int, remedy: str = _REMEDY) -> str:
    if choice in names:
        return str(choice)
    if str(choice).isdecimal() and int(choice) < len(names):
        return names[int(choice)]
    if len(padded := [name for name in names if name.strip() == choice]) == 1:
        return padded[0]
    raise DataError(f"There is no column {choice!r} among {_listed(names)}. {remedy}")


def _listed(names: list[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:12]) + (", ..." if names[12:] else "")
