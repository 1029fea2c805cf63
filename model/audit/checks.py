"""Reads the checks on wording from `rules/*.toml`.

Each file is named after its `Reason`, and its tables are the fields of `Check`. `matcher.py`
explains how a phrase is written.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

from pydantic import BaseModel, Field

from ...core.audit import ViolationKind
from ...core.report import Reason

RULES_FOLDER = Path(__file__).with_name("rules")

_TERM = re.compile(r"\{([a-z_]+)\}")


class Rule(BaseModel, frozen=True, extra="forbid"):
    """One way in which a sentence may show a fault."""

    name: str
    phrases: tuple[str, ...] = ()
    patterns: tuple[re.Pattern[str], ...] = ()
    """Regular expressions for the text as it was written. What they match is marked on the page."""
    unless: tuple[str, ...] = ()
    """Phrases that rule a sentence out. They need no key words."""
    breach: ViolationKind | None = None
    is_certain: bool = False
    """A match is a finding. Otherwise it is a candidate, which the classifier judges."""
    matches: tuple[str, ...] = Field(min_length=1)
    """Invented findings, which the rule must match."""
    misses: tuple[str, ...] = Field(min_length=1)
    """Invented sentences that the rule must not match."""
    harmless: tuple[str, ...] = ()
    """Invented sentences that the rule matches, and that the classifier should clear."""


class FlagTexts(BaseModel, frozen=True, extra="forbid"):
    """How a check's findings become a flag. Both texts may be mailed."""

    weight: float
    text: str
    """What the chair reads, with `{reviewer}` in place of the reviewer's name."""
    request: str
    """What the reviewer is asked to do in a revision."""


class Check(BaseModel, frozen=True, extra="forbid"):
    """The rules that find one fault in a review's wording."""

    reason: Reason
    rules: tuple[Rule, ...]
    terms: dict[str, str] = {}
    """Named choices of words, which phrases use as `{name}`.

    The classifier is told which terms a sentence has, so some are there for it alone.
    """
    flag: FlagTexts | None = None
    """None where the flag says more than a fixed text can, and has code in `audit_flags.py`."""


def read_check(path: Path) -> Check:
    """Read one file of rules, and fill in the terms that its phrases name."""
    document = tomllib.loads(path.read_text(encoding="utf-8"))
    terms = {name: _as_choice(options) for name, options in document.get("terms", {}).items()}

    def filled_in(phrase: str) -> str:
        return _TERM.sub(lambda term: filled_in(terms[term[1]]), phrase)

    rules = []
    for name, table in document["rules"].items():
        phrases = {key: list(map(filled_in, table.get(key, ()))) for key in ("phrases", "unless")}
        rules.append(table | phrases | {"name": name})
    filled_terms = {name: filled_in(term) for name, term in terms.items()}
    return Check.model_validate(
        document | {"reason": path.stem, "rules": rules, "terms": filled_terms}
    )


def _as_choice(options: str | list[str]) -> str:
    """Turn "a, b", or a list of the two, into the phrase "(a|b)". A lone option stays as it is."""
    choices = options.split(", ") if isinstance(options, str) else options
    return f"({'|'.join(choices)})" if len(choices) > 1 else choices[0]


@cache
def load_checks() -> tuple[Check, ...]:
    """Return the shipped checks."""
    return tuple(map(read_check, sorted(RULES_FOLDER.glob("*.toml"))))
