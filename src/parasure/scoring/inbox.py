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
SET_ASIDE, _MEMORY = "_failed", ".inbox"
# Hidden files, those set aside, and what programs call a file until it is whole.
_NOT_YET = re.compile(
    rf"^{SET_ASIDE}/|(^|/)(\.|~\$|_SUCCESS$)|\.(part|partial|filepart|tmp|crdownload|download)$",
    re.IGNORECASE,
)

Job = Callable[[Scorer, Location, Location], dict[str, Any]]  # scores a source into an output


@dataclass
class InboxResult:
    """The files' names, by what became of them."""

    scored: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)  # through no fault of their own


class Inbox:
    def __init__(
        self, folder: str, output: str, load: Callable[[], Scorer], job: Job, rescore: bool
    ) -> None:
        """`load` is called once, and only if the model is needed."""
        self._folder, self._output = Location.at(folder), Location.at(output)
        self._scorer, self._job, self._rescore = cache(load), job, rescore
        if self._output.is_within(self._folder):
            raise ParameterError(f"{self._output} is inside the inbox. Put it elsewhere.")

    def empty(self, settle_seconds: float) -> InboxResult:
        """A file that was written to in the last `settle_seconds` is left for a later round."""
        if self._folder.local:
            self._folder.local.mkdir(parents=True, exist_ok=True)
        done = InboxResult()
        with locked(self._output / _MEMORY):
            for name in self._folder.files():
                if _NOT_YET.search(name):
                    continue
                try:
                    self._take(name, settle_seconds, done)
                except Exception as error:  # no one file may hold up the others
                    if is_full_disk(error) or isinstance(error, ModelError | ParameterError):
                        raise
                    done.failed[name] = user_message(error) or f"{type(error).__name__}: {error}"
        return done

    def _take(self, name: str, settle_seconds: float, done: InboxResult) -> None:
        file = self._folder / name
        if file.kind() != "file":
            return
        version, known = file.version(), self._recall(name)
        is_due = not known or (self._rescore and known["model"] != self._model())
        if not is_due and known["version"] == version:
            return
        if (age := file.age()) is not None and abs(age) < settle_seconds:
            done.unfinished.append(name)
            return
        content = content_hash([InputFile(file)])
        if not is_due and known["content"] == content:
            self._remember(name, known | {"version": version})
            return
        model, outcome = self._model(), self._scored(file, name)
        if file.version() != version:
            done.unfinished.append(name)
        elif isinstance(outcome, DataError):
            self._set_aside(name, str(outcome))
            done.set_aside[name] = str(outcome)
        else:
            facts = {"version": version, "content": content, "model": outcome.get("model", model)}
            self._remember(name, facts)
            done.scored.append(name)

    def _scored(self, file: Location, name: str) -> dict[str, Any] | DataError:
        """A second try mends damaged resume state, so only a fault that repeats is the file's."""
        output = self._output / f"{name}.parquet"
        Output.at(output)  # a fault there is not the file's either
        job = self._scorer(), file, output
        for tries_left in (1, 0):
            try:
                return self._job(*job)
            except DataError as error:
                if is_full_disk(error) or isinstance(error, StorageError):
                    raise
                if not tries_left:
                    return error
        raise AssertionError("the last try returns or raises")

    def _set_aside(self, name: str, reason: str) -> None:
        folder = self._folder / SET_ASIDE
        names = (f"{number}/{name}" if number > 1 else name for number in count(1))
        free = next(each for each in names if (folder / each).kind() is None)
        (folder / f"{free}.reason.txt").write(f"{reason}\n".encode(errors="backslashreplace"))
        (self._folder / name).move_to(folder / free)
        say(printable(f"warning: {name} is set aside as {folder / free}. {reason}"))

    def _model(self) -> str:
        bundle = self._scorer().bundle
        return bundle.location if is_registered(bundle.location) else bundle.fingerprint

    def _recall(self, name: str) -> dict[str, Any]:
        if (file := self._memory(name)).kind() is None:
            return {}
        with suppress(ValueError, KeyError, TypeError):
            known: dict[str, Any] = json.loads(file.read())
            if known["format_version"] > FORMAT_VERSION:
                raise ParameterError(f"{file} is from a newer Parasure. Upgrade Parasure.")
            facts = {key: known[key] for key in ("version", "content", "model")}
            if known.get("checksum") in (None, _checksum(facts)):  # the first release wrote none
                return facts
        say(printable(f"The record of {name} is damaged, so it is scored again."))
        return {}

    def _remember(self, name: str, facts: dict[str, Any]) -> None:
        content = {"format_version": FORMAT_VERSION, "name": name, **facts}
        content["checksum"] = _checksum(facts)
        self._memory(name).write(json.dumps(content).encode())

    def _memory(self, name: str) -> Location:
        key = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:32]
        return self._output / f"{_MEMORY}/{key}.json"


def _checksum(facts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]
