"""Texts inside nested records, reached by dotted names such as `pair.text1` or `messages.user`.

CSV and Excel hold a nested column as JSON text, so the same names lead into that too.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

_SAMPLE_ROWS = 200
_ROLE_KEYS, _CONTENT_KEYS = ("role", "from", "speaker"), ("content", "value", "text")
_CALL_KEYS = ("tool_calls", "function_call")
_ROLE_NAMES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}


def field_texts(table: pl.DataFrame, name: str, as_json: bool = False) -> pl.Series:
    """Return the text that a dotted name leads to in each record, or null where there is none.

    A step into an object is a key. A step into a list is a position from 0, the role of some turns
    of a chat, or a key of each item. Several texts are joined by line breaks, and so are the turns
    of a whole chat, each after its role. Any other list or object is text only with `as_json`.
    """
    roots = [column for column in table.columns if f"{name}.".startswith(f"{column}.")]
    if not roots:
        return pl.Series([None] * table.height, dtype=pl.String)
    root = max(roots, key=len)
    steps = name[len(root) :].split(".")[1:]
    values = (_follow(value, steps) for value in table.get_column(root).to_list())
    texts = [(_text(v) or _as_string(v)) if as_json and v else _text(v) for v in values]
    return pl.Series(texts, dtype=pl.String)


def nested_fields(table: pl.DataFrame) -> list[str]:
    """Return the dotted names of the texts and chats inside the first records' objects."""
    names = (
        name
        for column in table.head(_SAMPLE_ROWS)
        if column.dtype in (pl.Struct, pl.Object, pl.String)
        for value in map(_parsed, column.to_list())
        if isinstance(value, dict)
        for name in _leaves(value, column.name)
    )
    return [name for name in dict.fromkeys(names) if name not in table.columns]


def texts_within(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """Yield each text in a value with its dotted name. Of a chat's turn, that is its content."""
    value = _parsed(value)
    if isinstance(value, str):
        yield name, value
    elif turns := _turns(value):
        yield from ((f"{name}.{at}", content) for at, (_, content) in enumerate(turns))
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_within(inner, f"{name}.{key}")


def _leaves(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{name}.{key}")
    elif isinstance(value, str) or _turns(value):
        yield name


def _follow(value: Any, steps: list[str]) -> Any:
    if not steps:
        return value
    value = _parsed(value)
    step, *later = steps
    if isinstance(value, dict):
        # A key may have dots of its own.
        sizes = (size for size in range(len(steps), 0, -1) if ".".join(steps[:size]) in value)
        size = next(sizes, 0)
        return _follow(value[".".join(steps[:size])], steps[size:]) if size else None
    if not isinstance(value, list):
        return None
    if step.removeprefix("-").isdecimal():
        return _follow(value[int(step)], later) if -len(value) <= int(step) < len(value) else None
    contents = [content for role, content in _turns(value) if _role(role) == _role(step)]
    if contents and later:
        return _follow(contents, later)
    return _joined(contents or [_follow(item, steps) for item in value])


def _text(value: Any) -> str | None:
    """Return a chat, string or number as text, and None for NaN and other lists or objects."""
    if turns := _turns(value):
        return _joined([f"{role}: {content}" for role, content in turns])
    return None if value is None or value != value or isinstance(value, list | dict) else str(value)


def _joined(values: list[Any]) -> str | None:
    return "\n".join(filter(None, map(_text, values))) or None


def _turns(value: Any) -> list[tuple[str, str]]:
    """Return the role and the content of each turn, or [] if the value is not a chat."""
    if not isinstance(value, list) or not all(isinstance(turn, dict) for turn in value):
        return []
    roles = [_first_present(turn, _ROLE_KEYS) for turn in value]
    has_content = any(key in turn for turn in value for key in _CONTENT_KEYS)
    if not has_content or not all(isinstance(role, str) for role in roles):
        return []
    return list(zip(roles, map(_content, value), strict=True))


def _content(turn: dict[str, Any]) -> str:
    """Return a turn's text. Other parts, such as an image or a tool call, count as their JSON."""
    content = _first_present(turn, _CONTENT_KEYS)
    parts = [
        *(content if isinstance(content, list) else [content]),
        _first_present(turn, _CALL_KEYS),
    ]
    texts = ((part.get("text") or part) if isinstance(part, dict) else part for part in parts)
    return "\n".join(_as_string(text) for text in texts if text not in (None, "", []))


def _as_string(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _role(name: str) -> str:
    return _ROLE_NAMES.get(name.lower(), name.lower())


def _first_present(turn: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((turn[key] for key in keys if turn.get(key) is not None), None)


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
