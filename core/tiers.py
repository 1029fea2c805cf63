"""The tiers of acceptance, and which of them a decision or a recommendation names."""

import re
from enum import StrEnum
from functools import lru_cache


class Tier(StrEnum):
    """How an accepted submission is presented, from the highest tier to the lowest."""

    ORAL = "oral"
    SPOTLIGHT = "spotlight"
    POSTER = "poster"

    @property
    def label(self) -> str:
        return self.capitalize()


# Each phrase is used up by the first pattern that matches it, so a "spotlight talk" is no oral.
_PHRASES = (
    (r"(?:not?|non)(?: as| for)?(?: an?)? (?:oral|talk|spotlight|poster)", None),
    (r"(?:spotlight|highlight|lightning)(?: poster| talk| oral)?|top 25", Tier.SPOTLIGHT),
    (r"(?:oral|talk|plenary)(?: (?:and|with) poster| poster)?|top 5", Tier.ORAL),
    (r"poster", Tier.POSTER),
)


@lru_cache(maxsize=1024)
def tier_of(label: str) -> Tier | None:
    """Return the tier that an accepting label names, as in "Accept (Oral)" or "notable-top-25%".

    It is None if the label names no tier, or leaves a choice, as "Oral or poster" does.
    """
    words = " ".join(re.findall(r"[^\W_]+", label.replace("/", " or ").casefold()))
    named = set()
    for pattern, tier in _PHRASES:
        words, matches = re.subn(rf"\b(?:{pattern})s?\b", "", words)
        if matches and tier:
            named.add(tier)
    return named.pop() if len(named) == 1 else None
