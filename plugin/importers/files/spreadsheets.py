"""Streams SpreadsheetML 2003, the XML that CMT saves as `.xls`."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from ....core.errors import InputError
from . import sources_limits
from .sources import EXPORT_AGAIN, Source

_CHUNK = 1 << 18
# Reviewers paste these in from PDFs, and XML forbids them even inside CDATA.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*[bcBC]|0*1[12]);")
_UNFINISHED = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def spreadsheetml_rows(source: Source) -> Iterator[tuple[str, int, list[str]]]:
    """Each row's sheet, number and cells. Other XML has no rows."""
    workbook = _Workbook(source.name)
    # The text is decoded already, so a declaration that a re-save made untrue is overruled.
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = workbook.refuse_doctype
    parser.StartElementHandler = workbook.start
    parser.EndElementHandler = workbook.end
    parser.CharacterDataHandler = workbook.text
    with source.open_text() as stream:
        chunk = stream.read(_CHUNK).lstrip()
        if not re.search(r"<(?:\w+:)?Workbook\b", chunk):
            return
        try:
            while chunk:
                parser.Parse(_FORBIDDEN.sub(" ", chunk), False)
                yield from workbook.rows
                workbook.rows.clear()
                chunk = stream.read(_CHUNK)
            parser.Parse("", True)
        except expat.ExpatError as error:
            cause = f"not valid XML: {expat.ErrorString(error.code)}"
            cause = "the file is cut short" if error.code in _UNFINISHED else cause
            raise InputError(source.name, cause, EXPORT_AGAIN, f"line {error.lineno}") from error
    yield from workbook.rows


class _Workbook:
    """Collects rows from the parser's events. Empty rows and cells are absent, hence `Index`."""

    def __init__(self, source: str) -> None:
        self.rows: list[tuple[str, int, list[str]]] = []
        self._source = source
        self._sheet = ""
        self._number = self._length = self._merged = 0
        self._open: list[str] = []
        self._cells: list[str] = []
        self._parts: list[str] | None = None

    def refuse_doctype(self, *declaration: object) -> None:
        """Entities can only be declared in a DOCTYPE, so refusing that turns them all off."""
        cause = "it has a DOCTYPE, which no spreadsheet has and which could define entities"
        raise InputError(self._source, cause, "Export it from CMT again.")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if name == "Data" and self._open[-1:] == ["Cell"]:
            self._parts, self._length = [], 0
        elif name == "Cell":
            column = self._integer(attributes, "Index", len(self._cells) + 1)
            self._merged = self._integer(attributes, "MergeAcross", 0)
            if max(column, len(self._cells)) + self._merged > sources_limits.COLUMNS:
                raise sources_limits.too_large(
                    self._source, "the number of columns", f"{sources_limits.COLUMNS:,}"
                )
            self._cells += [""] * max(column - len(self._cells), 1)
        elif name == "Row":
            self._number = self._integer(attributes, "Index", self._number + 1)
            self._cells = []
        elif name == "Worksheet":
            self._sheet, self._number = _attribute(attributes, "Name"), 0
        self._open.append(name)
        if len(self._open) > sources_limits.MARKUP_DEPTH:
            raise sources_limits.too_large(
                self._source, "the nesting", f"{sources_limits.MARKUP_DEPTH} levels"
            )

    def end(self, tag: str) -> None:
        name = self._open.pop()
        if name == "Data" and self._parts is not None and self._cells:
            self._cells[-1], self._parts = "".join(self._parts), None
        elif name == "Cell":
            self._cells += [""] * self._merged
        elif name == "Row":
            self.rows.append((self._sheet, self._number, self._cells))

    def text(self, text: str) -> None:
        if self._parts is not None:
            self._parts.append(text)
            self._length += len(text)
            if self._length > sources_limits.TEXT_CHARACTERS:
                raise sources_limits.too_long(self._source, f"row {self._number}")

    @staticmethod
    def _integer(attributes: dict[str, str], name: str, default: int) -> int:
        text = _attribute(attributes, name) if attributes else ""
        return int(text[:12]) if text.isdecimal() else default


def _attribute(attributes: dict[str, str], name: str) -> str:
    return next((value for key, value in attributes.items() if key.rpartition(":")[2] == name), "")
