"""The folder in which the pipeline runs: creating it, and renewing it after an upgrade."""

import os
import re
import shutil
import subprocess
from itertools import count
from pathlib import Path

from parasure.common.console import say
from parasure.common.errors import ParameterError
from parasure.common.files import digest, read_json, replacing, sha256, write_json
from parasure.common.params import PARAMS_FILE, chosen_profile, read_params

PACKAGE = Path(__file__).resolve().parents[1]
# The links through which a workspace's stages depend on the installed code.
_LINKS = {"src/parasure": PACKAGE, "stages": (PACKAGE / "stages").resolve()}

FORMAT_VERSION = 1
RECORD = ".parasure.json"

# A wheel has a copy of these files of the repository: see pyproject.toml.
_PACKED = PACKAGE / "template"
TEMPLATE = _PACKED if _PACKED.is_dir() else PACKAGE.parents[1]
_CORRECTIONS = "data/annotations/corrections.csv"
_SAMPLES = ("data/samples/pairs.csv", "data/samples/texts.txt")
_USERS = ("params.yaml", "prefect.yaml", ".dvc/config", _CORRECTIONS, *_SAMPLES)
_IGNORES = (".gitignore", ".dvcignore", ".dvc/.gitignore")


def link_code(workspace: Path) -> None:
    """Let DVC see the installed package, so that an upgrade makes stages stale. A clone has it."""
    for name, target in _LINKS.items():
        link = workspace / name
        if link.resolve() == target or (link.exists() and not link.is_symlink()):
            continue
        link.parent.mkdir(exist_ok=True)
        aside = link.with_name(f".{os.getpid()}.link")
        aside.symlink_to(target, target_is_directory=True)
        aside.replace(link)
        _add_lines(workspace / ".gitignore", [f"/{name}"])


def code_digest() -> str:
    """Hash the package's code. A clone and a wheel that is built from it give the same hash."""
    folders = os.walk(PACKAGE, followlinks=True)  # in a clone, stages/ and flows/ are links
    files = (Path(folder, name) for folder, _, names in folders for name in names)
    return digest(sorted(file for file in files if file.suffix in (".py", ".html")))


def create(folder: Path) -> bool:
    """Make a workspace, or bring one up to date. Returns whether it is new."""
    is_new = not (folder / RECORD).exists()
    if folder.exists() and not folder.is_dir():
        raise ParameterError(f"{folder} is a file. Name a folder.")
    if is_new:
        _check_is_free(folder)
        write_json(folder / RECORD, {"format_version": FORMAT_VERSION, "files": {}})
    renew(folder)
    for name in _USERS:
        if not (folder / name).exists():
            _copy(name, folder)
    for name in _IGNORES:
        _add_lines(folder / name, (TEMPLATE / name).read_text().splitlines())
    link_code(folder)
    _start_git(folder)
    return is_new


def renew(workspace: Path) -> None:
    """Replace the outdated files. One that the user has edited is kept under another name."""
    recorded = _recorded(workspace)
    if not (outdated := _outdated(workspace)):
        return
    for name in outdated:
        if _is_edited(workspace, name, recorded):
            names = (workspace / f"{name}.{number}.old" for number in count(1))
            kept = (workspace / name).rename(next(path for path in names if not path.exists()))
            say(f"warning: You had edited {name}. Carry your changes over from {kept}.")
        _copy(name, workspace)
    write_json(workspace / RECORD, {"format_version": FORMAT_VERSION, "files": _shipped()})


def prepare(workspace: Path) -> None:
    """Follow an upgrade, unless that would set aside a user's edits."""
    recorded = _recorded(workspace)
    if not any(_is_edited(workspace, name, recorded) for name in _outdated(workspace)):
        renew(workspace)
    check_up_to_date(workspace)
    link_code(workspace)


def check_up_to_date(workspace: Path) -> None:
    """Raise `ParameterError` if the workspace's files are from another version of Parasure."""
    if outdated := _outdated(workspace):
        raise ParameterError(
            f"{outdated[0]} is missing, or from another version of Parasure. "
            "Run `parasure init .` to renew it. That keeps your parameters, data and models."
        )


def pipeline_digest(workspace: Path) -> str:
    """Hash the code, the graph and the annotations, which all workers of one run must share."""
    return code_digest() + digest(workspace / name for name in _shipped())


def _shipped() -> dict[str, str]:
    """Return the hash of each file that belongs to the package, and not to the user."""
    paths = [TEMPLATE / "dvc.yaml", *sorted((TEMPLATE / "data/annotations").iterdir())]
    names = (path.relative_to(TEMPLATE).as_posix() for path in paths)
    return {name: sha256(TEMPLATE / name) for name in names if name != _CORRECTIONS}


def _recorded(workspace: Path) -> dict[str, str]:
    if not (path := workspace / RECORD).exists():
        return {}
    try:
        content = read_json(path)
        if content["format_version"] > FORMAT_VERSION:
            raise ParameterError(f"{path} is from a newer Parasure. Upgrade Parasure.")
        return dict(content["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise ParameterError(f"{path} is damaged. Restore it from git.") from error


def _outdated(workspace: Path) -> list[str]:
    """List the shipped files that need renewing. A clone has none, as git keeps them in step."""
    if not (workspace / RECORD).exists():
        return []
    recorded = _recorded(workspace)
    return [
        name
        for name, shipped in _shipped().items()
        if recorded.get(name) != shipped or not (workspace / name).exists()
    ]


def _is_edited(workspace: Path, name: str, recorded: dict[str, str]) -> bool:
    path = workspace / name
    return path.exists() and sha256(path) not in (recorded.get(name), sha256(TEMPLATE / name))


def _check_is_free(folder: Path) -> None:
    for name in ("dvc.yaml", "params.yaml", "prefect.yaml", *_LINKS, *_shipped()):
        if (folder / name).exists():
            raise ParameterError(
                f"{folder} holds a {name} that `parasure init` didn't write. Name another folder."
            )


def _copy(name: str, folder: Path) -> None:
    with replacing(folder / name) as aside:
        shutil.copyfile(TEMPLATE / name, aside)


def _add_lines(path: Path, lines: list[str]) -> None:
    old = path.read_bytes() if path.exists() else b""
    if new := [line.encode() for line in lines if line and line.encode() not in old.splitlines()]:
        with path.open("ab") as file:
            file.write(b"\n" * bool(old) + b"\n".join(new) + b"\n")


def _start_git(folder: Path) -> None:
    """Give DVC a git repository, or tell it that there is none."""
    if any((parent / ".git").exists() for parent in (folder.resolve(), *folder.resolve().parents)):
        return
    if shutil.which("git"):
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    else:
        _add_lines(folder / ".dvc/config.local", ["[core]", "    no_scm = true"])
        say("warning: git is not installed. `dvc exp` needs it.")


def set_profile(name: str) -> None:
    """Change `profile` in `params.yaml`, and leave the rest of the file as it is."""
    profile = chosen_profile({**read_params(), "profile": name})
    text = PARAMS_FILE.read_text(encoding="utf-8")
    with replacing(PARAMS_FILE) as aside:
        aside.write_text(re.sub(r"(?m)^profile:.*$", f"profile: {profile}", text), encoding="utf-8")


def find_workspace(start: Path) -> Path:
    """Return the workspace that holds `start`. Raises `ParameterError` if there is none."""
    for folder in (start, *start.parents):
        if (folder / "dvc.yaml").is_file() and (folder / ".dvc").is_dir():
            return folder
    raise ParameterError(
        f"There is no workspace in or above {start}. Make one with `parasure init DIR`."
    )
