"""Rendering the HTML templates. Everything that a template prints is escaped."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: Any) -> str:
    """Fill in one of the templates in `templates/`."""
    environment = Environment(
        loader=PackageLoader("parasure.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "share": _share}
    return environment.get_template(template).render(**values)


def script_values(name: str) -> dict[str, str]:
    """Return a script in `templates/`, and the hash by which a page's policy lets it run."""
    script = (files("parasure.reports") / "templates" / name).read_text("utf-8")
    digest = hashlib.sha256(script.encode()).digest()
    return {"script": script, "script_hash": base64.b64encode(digest).decode()}


def embedded(png: bytes) -> str:
    """Return a PNG image as a data URI, so that the page needs no other file."""
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _share(value: float) -> str:
    return f"{value:.1%}".replace(".0%", "%")
