"""Finds the files in folders and archives, decodes their text, and limits how much is read."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, TypeVar, cast

import chardet

from ....core.errors import InputError
from ....core.progress_callback import Advance

Item = TypeVar("Item")

# Limits on the input. A venue of 30,000 papers brings about 1 GB, and 500,000 notes.

MB = 1024 * 1024

FILE_BYTES = 4096 * MB
"""Streamed or not, the text in a file ends up in memory."""
IN_MEMORY_BYTES = 1536 * MB
"""For one JSON document or a binary workbook, which take several times their size to parse."""
UNPACKED_BYTES = FILE_BYTES
"""For all of an archive's members together, or for one compressed file."""
PACKING_RATIO = 500
"""Reviews pack about 5 to 1 and spreadsheet markup 30 to 1. A bomb packs 1,000 to 1."""
PACKING_RATIO_FROM = 64 * MB
FILES = 250_000
ARCHIVE_DEPTH = 3
TEXT_CHARACTERS = 2_000_000
"""In one cell or field. OpenReview's longest usual field has 200,000."""
LINE_CHARACTERS = 10 * TEXT_CHARACTERS
ID_CHARACTERS = 200
"""For an id or a venue's name. Several make up one key, and PostgreSQL caps a key's size."""
COLUMNS = 16_384
PDF_BYTES = 100 * MB
PDF_PAGES = 50


def too_large(source: str, what: str, limit: str, place: str = "") -> InputError:
    """Return the error for something that is past one of the limits."""
    cure = "Check that this is the right file. If it is, split it and give the parts together."
    return InputError(source, f"{what} is past the limit of {limit}", cure, place)


def _check_unpacked(source: str, unpacked: int, packed: int) -> None:
    if unpacked > UNPACKED_BYTES:
        raise too_large(source, "its unpacked size", f"{UNPACKED_BYTES // MB:,} MB")
    if unpacked > max(PACKING_RATIO_FROM, PACKING_RATIO * packed):
        raise too_large(source, "its unpacked size", f"{PACKING_RATIO} times its packed size")


def check_venue_name(source: str, name: str) -> None:
    cure = "Give one such as Conf2030."
    if not name.strip() or not name.isprintable():
        raise InputError(source, "the name is blank or no text", cure)
    if len(name) > ID_CHARACTERS:
        raise InputError(source, f"the name is past the limit of {ID_CHARACTERS} characters", cure)


# Among more candidates, such as Windows-1250, a lone accent in English text is often misread.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"),
)
_BLOCK_BYTES = 1 << 18
# JSON that is plain ASCII for this long was written with escapes, so the rest need not be unpacked.
_JSON_SAMPLE = 16 * MB
# Databases, XML and UTF-8 each refuse some of these.
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c]")
# In UTF-8, all that `clean` changes has a byte besides these. Bytes are far quicker to sift.
_HARMLESS = bytes({*b"\t\n", *range(32, 256)} - {0xA0, 0xED, 0xEF})


def _encoding_of(content: bytes) -> str:
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def _telling_lines(stream: IO[bytes], most_bytes: int) -> bytes:
    """Return the first lines that are not plain ASCII, since only those show the encoding."""
    while stream.tell() < most_bytes and (block := stream.read(_BLOCK_BYTES)):
        if not _is_plain(block := block + stream.readline(_BLOCK_BYTES)):
            return b"".join(line for line in block.splitlines(keepends=True) if not _is_plain(line))
    return b""


def _is_plain(content: bytes) -> bool:
    return content.isascii() and b"\x00" not in content


def clean(text: str) -> str:
    """Remove outer space and control characters, and make all spaces and line breaks plain ones."""
    if not text.isprintable() and text.encode(errors="surrogatepass").translate(None, _HARMLESS):
        text = _UNSTORABLE.sub("", _LINE_BREAK.sub("\n", text)).replace("\xa0", " ")
    return text.strip()


_ITEMS_PER_TICK = 100
_HEAD_BYTES = 1024
_STRAY_NULS = 2
_CLUTTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
# A folder of Chairside's own results has such a file, and may lie inside the input's folder.
_RESULTS_MARK = ".chairside-*.json"
# What authors uploaded to CMT may hold anything, and is none of Chairside's business.
_AUTHORS_FILE = re.compile(
    r"(?:^|/)\d+/(?:submission|supplementary[ \w]*|camera ?ready|copyright)/[^/]*$", re.IGNORECASE
)
EXPORT_AGAIN = "Download or export it again."


class Format(Enum):
    EMPTY = auto()
    GZIP = auto()
    ZIP = auto()
    XLS = auto()
    XLSX = auto()
    PDF = auto()
    XML = auto()
    JSON = auto()
    TEXT = auto()
    OTHER = auto()


_MAGIC = {
    b"\x1f\x8b": Format.GZIP,
    b"PK\x03\x04": Format.ZIP,
    b"PK\x05\x06": Format.ZIP,
    b"\xd0\xcf\x11\xe0": Format.XLS,
    b"%PDF": Format.PDF,
}


@dataclass(frozen=True)
class Source:
    """One input file, on disk or in an archive."""

    name: str
    """Its path for messages, which may lead through an archive."""
    size: int
    """As it is stored, which may be packed."""
    opener: Callable[[], IO[bytes]]
    was_named: bool
    """The chair gave this very file, and not a folder or an archive around it."""

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except EOFError as error:
            raise InputError(self.name, "the file is cut short", EXPORT_AGAIN) from error
        except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(self.name, "the file is damaged or cut short", EXPORT_AGAIN) from error
        except OSError as error:
            cause = error.strerror or "it can't be read"
            raise InputError(self.name, cause, "Check the path and its permissions.") from error

    @contextmanager
    def open_text(self) -> Iterator[io.TextIOWrapper]:
        """Open the file as text, with every kind of line ending read as a line feed."""
        with self.open() as stream:
            yield io.TextIOWrapper(stream, self.encoding, errors="replace")

    def lines(self) -> Iterator[str]:
        """Yield each line of text, with its line feed. Raises InputError if one is too long."""
        with self.open_text() as stream:
            read_line = partial(stream.readline, LINE_CHARACTERS + 1)
            for number, line in enumerate(iter(read_line, ""), start=1):
                if len(line) > LINE_CHARACTERS:
                    limit = f"{LINE_CHARACTERS:,} characters"
                    raise too_large(self.name, "the line", limit, f"line {number}")
                yield line

    def read(self) -> bytes:
        """Return the whole content, if it fits in memory."""
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        """Yield the content a megabyte at a time. Raises InputError if it won't fit in memory."""
        with self.open() as stream:
            while chunk := stream.read(MB):
                if max(self.size, stream.tell()) > IN_MEMORY_BYTES:
                    raise too_large(self.name, "its size", f"{IN_MEMORY_BYTES // MB:,} MB")
                yield chunk

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def encoding(self) -> str:
        most_bytes = _JSON_SAMPLE if self.format is Format.JSON else FILE_BYTES
        with self.open() as stream:
            return _encoding_of(_telling_lines(stream, most_bytes))

    @property
    def has_uncertain_encoding(self) -> bool:
        """Whether it is text in a code page, whose letters beyond ASCII can only be guessed."""
        is_text = self.format in (Format.TEXT, Format.JSON, Format.XML)
        return is_text and not self.encoding.lower().startswith("utf")

    @cached_property
    def format(self) -> Format:
        """The format that the content shows. CMT's `.xls` is XML, and chairs rename files."""
        for magic, found in _MAGIC.items():
            if self.head.startswith(magic):
                return self._zip_format() if found is Format.ZIP else found
        text = self.head.decode(_encoding_of(self.head), "replace").lstrip()
        if not text and len(self.head) < _HEAD_BYTES:
            return Format.EMPTY
        if text.count("\x00") > _STRAY_NULS:
            return Format.OTHER
        if text[:1] == "{" or (text[:1] == "[" and text[1:].lstrip()[:1] in '{["]'):
            return Format.JSON
        return Format.XML if text[:1] == "<" else Format.TEXT

    def _zip_format(self) -> Format:
        """Check a zip against the limits, and tell an archive from a workbook or a document."""
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            names, members = archive.namelist(), archive.infolist()
        if len(members) > FILES:
            raise too_large(self.name, "the number of files", f"{FILES:,}")
        # `zipfile` never reads past the size that a member declares.
        _check_unpacked(self.name, sum(member.file_size for member in members), self.size)
        if "xl/workbook.xml" in names:
            return Format.XLSX
        is_document = "[Content_Types].xml" in names or "mimetype" in names
        return Format.OTHER if is_document else Format.ZIP


def find_sources(path: Path, stack: ExitStack) -> list[Source]:
    """List the files at a path, looking into folders and archives.

    Archives stay open until `stack` closes. Nothing is unpacked to disk.
    """
    if not path.exists():
        raise InputError(path, "there is no such file or folder", "Check the path.")
    if not path.is_dir():
        return list(_unpack(_on_disk(path, was_named=True), stack, depth=0))
    sources: list[Source] = []
    results = {mark.parent for mark in path.rglob(_RESULTS_MARK)} - {path}
    for file in path.rglob("*"):
        is_input = results.isdisjoint(file.parents) and not _is_clutter(file.relative_to(path))
        if is_input and file.is_file():
            sources += _unpack(_on_disk(file, was_named=False), stack, depth=0)
        if len(sources) > FILES:
            raise too_large(str(path), "the number of files", f"{FILES:,}")
    return sorted(sources, key=lambda source: source.name)


def counted(items: Iterable[Item], advance: Advance) -> Iterator[Item]:
    """Yield the items, and report progress on the way."""
    for count, item in enumerate(items, start=1):
        if count % _ITEMS_PER_TICK == 0:
            advance(_ITEMS_PER_TICK)
        yield item


def _on_disk(path: Path, was_named: bool) -> Source:
    if not path.is_file():
        raise InputError(path, "it is not a regular file", "Save it as a file, and give that.")
    size = path.stat().st_size
    if size > FILE_BYTES:
        raise too_large(str(path), "its size", f"{FILE_BYTES // MB:,} MB")
    # Bytes in a name that are not UTF-8 could not be written to a page.
    return Source(clean(str(path)), size, lambda: path.open("rb"), was_named)


def _is_clutter(path: PurePath) -> bool:
    return any(part.startswith(_CLUTTER) and part != ".." for part in path.parts)


def _unpack(source: Source, stack: ExitStack, depth: int) -> Iterator[Source]:
    """Yield the file itself or, if it is an archive, the files inside it."""
    if not source.was_named and _AUTHORS_FILE.search(str(source.path)):
        return
    if source.format not in (Format.GZIP, Format.ZIP):
        yield source
        return
    if depth >= ARCHIVE_DEPTH:
        raise too_large(source.name, "the nesting of archives", str(ARCHIVE_DEPTH))
    if source.format is Format.GZIP:
        inner = Source(source.name, source.size, partial(_gunzip, source), source.was_named)
        yield from _unpack(inner, stack, depth + 1)
        return
    archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.opener())))
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if not member.is_dir() and not _is_clutter(PurePosixPath(member.filename)):
            name = f"{source.name}/{member.filename}"
            opener = partial(_open_member, archive, member, name)
            # A member's size is its packed one, so that nested archives can't multiply the ratio.
            inner = Source(name, member.compress_size, opener, was_named=False)
            yield from _unpack(inner, stack, depth + 1)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> IO[bytes]:
    try:
        return archive.open(member)
    except (RuntimeError, NotImplementedError) as error:
        cause = "it has a password, or is packed in an unusual way"
        raise InputError(name, cause, "Unpack the archive and give the folder.") from error


def _gunzip(source: Source) -> IO[bytes]:
    return cast(IO[bytes], io.BufferedReader(_LimitedGzip(source), MB))


class _LimitedGzip(io.RawIOBase):
    """A gzip stream that stops at the limit, since gzip declares no size beforehand."""

    def __init__(self, source: Source) -> None:
        self._name = source.name
        self._packed = source.opener()
        self._stream = gzip.GzipFile(fileobj=self._packed)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        while whence == io.SEEK_END and self.read(MB):
            pass  # The way to the end has to pass the limit too.
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto1(buffer)
        _check_unpacked(self._name, self._stream.tell(), self._packed.tell())
        return count

    def close(self) -> None:
        self._packed.close()
        super().close()
