"""Bytes to text, in the encodings that Windows and spreadsheets write."""

import codecs
import io
import re
from typing import IO

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_AS_WINDOWS = "chairside-windows-1252"
# Databases, XML and UTF-8 each refuse some of these.
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c]")


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are Windows-1252. Deciding byte by byte needs no second pass."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows)


def _encoding(head: bytes) -> tuple[str, str]:
    for bom, name in _BOMS:
        if head.startswith(bom):
            return name, _AS_WINDOWS if name == "utf-8-sig" else "replace"
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    even, odd = head[0:200:2].count(0), head[1:200:2].count(0)
    if max(even, odd) > len(head[:200]) // 4 > min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be", "replace"
    return "utf-8", _AS_WINDOWS


def decode(content: bytes) -> str:
    return content.decode(*_encoding(content))


def text_stream(stream: IO[bytes], head: bytes) -> io.TextIOWrapper:
    """A whole file as text, with every kind of line ending as a line feed."""
    return io.TextIOWrapper(stream, *_encoding(head))


def clean(text: str) -> str:
    """Without outer space and control characters, and with plain spaces and line feeds."""
    if not text.replace("\n", "").isprintable():
        text = _UNSTORABLE.sub("", _LINE_BREAK.sub("\n", text)).replace("\xa0", " ")
    return text.strip()
