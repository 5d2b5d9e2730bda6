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


def is_url(location: PathOrUrl) -> bool:
    return isinstance(location, str) and _URL.match(location) is not None


@dataclass(frozen=True)
class Location:
    """It uses only those fsspec calls that never read a name such as `a [1].csv` as a pattern."""

    fs: fsspec.AbstractFileSystem
    path: str
    shown: str = field(compare=False)

    @classmethod
    def at(cls, location: "PathOrUrl | Location") -> Self:
        if isinstance(location, Location):
            return cls(location.fs, location.path, location.shown)
        if not is_url(location):
            path = Path(location).expanduser()
            whole = os.path.normpath(path.parent.resolve() / path.name)
            return cls(LocalFileSystem(), whole, str(path))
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
        return self.shown.rpartition("/")[2]

    @property
    def local(self) -> Path | None:
        return Path(self.path) if isinstance(self.fs, LocalFileSystem) else None

    @property
    def url(self) -> str:
        """The same from any working folder."""
        return self.path if self.local else self.fs.unstrip_protocol(self.path)

    def beside(self, name: str) -> Self:
        path, shown = ("".join(each.rpartition("/")[:2]) + name for each in (self.path, self.shown))
        return type(self)(self.fs, path, shown)

    def is_within(self, other: Self) -> bool:
        """Also true of the place itself."""
        ours, theirs = (each.local.resolve() if each.local else each.url for each in (self, other))
        return f"{ours}/".startswith(f"{theirs}".rstrip("/") + "/")

    def kind(self) -> str | None:
        """`file`, `directory`, `other` (such as a pipe), or None if nothing is there."""
        with self._naming_faults(), suppress(FileNotFoundError, NotADirectoryError):
            return str(self.fs.info(self.path)["type"])
        return None

    def version(self) -> str:
        """Changes when the file is written to."""
        with self._naming_faults():
            return str(self.fs.ukey(self.path))

    def age(self) -> float | None:
        """The seconds since the file was written to, where the storage says."""
        with self._naming_faults(), suppress(NotImplementedError):
            return time.time() - float(self.fs.modified(self.path).timestamp())
        return None

    def move_to(self, other: Self) -> None:
        """Within one storage."""
        with self._naming_faults():
            other._make_parent()
            if self.local:
                self.local.rename(other.path)
            else:
                self.fs.cp_file(self.path, other.path)
                self.fs.rm_file(self.path)

    def files(self) -> dict[str, int]:
        """The size of every file in or below this folder, by its relative name, sorted."""
        with self._naming_faults():
            found = self.fs.find(self.path, detail=True)
        start = len(self.fs._strip_protocol(self.path).rstrip("/")) + 1
        return {path[start:]: found[path]["size"] for path in sorted(found) if path[start:]}

    def matches(self) -> list[Self]:
        """The files that this place names when it is read as a glob, sorted."""
        with self._naming_faults():
            found = self.fs.glob(self.path, detail=True)
        return [
            type(self)(self.fs, path, path if self.local else self.fs.unstrip_protocol(path))
            for path in sorted(found)
            if found[path]["type"] != "directory"
        ]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._naming_faults():
            file = self.local.open("rb") if self.local else self.fs.open(self.path, "rb")
            with file:
                yield file

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def write(self, content: bytes) -> None:
        """The file appears whole or not at all, also if the power fails."""
        if self.local:
            with replacing(self.local) as aside:
                aside.write_bytes(content)
                _sync(aside)
            return
        with self._arriving() as path:
            self.fs.pipe_file(path, content)

    def take(self, file: Path) -> None:
        """Move a local file here. It appears whole or not at all."""
        if self.local:
            with replacing(self.local) as aside:
                shutil.move(file, aside)
                _sync(aside)
            return
        with self._arriving() as path:
            self.fs.put_file(str(file), path)
        file.unlink()

    def create(self, content: bytes) -> bool:
        """Write the file unless it exists, and say whether it was written."""
        with self._naming_faults():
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
            with self._naming_faults():
                for file in files:
                    self.fs.rm_file(file.path)

    @contextmanager
    def _arriving(self) -> Iterator[str]:
        """Object stores show a file only once it is whole. Elsewhere it is renamed into place."""
        with self._naming_faults():
            self._make_parent()
            if self._is_object_store():
                yield self.path
            else:
                aside = self.beside(f".{self.name}.partial").path
                yield aside
                self.fs.mv(aside, self.path)

    def _is_object_store(self) -> bool:
        return self.url.startswith(("s3://", "gs://", "gcs://", "abfs://"))

    def _make_parent(self) -> None:
        if not self._is_object_store():  # there it would make a bucket of a mistyped name
            self.fs.makedirs(self.path.rpartition("/")[0], exist_ok=True)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.local or isinstance(error, ParasureError) or is_full_disk(error):
                raise
            cause = _CREDENTIALS.sub("", first_line(error))
            cause = "not found" if isinstance(error, FileNotFoundError) else cause
            raise StorageError(
                f"Can't use {self} ({cause}). Check the URL, the connection and your credentials."
            ) from error


def _sync(path: Path) -> None:
    with path.open("rb") as file:  # it may be read-only, like the file that it replaces
        os.fsync(file.fileno())
