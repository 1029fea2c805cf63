"""Converts dataclasses to and from JSON, and makes digests of content and of our own code."""

import hashlib
import re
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
    """Return a short hash of the content, in hexadecimal."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.blake2b(data, digest_size=16).hexdigest()


_ROOT = Path(__file__).parents[1]
_DERIVING_LAYERS = ("analytics", "core", "model", "plugin", "workers")
_CODE_AND_RULES = (".py", ".toml", ".json")
# The standard library's parser would take a second at every start, and this takes a twentieth.
# Strings are matched only so that nothing inside them is taken for a comment.
_STRING_OR_PROSE = re.compile(
    r"""
      \n\ *+ \"\"\" (?:[^"\\]++|\\.|"(?!""))*+ \"\"\" (?=\n(?!\ *[)\]}]))  # a docstring
    | \n\ *+ \#[^\n]* | \#[^\n]* | \n(?=\n)                              # a comment, an empty line
    | ( \"\"\" (?:[^"\\]++|\\.|"(?!""))*+ \"\"\" | \'\'\'.*?\'\'\'
      | "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+' )
    """,
    re.DOTALL | re.VERBOSE,
)


@cache
def code_revision() -> str:
    """Return a digest of the code and the rule files that derive stored values.

    It is computed because someone would forget to raise a number by hand.
    """
    paths = (path for layer in _DERIVING_LAYERS for path in (_ROOT / layer).rglob("*"))
    files = sorted(path for path in paths if path.suffix in _CODE_AND_RULES)
    return digest("".join(without_comments(file.read_text("utf-8")) for file in files))[:16]


def without_comments(source: str) -> str:
    """Remove the comments, docstrings and empty lines from Python or TOML source."""
    code = "".join(filter(None, _STRING_OR_PROSE.split(f"\n{source}\n")))
    return "\n".join(map(str.rstrip, code.split("\n")))
