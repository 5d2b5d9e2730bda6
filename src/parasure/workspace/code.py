"""The installed code, as a workspace's stages depend on it."""

import os
from pathlib import Path

from parasure.common.files import digest

PACKAGE = Path(__file__).resolve().parents[1]
CODE = Path("src/parasure")


def link_code(workspace: Path) -> None:
    """Let DVC see the installed package, so that an upgrade makes stages stale. A clone has it."""
    link = workspace / CODE
    if link.resolve() == PACKAGE or (link.exists() and not link.is_symlink()):
        return
    link.parent.mkdir(exist_ok=True)
    aside = link.with_name(f".{os.getpid()}.link")
    aside.symlink_to(PACKAGE, target_is_directory=True)
    aside.replace(link)


def code_digest() -> str:
    """The same for a clone and for a wheel built from it."""
    return digest(sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.html")]))
