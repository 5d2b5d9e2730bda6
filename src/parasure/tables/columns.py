"""Finding a table's text columns, and joining it with its results."""

from collections.abc import Callable, Container, Sequence

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.fields import field_texts, nested_fields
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
_JSON_OBJECT = r'^\{"'  # whose fields count by their own names
_REMEDY = "Choose two by name or 0-based position: --columns A B, or columns in params.yaml."
_LIST_REMEDY = "Choose one by name or 0-based position: {} NAME."


def text_columns(
    sample: pl.DataFrame, chosen: Sequence[str | int] | None, by_content: bool = True
) -> tuple[str, str]:
    """The chosen columns, else those with usual names, else the two that hold prose.

    A name may be dotted, to reach into nested records. Without `by_content`, prose is not sought.
    """
    if chosen is None:
        found = _likely(sample, by_content)
    else:
        found = [_named(sample, each, _REMEDY) for each in chosen]
    if len(found) != 2 or found[0] == found[1]:
        raise DataError(f"Two different text columns are needed, not {found}. {_REMEDY}")
    _check_hold_text(sample, found, _REMEDY)
    return found[0], found[1]


def list_columns(sample: pl.DataFrame, options: ListOptions) -> tuple[list[str], str | None]:
    """A list's text columns, found as in `text_columns`, and its id column if it has one."""
    remedy = _LIST_REMEDY.format("--column")
    if options.id_column is not None:
        ids = [_named(sample, options.id_column, _LIST_REMEDY.format("--id-column"))]
    else:
        ids = [name for name in _own(sample) if _folded(name) in _ID_NAMES]
    if not (found := [_named(sample, each, remedy) for each in options.column]):
        names = [*_own(sample), *nested_fields(sample)]
        usual = [name for name in _own(sample) if _folded(name) in _LIST_NAMES]
        found = usual or [name for name in names if _is_prose(sample, name)]
        found = found or [name for name in _own(sample) if name not in ids]
        if not options.for_leaks and (task := _task_columns(sample)):
            return task, ids[0] if len(ids) == 1 else None
        if len(found) != 1:
            raise DataError(
                f"Can't tell which column holds the texts, of {_listed(names)}. {remedy}"
            )
    _check_hold_text(sample, found, remedy)
    return found, ids[0] if len(ids) == 1 else None


def check_has_texts(sample: pl.DataFrame, options: ReadOptions) -> None:
    if isinstance(options, ListOptions):
        list_columns(sample, options)
    else:
        text_columns(sample, options.columns)


def named_texts(cells: list[str], options: ReadOptions) -> list[int]:
    """Where a header names the text columns of a list, or those of pairs. Empty if it doesn't."""
    if not isinstance(options, ListOptions):
        return named_pair(cells, options.columns)
    names = [cell.strip() for cell in cells]
    if not (wanted := options.column_names):
        return [at for at, name in enumerate(names) if name.lower() in _LIST_NAMES][:1]
    return [names.index(name) for name in wanted if name in names]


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


def _likely(sample: pl.DataFrame, by_content: bool) -> list[str]:
    if len(matches := _usual(sample.columns)) == 1:
        return matches[0]
    nested = nested_fields(sample)
    if not matches and len(matches := _usual(nested, _folded_field)) == 1:
        return matches[0]
    # Where half of a usual pair is there, its partner is missing and no other column will do.
    halves = {name for pair in _USUAL_NAMES for name in pair} & set(map(_folded, sample.columns))
    if by_content and not matches and not halves:
        prose = [name for name in (*_own(sample), *nested) if _is_prose(sample, name)]
        if len(prose) == 2:
            return prose
    names = _listed([*sample.columns, *nested])
    raise DataError(f"Can't tell which columns hold the sentences, of {names}. {_REMEDY}")


def _usual(names: list[str], fold: Callable[[str], str] | None = None) -> list[list[str]]:
    like: dict[str, list[str]] = {}
    for name in names:
        like.setdefault((fold or _folded)(name), []).append(name)
    usual, rarer = (
        [[one, other] for a, b in pairs for one in like.get(a, ()) for other in like.get(b, ())]
        for pairs in (_USUAL_NAMES, _RARER_NAMES)
    )
    # As pandas flattens nested records, and as CSV exports of them are named.
    return usual or rarer or ([] if fold else _usual(names, _folded_field))


def _task_columns(sample: pl.DataFrame) -> list[str]:
    """An instruction with its input, or a question with its context. Either alone is only half."""
    texts = [name for name in _own(sample) if sample.schema[name] == pl.String]
    asking = [name for name in texts if _folded(name) in {*_LIST_NAMES, "instruction"}]
    given = [name for name in texts if _folded(name) in ("input", "context", "passage")]
    is_task = len(asking) == 1 and _folded(asking[0]) in ("instruction", "question", "prompt")
    return asking + given if is_task and given else []


def _own(sample: pl.DataFrame) -> list[str]:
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


def _named(sample: pl.DataFrame, choice: str | int, remedy: str) -> str:
    names = sample.columns
    if choice in names:
        return str(choice)
    if str(choice).isdecimal() and int(choice) < len(names):
        return names[int(choice)]
    if len(padded := [name for name in names if name.strip() == choice]) == 1:
        return padded[0]
    if field_texts(sample, str(choice)).is_not_null().any():
        return str(choice)
    listed = _listed([*names, *nested_fields(sample)])
    raise DataError(f"There is no column {choice!r} among {listed}. {remedy}")


def _listed(names: list[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:12]) + (", ..." if names[12:] else "")
