"""Bytes to text, in the encodings that Windows and spreadsheets write."""

import io
import re
from typing import IO

import chardet

# Among more candidates, such as Windows-1250, a lone accent in English text is often misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"),
)
_BLOCK_BYTES = 1 << 18
# Databases, XML and UTF-8 each refuse some of these.
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c]")
# In UTF-8, all that `clean` changes has a byte besides these. Bytes are far quicker to sift.
_HARMLESS = bytes({*b"\t\n", *range(32, 256)} - {0xA0, 0xED, 0xEF})


def encoding_of(stream: IO[bytes]) -> str:
    """Reads only as far as the first text that is not plain ASCII."""
    sample = _sample(stream)
    found = chardet.detect(
        sample, max_bytes=2 * _BLOCK_BYTES, include_encodings=_ENCODINGS, prefer_superset=True
    )
    return found["encoding"] or "utf-8"  # What is not text at all has no encoding.


def _sample(stream: IO[bytes]) -> bytes:
    """Plain ASCII says nothing of the encoding, and a file may start with megabytes of it."""
    while block := stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
        if not _is_plain(block):
            first, *others = block.splitlines(keepends=True)
            return first + b"".join(line for line in others if not _is_plain(line))
    return b""


def _is_plain(content: bytes) -> bool:
    return content.isascii() and b"\x00" not in content


def decode(content: bytes) -> str:
    return content.decode(encoding_of(io.BytesIO(content)), "replace")


def clean(text: str) -> str:
    """Without outer space and control characters, and with plain spaces and line feeds."""
    if not text.isprintable() and text.encode(errors="surrogatepass").translate(None, _HARMLESS):
        text = _UNSTORABLE.sub("", _LINE_BREAK.sub("\n", text)).replace("\xa0", " ")
    return text.strip()
