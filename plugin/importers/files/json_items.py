"""Reads the top-level items of a JSON or JSON Lines file."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import orjson

from ....core.errors import InputError, Problem
from . import sources
from .sources import EXPORT_AGAIN, Source, decode

_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_LAST_TOKEN = re.compile(r"[\w\\.+-]{0,20}\s*")
_MOST_BAD_LINES = 1000


def json_items(source: Source, problems: list[Problem]) -> Iterator[tuple[str, Any]]:
    """Yield each item with its place. A broken line among good ones is added to `problems`."""
    with source.open_text() as stream:
        lines = _numbered_lines(source, stream)
        try:
            opening = list(islice(lines, 2))
        except _LongLineError:
            opening = []  # A whole document may be on one line.
        if len(opening) == 2 and _are_json_lines(opening[0][1], opening[1][1]):
            yield from _lines(source, chain(opening, lines), problems)
            return
    opening.clear()
    source.check_fits_in_memory()
    _refuse_endless_value(source)
    yield from _documents(source, decode(source.read()), problems)


class _LongLineError(InputError):
    def __init__(self, source: Source, number: int) -> None:
        cause = f"the line is past the limit of {sources.LINE_CHARACTERS:,} characters"
        super().__init__(
            source.name, cause, "Remove it, or put one note on a line.", f"line {number}"
        )


def _numbered_lines(source: Source, stream: IO[str]) -> Iterator[tuple[int, str]]:
    read_line = partial(stream.readline, sources.LINE_CHARACTERS + 1)
    for number, line in enumerate(iter(read_line, ""), start=1):
        if len(line) > sources.LINE_CHARACTERS:
            raise _LongLineError(source, number)
        if not line.isspace():
            yield number, line.strip()


def _refuse_endless_value(source: Source) -> None:
    """Raise InputError if a huge stretch has no quotation mark, before the file is loaded."""
    stretch = 0
    with source.open() as stream:
        while chunk := stream.read(sources.MB):
            stretch = 0 if b'"' in chunk else stretch + len(chunk)
            if stretch > sources.LINE_CHARACTERS:
                raise sources.too_large(
                    source.name, "one value", f"{sources.LINE_CHARACTERS:,} bytes"
                )


def _are_json_lines(first: str, second: str) -> bool:
    if first.startswith("[") or first.endswith(("{", "[", ":", ",")):
        return False
    return _is_object(second) or _is_object(first)


def _is_object(line: str) -> bool:
    try:
        return isinstance(_parse(line), dict)
    except (ValueError, RecursionError):
        return False


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # Python's own dumps may hold NaN or half of a surrogate pair, which orjson refuses.
        return json.loads(text.lstrip("\ufeff"), strict=False)


def _lines(
    source: Source, lines: Iterator[tuple[int, str]], problems: list[Problem]
) -> Iterator[tuple[str, Any]]:
    bad: list[int] = []
    for number, line in lines:
        try:
            item = _parse(line.removesuffix(","))
        except RecursionError as error:
            raise _too_deep(source, f"line {number}") from error
        except ValueError:
            bad.append(number)
            if len(bad) > _MOST_BAD_LINES:
                cause = "too many lines are not valid JSON"
                raise InputError(source.name, cause, EXPORT_AGAIN, f"line {bad[0]}") from None
        else:
            yield _shortened(source, f"line {number}", item, len(line), problems)
    if bad[-1:] == [number] and line.startswith("{"):
        cause = "the file is cut short, or its last line is not valid JSON"
        raise InputError(source.name, cause, EXPORT_AGAIN, f"line {number}")
    problems += (
        Problem(source.name, f"line {n}", "not valid JSON, so it was skipped") for n in bad
    )


def _documents(source: Source, text: str, problems: list[Problem]) -> Iterator[tuple[str, Any]]:
    """Yield the items of one document, or of several in a row as `jq` and `cat` leave them."""
    decoder = json.JSONDecoder(strict=False)
    position = count = 0
    while (position := _skip_space(text, position)) < len(text):
        try:
            document, position = decoder.raw_decode(text, position)
        except RecursionError as error:
            raise _too_deep(source, "") from error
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
            yield _shortened(source, f"note {count}", item, len(text), problems)


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _shortened(
    source: Source, place: str, item: Any, most_text: int, problems: list[Problem]
) -> tuple[str, Any]:
    """Cut over-long texts in an item. Skipping the whole note would lose a rating or an author."""
    longest = sources.TEXT_CHARACTERS
    # Only an item cut from a long text can hold a long text, so short lines skip the walk.
    pending = [item] if most_text > longest and isinstance(item, dict | list) else []
    while pending:
        holder = pending.pop()
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if isinstance(value, dict | list):
                pending.append(value)
            elif isinstance(value, str) and len(value) > longest:
                holder[key] = value[:longest]
                cause = f"a text is past the limit of {longest:,} characters, so its end is dropped"
                problems.append(Problem(source.name, place, cause))
    return place, item


def _too_deep(source: Source, place: str) -> InputError:
    return sources.too_large(source.name, "the nesting", "about 1,000 levels", place)
