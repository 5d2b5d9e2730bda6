"""Checking where an HTML page may be written."""

from collections.abc import Iterable

from parasure.common.errors import ParameterError
from parasure.tables.locations import Location, PathOrUrl


def page_at(output: PathOrUrl | Location, inputs: Iterable[PathOrUrl | None] = ()) -> Location:
    """Return a page's location. Raises `ParameterError` if it can't be one, or is an input."""
    page = Location.at(output)
    if not page.name.lower().endswith((".html", ".htm")) or page.kind() == "directory":
        raise ParameterError(f"{page} can't be a page. Name a file that ends in .html.")
    if page.local and page.local.exists() and any(map(page.local.samefile, filter(None, inputs))):
        raise ParameterError(f"{page} is the input itself. Give another output path.")
    return page
