"""Dataclasses to JSON and back, and the digests that name their content."""

import hashlib
from functools import cache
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
