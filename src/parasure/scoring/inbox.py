"""Scoring each new file of a folder once. docs/formats.md describes what is remembered."""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any

from parasure.common.console import printable, say
from parasure.common.errors import (
    DataError,
    ModelError,
    ParameterError,
    StorageError,
    is_full_disk,
    user_message,
)
from parasure.runtime.model_uri import is_registered
from parasure.scoring.scorer import Scorer
from parasure.tables.inputs import InputFile, content_hash
from parasure.tables.locations import Location
from parasure.tables.locks import locked
from parasure.tables.outputs import Output

FORMAT_VERSION = 1
_SET_ASIDE = "_failed"
_RECORDS = ".inbox"
# Hidden files, those set aside, and the names that programs give to unfinished files.
_IGNORED = re.compile(
    rf"^{_SET_ASIDE}/|(^|/)(\.|~\$|_SUCCESS$)|\.(part|partial|filepart|tmp|crdownload|download)$",
    re.IGNORECASE,
)

ScoreFile = Callable[[Scorer, Location, Location], dict[str, Any]]  # scores a source into an output


@dataclass
class InboxResult:
    """The names of the inbox's files, by what became of them in one round."""

    scored: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)  # for a cause outside the file


class Inbox:
    """A folder whose files are each scored once, into an output folder.

    Args:
        folder: The inbox, as a path or a URL.
        output: Where the results go, with a record of each file that is done.
        load: Loads the model. It is called at most once, and only if the model is needed.
        job: Scores one file.
        rescore: Whether to score a file again when the model has changed.
    """

    def __init__(
        self, folder: str, output: str, load: Callable[[], Scorer], job: ScoreFile, rescore: bool
    ) -> None:
        self._folder = Location.at(folder)
        self._output = Location.at(output)
        self._scorer = cache(load)
        self._job = job
        self._rescore = rescore
        if self._output.is_within(self._folder):
            raise ParameterError(f"{self._output} is inside the inbox. Put it elsewhere.")

    def empty(self, settle_seconds: float) -> InboxResult:
        """Score each new or changed file, unless it was written in the last `settle_seconds`."""
        if self._folder.local:
            self._folder.local.mkdir(parents=True, exist_ok=True)
        result = InboxResult()
        with locked(self._output / _RECORDS):
            for name in self._folder.files():
                if _IGNORED.search(name):
                    continue
                try:
                    self._process(name, settle_seconds, result)
                except Exception as error:  # one file must not hold up the others
                    if is_full_disk(error) or isinstance(error, ModelError | ParameterError):
                        raise
                    result.failed[name] = user_message(error) or f"{type(error).__name__}: {error}"
        return result

    def _process(self, name: str, settle_seconds: float, result: InboxResult) -> None:
        file = self._folder / name
        if file.kind() != "file":
            return
        version = file.version()
        record = self._recall(name)
        is_due = not record or (self._rescore and record["model"] != self._model_id())
        if not is_due and record["version"] == version:
            return
        if (age := file.age()) is not None and abs(age) < settle_seconds:
            result.unfinished.append(name)
            return
        content = content_hash([InputFile(file)])
        if not is_due and record["content"] == content:
            self._remember(name, record | {"version": version})
            return
        model = self._model_id()
        outcome = self._score(file, name)
        if file.version() != version:
            result.unfinished.append(name)
        elif isinstance(outcome, DataError):
            self._set_aside(name, str(outcome))
            result.set_aside[name] = str(outcome)
        else:
            if is_registered(outcome.get("model")):  # a resumed job keeps its earlier version
                model = outcome["model"]
            self._remember(name, {"version": version, "content": content, "model": model})
            result.scored.append(name)

    def _score(self, file: Location, name: str) -> dict[str, Any] | DataError:
        """Return the job's summary, or the error if the file itself is at fault."""
        output = self._output / f"{name}.parquet"
        Output.at(output)  # raises here, so that a fault of the output isn't blamed on the file
        scorer = self._scorer()
        for _ in range(2):  # the second try mends damaged resume state
            try:
                return self._job(scorer, file, output)
            except DataError as error:
                if is_full_disk(error) or isinstance(error, StorageError):
                    raise
                fault = error
        return fault

    def _set_aside(self, name: str, reason: str) -> None:
        folder = self._folder / _SET_ASIDE
        names = (f"{number}/{name}" if number > 1 else name for number in count(1))
        free_name = next(candidate for candidate in names if (folder / candidate).kind() is None)
        (folder / f"{free_name}.reason.txt").write(f"{reason}\n".encode(errors="backslashreplace"))
        (self._folder / name).move_to(folder / free_name)
        say(printable(f"warning: {name} is set aside as {folder / free_name}. {reason}"))

    def _model_id(self) -> str:
        bundle = self._scorer().bundle
        return bundle.location if is_registered(bundle.location) else bundle.fingerprint

    def _recall(self, name: str) -> dict[str, Any]:
        if (file := self._record_file(name)).kind() is None:
            return {}
        with suppress(ValueError, KeyError, TypeError):
            record: dict[str, Any] = json.loads(file.read())
            if record["format_version"] > FORMAT_VERSION:
                raise ParameterError(f"{file} is from a newer Parasure. Upgrade Parasure.")
            facts = {key: record[key] for key in ("version", "content", "model")}
            if record.get("checksum") in (None, _checksum(facts)):  # the first release wrote none
                return facts
        say(printable(f"The record of {name} is damaged, so it is scored again."))
        return {}

    def _remember(self, name: str, facts: dict[str, Any]) -> None:
        record = {"format_version": FORMAT_VERSION, "name": name, **facts}
        record["checksum"] = _checksum(facts)
        self._record_file(name).write(json.dumps(record).encode())

    def _record_file(self, name: str) -> Location:
        key = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:32]
        return self._output / f"{_RECORDS}/{key}.json"


def _checksum(facts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]
