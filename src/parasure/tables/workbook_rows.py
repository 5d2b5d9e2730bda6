"""Deleting rows from one sheet of a workbook, as Excel would, and changing nothing else.

openpyxl would drop charts, images and the stored values of formulas when it saved the workbook,
and it doesn't move references. So this edits the workbook's XML parts.
"""

import posixpath
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any

from lxml import etree
from openpyxl.formula.translate import Translator

from parasure.common.errors import DataError

_ROW_IN_REFERENCE = re.compile(r"(\$?[A-Za-z]{1,3}\$?|\$?)(\d+)")
_REFERENCE = re.compile(
    r"""
    "(?:[^"]|"")*" | \[[^\]]*\]  # strings and table column names hold no references
    | (?<![\w.\]!$]) (?:(?P<sheet>'(?:[^']|'')+'|[\w.]+)!)?
      (?P<area> \$?[A-Z]{1,3}\$?\d+ (?::\$?[A-Z]{1,3}\$?\d+)? | \$?\d+:\$?\d+ ) (?![\w(!])
    """,
    re.VERBOSE,
)
_FORMULA_TAGS = ("{*}f", "{*}formula", "{*}formula1", "{*}formula2", "{*}definedName")
# These must not be empty, so each is removed with its last child.
_LIST_TAGS = ("mergeCells", "hyperlinks", "dataValidations", "ignoredErrors")
_NOTE_SHAPE = re.compile(rb"(?s)<(\w+):shape\b.*?</\1:shape>")
_NOTE_ROW = re.compile(rb"(?<=:Row>)\d+")


def delete_rows(source: IO[bytes], title: str, rows: Collection[int], target: Path) -> None:
    """Write the workbook to `target` without these rows, counted from 1, of the sheet `title`.

    Raises `DataError` if that would change a cell that stays, through a formula or a merged cell.
    """
    with zipfile.ZipFile(source) as archive:
        book = _Workbook(archive)
        deletion = _Deletion(title, rows)
        edited = book.sheets[title]
        for part in book.sheets.values():
            _expand_shared_formulas(book.xml(part))
        deletion.drop_rows(book.xml(edited))
        for part in (book.main, *book.sheets.values(), *book.named("charts/chart")):
            deletion.move_formulas(book.xml(part), is_edited_sheet=part == edited)
        deletion.move_areas(book.xml(edited))
        for kind, part in book.related(edited).values():
            if kind in ("table", "comments", "threadedComment"):
                deletion.move_areas(book.xml(part))
            elif kind == "vmlDrawing":
                book.replaced[part] = deletion.move_notes(archive.read(part))
        book.forget_calculations()
        book.clear_unused_strings()
        book.save(target)


class _Workbook:
    """A workbook's parts. Those that were opened as XML are saved with any changes."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._trees: dict[str, Any] = {}
        self.replaced: dict[str, bytes | None] = {}  # None leaves the part out
        self.main = dict(self.related("").values())["officeDocument"]
        self._parts = self.related(self.main)
        self.sheets = {
            sheet.get("name"): self._parts[sheet.xpath("@*[local-name()='id']")[0]][1]
            for sheet in self.xml(self.main).iter("{*}sheet")
        }

    def xml(self, part: str) -> Any:
        """Return a part's XML tree, which is parsed once."""
        if part not in self._trees:
            parser = etree.XMLParser(resolve_entities=False)
            self._trees[part] = etree.fromstring(self._archive.read(part), parser)
        return self._trees[part]

    def named(self, start: str) -> list[str]:
        """Return the parts whose names end in `start`, an optional number and `.xml`."""
        return [name for name in self._archive.namelist() if re.search(rf"{start}\d*\.xml$", name)]

    def related(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the name of each part that this one links to, by link id."""
        if _links_of(part) not in self._archive.namelist():
            return {}
        folder = f"/{posixpath.dirname(part)}"
        return {
            link.get("Id"): (
                posixpath.basename(link.get("Type")),
                posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/"),
            )
            for link in self.xml(_links_of(part))
        }

    def forget_calculations(self) -> None:
        """Make Excel recalculate the formulas, and their order, when it opens the file."""
        for settings in self.xml(self.main).iter("{*}calcPr"):
            settings.set("fullCalcOnLoad", "1")
        self.replaced |= dict.fromkeys(self.named("calcChain"))
        for listing in (self.xml("[Content_Types].xml"), self.xml(_links_of(self.main))):
            for entry in listing.xpath("*[contains(@PartName | @Target, 'calcChain')]"):
                listing.remove(entry)

    def clear_unused_strings(self) -> None:
        """Blank the unused shared strings, so that deleted text doesn't stay in the file."""
        used = {
            cell.findtext("{*}v")
            for part in self.sheets.values()
            for cell in self.xml(part).iter("{*}c")
            if cell.get("t") == "s"
        }
        for part in (part for kind, part in self._parts.values() if kind == "sharedStrings"):
            for number, string in enumerate(self.xml(part).findall("{*}si")):
                if str(number) not in used:
                    string.clear()
                    etree.SubElement(string, etree.QName(etree.QName(string).namespace, "t"))

    def save(self, target: Path) -> None:
        """Write the workbook with its changed parts."""
        for part, tree in self._trees.items():
            self.replaced[part] = etree.tostring(tree, encoding="UTF-8", standalone=True)
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as copy:
            for member in self._archive.infolist():
                name = member.filename
                content = self.replaced[name] if name in self.replaced else self._archive.read(name)
                if content is not None:
                    copy.writestr(member, content)


class _Deletion:
    """The deletion of some rows of one sheet, and its effect on references to that sheet."""

    def __init__(self, title: str, rows: Collection[int]) -> None:
        self._title = title
        self._rows = sorted(rows)

    def drop_rows(self, sheet: Any) -> None:
        """Remove the rows, and renumber those that stay."""
        for merged in sheet.iter("{*}mergeCell"):
            area = merged.get("ref")
            if self._moved(area) and not self._moved(area.partition(":")[0]):
                raise self._row_needed_error(f"the merged cell {area}")
        number = 0
        for row in sheet.findall("{*}sheetData/{*}row"):
            number = int(row.get("r", number + 1))
            if (moved := self._moved(str(number))) is None:
                row.getparent().remove(row)
                continue
            row.set("r", moved)
            for cell in row.iterfind("{*}c[@r]"):
                cell.set("r", cell.get("r").rstrip("0123456789") + moved)

    def move_areas(self, root: Any) -> None:
        """Move the ranges of merged cells, links, tables, notes, filters and formats."""
        for element in root.xpath("descendant-or-self::*[@ref or @sqref]"):
            name = "ref" if "ref" in element.attrib else "sqref"
            areas = " ".join(filter(None, map(self._moved, element.get(name).split())))
            if areas or element is root or etree.QName(element).localname == "selection":
                element.set(name, areas or element.get(name))
                continue
            parent = element.getparent()
            parent.remove(element)
            if etree.QName(parent).localname in _LIST_TAGS:
                parent.attrib.pop("count", None)
                if len(parent) == 0:
                    parent.getparent().remove(parent)

    def move_notes(self, drawing: bytes) -> bytes:
        """Move the boxes of notes, whose rows count from 0, in a part that may be invalid XML."""

        def moved_shape(shape: re.Match[bytes]) -> bytes:
            if (row := _NOTE_ROW.search(shape[0])) is None:
                return shape[0]
            moved = self._moved(str(int(row[0]) + 1))
            return _NOTE_ROW.sub(b"%d" % (int(moved) - 1), shape[0]) if moved else b""

        return _NOTE_SHAPE.sub(moved_shape, drawing)

    def move_formulas(self, root: Any, is_edited_sheet: bool) -> None:
        """Rewrite the references to the sheet in formulas, defined names and links."""

        def moved_reference(match: re.Match[str]) -> str:
            sheet, area = match["sheet"] or "", match["area"]
            title = sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet
            if not area or not (title.lower() == self._title.lower() if sheet else is_edited_sheet):
                return match[0]
            return match[0].removesuffix(area) + (self._moved(area) or "#REF!")

        for element in root.iter(*_FORMULA_TAGS, "{*}sqref"):  # sqref: a sparkline's cell
            formula = element.text or ""
            element.text = _REFERENCE.sub(moved_reference, formula)
            is_in_a_cell = etree.QName(element.getparent()).localname == "c"
            if is_in_a_cell and element.text.count("#REF!") > formula.count("#REF!"):
                raise self._row_needed_error(f"the formula ={formula:.60}")
        for link in root.iterfind(".//{*}hyperlink[@location]"):
            link.set("location", _REFERENCE.sub(moved_reference, link.get("location")))

    def _row_needed_error(self, by: str) -> DataError:
        return DataError(
            f"A duplicate row of the sheet {self._title!r} can't be removed, because {by} needs "
            "it. Put plain values there, or write the copy as .csv."
        )

    def _moved(self, area: str) -> str | None:
        """Return a row, cell or range after the deletion, or None if all of it is deleted."""
        ends = [_ROW_IN_REFERENCE.fullmatch(end) for end in area.split(":")]
        first, last = ends[0], ends[-1]
        if first is None or last is None:  # a name, or whole columns
            return area
        top = int(first[2]) - bisect_left(self._rows, int(first[2]))
        bottom = int(last[2]) - bisect_right(self._rows, int(last[2]))
        if bottom < top:
            return None
        return f"{first[1]}{top}:{last[1]}{bottom}" if len(ends) > 1 else f"{first[1]}{top}"


def _expand_shared_formulas(sheet: Any) -> None:
    """Copy each filled-down formula out of its first cell, which may be deleted."""
    originals: dict[str, Translator] = {}
    for formula in sheet.findall(".//{*}f[@t='shared']"):
        cell = formula.getparent().get("r")
        key = formula.get("si")
        if formula.text:
            originals[key] = Translator(f"={formula.text}", cell)
        else:
            formula.text = originals[key].translate_formula(cell)[1:]
        etree.strip_attributes(formula, "t", "si", "ref")


def _links_of(part: str) -> str:
    return posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")
