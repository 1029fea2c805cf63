"""How much the readers take. A venue of 30,000 papers brings about 1 GB, and 500,000 notes."""

from ....core.errors import InputError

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
MARKUP_DEPTH = 100
TEXT_CHARACTERS = 2_000_000
"""In one cell or field. OpenReview's longest usual field has 200,000."""
LINE_CHARACTERS = 10 * TEXT_CHARACTERS
ID_CHARACTERS = 200
"""For an id or a venue's name. Several make up one key, and PostgreSQL caps a key's size."""
COLUMNS = 16_384
PDF_BYTES = 100 * MB
PDF_PAGES = 50


def too_large(source: str, what: str, limit: str, place: str = "") -> InputError:
    cure = "Check that this is the right file. If it is, split it and give the parts together."
    return InputError(source, f"{what} is past the limit of {limit}", cure, place)


def check_unpacked(source: str, unpacked: int, packed: int) -> None:
    if unpacked > UNPACKED_BYTES:
        raise too_large(source, "its unpacked size", f"{UNPACKED_BYTES // MB:,} MB")
    if unpacked > max(PACKING_RATIO_FROM, PACKING_RATIO * packed):
        raise too_large(source, "its unpacked size", f"{PACKING_RATIO} times its packed size")


def check_in_memory(source: str, size: int) -> None:
    if size > IN_MEMORY_BYTES:
        raise too_large(source, "its size", f"{IN_MEMORY_BYTES // MB:,} MB")


def check_venue_name(source: str, name: str) -> None:
    cure = "Give one such as Conf2030."
    if not name.strip() or not name.isprintable():
        raise InputError(source, "the name is blank or no text", cure)
    if len(name) > ID_CHARACTERS:
        raise InputError(source, f"the name is past the limit of {ID_CHARACTERS} characters", cure)


def too_long(source: str, place: str) -> InputError:
    cause = f"a text is past the limit of {TEXT_CHARACTERS:,} characters"
    cure = "Shorten it, or look for a quotation mark that is never closed."
    return InputError(source, cause, cure, place)
