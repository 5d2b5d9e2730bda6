"""A file or folder, on this machine or at an fsspec URL."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

import fsspec
from fsspec.implementations.local import LocalFileSystem

from parasure.common.errors import DataError, ParasureError, StorageError, first_line, is_full_disk
from parasure.common.files import replacing

PathOrUrl = str | os.PathLike[str]

_URL = re.compile(r"(\w+::)*[A-Za-z][\w+.-]+://")
_CREDENTIALS = re.compile(r"(?<=://)[^/@]*:[^/@]*@|(?<=\w)\?\S*=\S*")
_BUGS = (AssertionError, AttributeError, LookupError, NameError, TypeError)


def is_url(location: object) -> bool:
    """Tell whether a location is an fsspec URL rather than a local path."""
    return isinstance(location, str) and _URL.match(location) is not None


@dataclass(frozen=True)
class Location:
    """A file or folder that may or may not exist, with `shown` as its name in messages.

    It avoids the fsspec calls that would read a name such as `a [1].csv` as a pattern. A failure of
    remote storage raises `StorageError`.
    """

    fs: fsspec.AbstractFileSystem
    path: str
    shown: str = field(compare=False)

    @classmethod
    def at(cls, location: "PathOrUrl | Location") -> Self:
        """Return the location of a path or URL. Its `shown` name leaves out any credentials."""
        if isinstance(location, Location):
            return cls(location.fs, location.path, location.shown)
        if not is_url(location):
            path = Path(location).expanduser()
            absolute = os.path.normpath(path.parent.resolve() / path.name)
            return cls(LocalFileSystem(), absolute, str(path))
        shown = _CREDENTIALS.sub("", str(location)).rstrip("/")
        try:
            fs, path = fsspec.url_to_fs(location, use_listings_cache=False)
        except Exception as error:  # each file system's package has errors of its own
            remedy = "Install parasure[s3]." if shown.startswith("s3:") else "Check the URL."
            raise DataError(f"Can't use {shown} ({first_line(error)}). {remedy}") from error
        return cls(fs, path.rstrip("/"), shown)

    def __str__(self) -> str:
        return self.shown

    def __truediv__(self, name: str) -> Self:
        return type(self)(self.fs, f"{self.path}/{name}", f"{self.shown}/{name}")

    @property
    def name(self) -> str:
        """The last part of the path."""
        return self.shown.rpartition("/")[2]

    @property
    def local(self) -> Path | None:
        """The path on this machine, or None for remote storage."""
        return Path(self.path) if isinstance(self.fs, LocalFileSystem) else None

    @property
    def url(self) -> str:
        """The absolute path or full URL, which is the same from any working folder."""
        return self.path if self.local else self.fs.unstrip_protocol(self.path)

    def beside(self, name: str) -> Self:
        """Return the location of `name` in the same folder."""
        path, shown = (text[: text.rfind("/") + 1] + name for text in (self.path, self.shown))
        return type(self)(self.fs, path, shown)

    def is_within(self, other: Self) -> bool:
        """Tell whether this is `other` or lies below it."""
        ours, theirs = (side.local.resolve() if side.local else side.url for side in (self, other))
        return f"{ours}/".startswith(f"{theirs}".rstrip("/") + "/")

    def kind(self) -> str | None:
        """Return `file`, `directory`, `other` (such as a pipe), or None if nothing is there."""
        with self._storage_errors(), suppress(FileNotFoundError, NotADirectoryError):
            return str(self.fs.info(self.path)["type"])
        return None

    def version(self) -> str:
        """Return a token that changes when the file is written to."""
        with self._storage_errors():
            return str(self.fs.ukey(self.path))

    def age(self) -> float | None:
        """Return the seconds since the file was written to, or None if the storage can't tell."""
        with self._storage_errors(), suppress(NotImplementedError):
            return time.time() - float(self.fs.modified(self.path).timestamp())
        return None

    def move_to(self, other: Self) -> None:
        """Move the file to another location in the same storage."""
        with self._storage_errors():
            other._make_parent()
            if self.local:
                self.local.rename(other.path)
            else:
                self.fs.cp_file(self.path, other.path)
                self.fs.rm_file(self.path)

    def files(self) -> dict[str, int]:
        """Return the size of every file in or below this folder, by relative name, sorted."""
        with self._storage_errors():
            entries = self.fs.find(self.path, detail=True)
        start = len(self.fs._strip_protocol(self.path).rstrip("/")) + 1
        return {path[start:]: entries[path]["size"] for path in sorted(entries) if path[start:]}

    def matches(self) -> list[Self]:
        """Return the files that match this location as a glob, sorted."""
        with self._storage_errors():
            entries = self.fs.glob(self.path, detail=True)
        return [
            type(self)(self.fs, path, path if self.local else self.fs.unstrip_protocol(path))
            for path in sorted(entries)
            if entries[path]["type"] != "directory"
        ]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file for reading bytes."""
        with self._storage_errors():
            file = self.local.open("rb") if self.local else self.fs.open(self.path, "rb")
        # Reading can fail in the storage too, so this has to cover the caller's block.
        with self._storage_errors(unless=_BUGS), file:
            yield file

    def read(self) -> bytes:
        """Return the file's bytes."""
        with self.open() as file:
            return file.read()

    def write(self, content: bytes) -> None:
        """Write the file so that it appears whole or not at all, even if the power fails."""
        with self._atomic_write() as path:
            self.fs.pipe_file(path, content)

    def take(self, file: Path) -> None:
        """Move a local file here, so that it appears whole or not at all."""
        with self._atomic_write() as path:
            (shutil.move if self.local else self.fs.put_file)(str(file), path)
        file.unlink(missing_ok=True)

    def create(self, content: bytes) -> bool:
        """Write the file unless it exists, and say whether it was written."""
        with self._storage_errors():
            self._make_parent()
            try:
                self.fs.pipe_file(self.path, content, mode="create")
            except OSError:
                if self.kind() is None:
                    raise
                return False
        return True

    def remove(self) -> None:
        """Remove the file, or the folder with all in it, if it is there."""
        kind = self.kind()
        if self.local and kind == "directory" and not self.local.is_symlink():
            shutil.rmtree(self.local)
        elif self.local and kind:
            self.local.unlink()
        elif kind:
            files = [self / name for name in self.files()] if kind == "directory" else [self]
            with self._storage_errors():
                for file in files:
                    self.fs.rm_file(file.path)

    @contextmanager
    def _atomic_write(self) -> Iterator[str]:
        """Yield a path to write, whose content appears at this location only once it is whole."""
        with self._storage_errors():
            self._make_parent()
            if self.local:
                with replacing(self.local) as draft:
                    yield str(draft)
                    with draft.open("rb") as file:  # it may be read-only, like the file it replaces
                        os.fsync(file.fileno())
            elif self._is_object_store():  # which shows a file only once it is whole
                yield self.path
            else:
                aside = self.beside(f".{self.name}.partial").path
                yield aside
                self.fs.mv(aside, self.path)

    def _is_object_store(self) -> bool:
        return self.url.startswith(("s3://", "gs://", "gcs://", "abfs://"))

    def _make_parent(self) -> None:
        if not self._is_object_store():  # where a mistyped name would create a bucket
            self.fs.makedirs(self.path.rpartition("/")[0], exist_ok=True)

    @contextmanager
    def _storage_errors(self, unless: tuple[type[Exception], ...] = ()) -> Iterator[None]:
        """Turn a failure of remote storage into a `StorageError` that shows no credentials."""
        try:
            yield
        except Exception as error:  # each file system's package has errors of its own
            if self.local or isinstance(error, (ParasureError, *unless)) or is_full_disk(error):
                raise
            cause = _CREDENTIALS.sub("", first_line(error))
            cause = "not found" if isinstance(error, FileNotFoundError) else cause
            raise StorageError(
                f"Can't use {self} ({cause}). Check the URL, the connection and your credentials."
            ) from error


Source = PathOrUrl | Location  # of input, as a user names it or as `Staging` has saved it
