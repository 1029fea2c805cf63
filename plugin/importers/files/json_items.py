"""Reads the top-level items of a JSON or JSON Lines file."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ....core.errors import InputError, Problem
from . import sources
from .sources import EXPORT_AGAIN, Source

# Scripts leave raw tabs and line breaks in strings, which strict JSON forbids.
_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a]")
_LAST_TOKEN = re.compile(r"[\w\\.+-]{0,20}\s*")
_MOST_BAD_LINES = 1000


def json_items(source: Source, problems: list[Problem]) -> Iterator[tuple[str, Any]]:
    """Yield each item with its place. A broken line among good ones is added to `problems`."""
    try:
        yield from (_lines if _is_json_lines(source) else _documents)(source, problems)
    except RecursionError as error:
        raise sources.too_large(source.name, "the nesting", "about 1,000 levels") from error


def _is_json_lines(source: Source) -> bool:
    """Tell whether the file has an item on each line, going by its first two."""
    with source.open_text() as stream:
        lines = iter(partial(stream.readline, sources.LINE_CHARACTERS), "")
        filled = filter(None, map(str.strip, lines))
        first, second = next(filled, ""), next(filled, "")
    if not second or first.startswith("[") or first.endswith(("{", "[", ":", ",")):
        return False
    return isinstance(_parse_line(first) or _parse_line(second), dict)


def _parse_line(line: str) -> Any:
    """Return the line's value, or None if it is not valid JSON."""
    try:
        return _DECODER.decode(line.strip().lstrip("\ufeff").removesuffix(","))
    except ValueError:
        return None


def _lines(source: Source, problems: list[Problem]) -> Iterator[tuple[str, Any]]:
    skipped: list[Problem] = []
    is_cut = False
    for number, line in enumerate(source.lines(), start=1):
        if line.isspace():
            continue
        place, item = f"line {number}", _parse_line(line)
        is_cut = item is None and line.lstrip().startswith("{")
        if item is None:
            skipped.append(Problem(source.name, place, "not valid JSON, so it was skipped"))
        else:
            if len(line) > sources.TEXT_CHARACTERS:
                problems += _shorten_texts(item, source, place)
            yield place, item
        if len(skipped) > _MOST_BAD_LINES:
            cause = "too many lines are not valid JSON"
            raise InputError(source.name, cause, EXPORT_AGAIN, skipped[0].place)
    if is_cut:
        cause = "the file is cut short, or its last line is not valid JSON"
        raise InputError(source.name, cause, EXPORT_AGAIN, place)
    problems += skipped


def _documents(source: Source, problems: list[Problem]) -> Iterator[tuple[str, Any]]:
    """Yield the items of one document, or of several in a row as `jq` and `cat` leave them."""
    text = _whole_text(source)
    position = count = 0
    while start := _NOT_SPACE.search(text, position):
        try:
            document, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or _LAST_TOKEN.fullmatch(text, error.pos)
            cause = "the file is cut short" if is_cut else f"not valid JSON: {error.msg.lower()}"
            place = f"line {error.lineno}, column {error.colno}"
            raise InputError(source.name, cause, EXPORT_AGAIN, place) from error
        except ValueError as error:
            raise InputError(source.name, "a number in it is too long", EXPORT_AGAIN) from error
        if isinstance(document, dict) and "id" not in document:
            document = document.get("notes", document)
        for item in document if isinstance(document, list) else [document]:
            count += 1
            problems += _shorten_texts(item, source, f"note {count}")
            yield f"note {count}", item


def _whole_text(source: Source) -> str:
    """Read the file. Raises InputError as soon as a huge stretch has no quotation mark."""
    content, stretch = bytearray(), 0
    for chunk in source.chunks():
        stretch = 0 if b'"' in chunk else stretch + len(chunk)
        if stretch > sources.LINE_CHARACTERS:
            raise sources.too_large(source.name, "one value", f"{sources.LINE_CHARACTERS:,} bytes")
        content += chunk
    return content.decode(source.encoding, errors="replace")


def _shorten_texts(item: Any, source: Source, place: str) -> Iterator[Problem]:
    """Cut each over-long text in the item, and yield a problem for it.

    Skipping the whole note would lose a rating or an author.
    """
    if not isinstance(item, dict | list):
        return
    longest = sources.TEXT_CHARACTERS
    for key, value in item.items() if isinstance(item, dict) else enumerate(item):
        if not isinstance(value, str):
            yield from _shorten_texts(value, source, place)
        elif len(value) > longest:
            item[key] = value[:longest]
            cause = f"a text is past the limit of {longest:,} characters, so its end is dropped"
            yield Problem(source.name, place, cause)
