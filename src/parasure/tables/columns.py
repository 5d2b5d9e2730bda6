"""Finding a table's text columns, and joining it with its results."""

from collections.abc import Callable, Container, Iterable, Sequence

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.fields import field_texts, nested_fields
from parasure.tables.options import ListOptions, ReadOptions

# Columns that reading adds, so that nothing of a record is lost.
EXTRA_FIELDS, UNPARSED, SOURCE_FILE = "extra_fields", "unparsed", "source_file"

# Names are compared in lower case, with letters and digits only.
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
_ITEM_NAMES = {"instruction", "problem", "query", "input"}  # in a test set
_ID_NAMES = {"id", "uid", "uuid"}
# Three words, or four characters of a script that has no spaces.
_PROSE = r"\pL\S*\s+\S+\s+\S*\pL|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{4}"
_JSON_OBJECT = r'^\{"'  # not prose itself: its fields are considered one by one
_REMEDY = "Choose two by name or 0-based position: --columns A B, or columns in params.yaml."
_LIST_REMEDY = "Choose one by name or 0-based position: {} NAME."


def text_columns(
    sample: pl.DataFrame, chosen: Sequence[str | int] | None, by_content: bool = True
) -> tuple[str, str]:
    """Return the names of the two columns that hold a pair's texts.

    These are the `chosen` columns, else those with usual names, else (if `by_content`) the only two
    that hold prose. A choice is a name, a dotted name into nested records, or a position. Raises
    `DataError` instead of guessing.
    """
    if chosen is None:
        names = _guess_pair(sample, by_content)
    else:
        names = [_resolve(sample, choice, _REMEDY) for choice in chosen]
    if len(names) != 2 or names[0] == names[1]:
        raise DataError(f"Two different text columns are needed, not {names}. {_REMEDY}")
    _check_hold_text(sample, names, _REMEDY)
    return names[0], names[1]


def list_columns(sample: pl.DataFrame, options: ListOptions) -> tuple[list[str], str | None]:
    """Return a list's text columns, found as in `text_columns`, and its id column, if any."""
    inputs = _input_columns(sample)
    id_column = id_column_of(sample, options)
    remedy = _LIST_REMEDY.format("--column")
    texts = [_resolve(sample, choice, remedy) for choice in options.column]
    if not texts:
        task = _task_columns(sample)
        # A question can leak without its context. An instruction without its input is no item.
        if task and (not options.for_leaks or _folded(task[0]) == "instruction"):
            return task, id_column
        names = [*inputs, *nested_fields(sample)]
        texts = (
            [name for name in inputs if _folded(name) in _LIST_NAMES]
            or [name for name in inputs if options.for_leaks and _folded(name) in _ITEM_NAMES][:1]
            or [name for name in names if _is_prose(sample, name)]
            or [name for name in inputs if name != id_column and _folded(name) not in _ID_NAMES]
        )
        if len(texts) != 1:
            raise DataError(
                f"Can't tell which column holds the texts, of {listed(names)}. {remedy}"
            )
        if options.for_leaks and field_texts(sample, f"{texts[0]}.user").is_not_null().any():
            texts = [f"{texts[0]}.user"]  # of a chat, what was asked is the item
    _check_hold_text(sample, texts, remedy)
    return texts, id_column


def id_column_of(sample: pl.DataFrame, options: ListOptions) -> str | None:
    """Return the column of ids that the user chose, or else the only one with a usual name."""
    if options.id_column is not None:
        return _resolve(sample, options.id_column, _LIST_REMEDY.format("--id-column"))
    ids = [name for name in _input_columns(sample) if _folded(name) in _ID_NAMES]
    return ids[0] if len(ids) == 1 else None


def check_has_texts(sample: pl.DataFrame, options: ReadOptions) -> None:
    """Raise `DataError` unless the text columns of a list, or of pairs, can be found."""
    if isinstance(options, ListOptions):
        list_columns(sample, options)
    else:
        text_columns(sample, options.columns)


def named_texts(cells: list[str], options: ReadOptions) -> list[int]:
    """Return the positions at which a header names the text columns, or [] if it doesn't."""
    names = [cell.strip() for cell in cells]
    wanted = options.column_names
    if not isinstance(options, ListOptions):
        wanted = wanted or next(iter(_usual_pairs(names)), [])
        if len(names) < 2 or not set(wanted) <= set(names):
            return []
    elif not wanted:
        return [at for at, name in enumerate(names) if name.lower() in _LIST_NAMES][:1]
    return [names.index(name) for name in wanted if name in names]


def unused(name: str, taken: Container[str], suffix: str = "_") -> str:
    """Return `name`, with `suffix` added as often as it takes to differ from those `taken`."""
    while name in taken:
        name += suffix
    return name


def table_of(columns: Iterable[tuple[str, pl.Series]]) -> pl.DataFrame:
    """Build a table from named columns, adding `_` to any name that is already taken."""
    named: dict[str, pl.Series] = {}
    for name, column in columns:
        named[unused(name, named)] = column
    return pl.DataFrame(named)


def listed(names: list[str]) -> str:
    """Return the first few column names, quoted, for an error message."""
    return ", ".join(f"{name!r:.40}" for name in names[:12]) + (", ..." if names[12:] else "")


def beside_results(table: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """Append the result columns, adding `_input` to an input column that has one's name."""
    taken = {*table.columns, *results.columns}
    clashes = [name for name in table.columns if name in results.columns]
    return table.rename({name: unused(name, taken, "_input") for name in clashes}).hstack(results)


def _guess_pair(sample: pl.DataFrame, by_content: bool) -> list[str]:
    if len(matches := _usual_pairs(sample.columns)) == 1:
        return matches[0]
    nested = nested_fields(sample)
    if not matches and len(matches := _usual_pairs(nested, _folded_field)) == 1:
        return matches[0]
    # Where half of a usual pair is there, its partner is missing and no other column will do.
    halves = {name for pair in _USUAL_NAMES for name in pair} & set(map(_folded, sample.columns))
    if by_content and not matches and not halves:
        prose = [name for name in (*_input_columns(sample), *nested) if _is_prose(sample, name)]
        if len(prose) == 2:
            return prose
    names = listed([*sample.columns, *nested])
    raise DataError(f"Can't tell which columns hold the sentences, of {names}. {_REMEDY}")


def _usual_pairs(names: list[str], fold: Callable[[str], str] | None = None) -> list[list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault((fold or _folded)(name), []).append(name)
    usual, rarer = (
        [[x, y] for a, b in pairs for x in spellings.get(a, ()) for y in spellings.get(b, ())]
        for pairs in (_USUAL_NAMES, _RARER_NAMES)
    )
    # pandas and CSV exports flatten nested records to dotted names, so try their last parts too.
    return usual or rarer or ([] if fold else _usual_pairs(names, _folded_field))


def _task_columns(sample: pl.DataFrame) -> list[str]:
    """Return an instruction column with its input, or a question with its context, or []."""
    texts = [name for name in _input_columns(sample) if sample.schema[name] == pl.String]
    asking = [name for name in texts if _folded(name) in {*_LIST_NAMES, "instruction"}]
    given = [name for name in texts if _folded(name) in ("input", "context", "passage")]
    is_task = len(asking) == 1 and _folded(asking[0]) in ("instruction", "question", "prompt")
    return asking + given if is_task and given else []


def _input_columns(sample: pl.DataFrame) -> list[str]:
    return [name for name in sample.columns if name not in (EXTRA_FIELDS, UNPARSED, SOURCE_FILE)]


def _is_prose(sample: pl.DataFrame, name: str) -> bool:
    if sample.schema.get(name, pl.String) not in (pl.String, pl.Categorical, pl.Object, pl.List):
        return False
    texts = field_texts(sample.head(1000), name).drop_nulls()
    texts = texts.filter(texts.str.contains(r"\S") & ~texts.str.contains(_JSON_OBJECT))
    return len(texts) > 0 and 2 * texts.str.contains(_PROSE).sum() >= len(texts)


def _check_hold_text(sample: pl.DataFrame, names: list[str], remedy: str) -> None:
    for name in names:
        kind = sample.schema.get(name, pl.String())
        is_chat = kind == pl.List and field_texts(sample, name).is_not_null().any()
        if (kind.is_nested() and not is_chat) or kind in (pl.Binary, pl.Duration):
            raise DataError(f"The column {name!r} holds {kind}, not text. {remedy}")


def _folded_field(name: str) -> str:
    return _folded(name.rpartition(".")[2])


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _resolve(sample: pl.DataFrame, choice: str | int, remedy: str) -> str:
    names = sample.columns
    if choice in names:
        return str(choice)
    if str(choice).isdecimal() and int(choice) < len(names):
        return names[int(choice)]
    if len(padded := [name for name in names if name.strip() == choice]) == 1:
        return padded[0]
    if field_texts(sample, str(choice)).is_not_null().any():
        return str(choice)
    known = listed([*names, *nested_fields(sample)])
    raise DataError(f"There is no column {choice!r} among {known}. {remedy}")
