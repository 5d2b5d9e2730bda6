"""Writing files whole or not at all, and fingerprinting them."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield aside
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


@contextmanager
def emptied(folder: Path) -> Iterator[Path]:
    """Yield the folder, made anew, and remove it afterwards."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def swap_in(new: Path, folder: Path) -> None:
    """Put `new`, which is beside `folder`, in its place. A kill leaves `.NAME.old`, whole."""
    old = folder.with_name(f".{folder.name}.old")
    if folder.exists():
        shutil.rmtree(old, ignore_errors=True)
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def cache_folder(name: str) -> Path:
    """A folder of Parasure's in the user's cache. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "parasure", name)


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as aside:
        text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
        aside.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def sha256(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        # Beside a busy thread, each piece waits for the GIL, so they are large.
        while piece := file.read(16 << 20):
            found.update(piece)
    return found.hexdigest()


def digest(paths: Iterable[Path]) -> str:
    """One hash for the contents of several files, in the order given."""
    return hashlib.sha256("".join(map(sha256, paths)).encode()).hexdigest()
