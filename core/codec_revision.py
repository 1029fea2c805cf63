"""Which code made something that is stored, so that an upgrade can renew it."""

from functools import cache
from pathlib import Path

from .codec import digest

_ROOT = Path(__file__).parents[1]
_DERIVING_LAYERS = ("analytics", "core", "model", "plugin", "workers")


@cache
def code_revision() -> str:
    """A digest of the source, since someone would forget to raise a number by hand."""
    files = sorted(path for layer in _DERIVING_LAYERS for path in (_ROOT / layer).rglob("*.py"))
    return digest(b"".join(map(Path.read_bytes, files)))[:16]
