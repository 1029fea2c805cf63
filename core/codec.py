"""Converts dataclasses to and from JSON, and makes digests of content and of our own code."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

Value = TypeVar("Value")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(value: object) -> bytes:
    kind: type = type(value)
    return _adapter(kind).dump_json(value)


def decode(kind: type[Value], data: bytes | str) -> Value:
    key: type = kind
    value: Value = _adapter(key).validate_json(data)
    return value


def digest(content: bytes | str) -> str:
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.blake2b(data, digest_size=16).hexdigest()


_ROOT = Path(__file__).parents[1]
_DERIVING_LAYERS = ("analytics", "core", "model", "plugin", "workers")


@cache
def code_revision() -> str:
    """A digest of the source, since someone would forget to raise a number by hand."""
    files = sorted(path for layer in _DERIVING_LAYERS for path in (_ROOT / layer).rglob("*.py"))
    return digest(b"".join(map(Path.read_bytes, files)))[:16]
