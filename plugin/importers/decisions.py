"""Understands a venue's own words for its decisions and for its area chairs' recommendations."""

import re
from collections.abc import Mapping
from enum import Enum

from ...core.config import VenueConfig
from ...core.records import Status
from .files.cells import column_key, plain_words


class DecisionMeaning(Enum):
    """What a decision's label means."""

    ACCEPT = "accept"
    REJECT = "reject"
    DESK_REJECT = "desk reject"
    WITHDRAWN = "withdrawn"
    UNDECIDED = "undecided"
    UNKNOWN = "unknown"

    @property
    def accepted(self) -> bool | None:
        return {"accept": True, "reject": False, "desk reject": False}.get(self.value)

    @property
    def status(self) -> Status:
        statuses = {"withdrawn": Status.WITHDRAWN, "desk reject": Status.DESK_REJECTED}
        return statuses.get(self.value, Status.ACTIVE)


_LONGEST_LABEL = 200
# The first that matches counts.
_MEANINGS = (
    (r"withdraw\w*|retracted", DecisionMeaning.WITHDRAWN),
    (r"(?:desk|summary|summarily|administrative) ?reject\w*", DecisionMeaning.DESK_REJECT),
    (r"accept\w* .*(?<!not )reject\w*|reject\w* .*(?<!not )accept\w*", DecisionMeaning.UNKNOWN),
    (
        r"(?:likely|probabl[ey]|tentative|maybe|leaning|borderline) (?:accept|reject)",
        DecisionMeaning.UNKNOWN,
    ),
    (r"not rejected|(?:pending|awaiting) accept\w*|acceptance pending", DecisionMeaning.UNKNOWN),
    (r"(?:not|non|no|don t|cannot|can t) (?:be )?(?:accept\w*|selected)", DecisionMeaning.REJECT),
    (r"reject\w*|declined?|invited? to workshop", DecisionMeaning.REJECT),
    (r"accept\w*|^(?:oral|poster|spotlight|talk|camera ready)", DecisionMeaning.ACCEPT),
    (
        r"awaiting|pending|undecided|no decision|under review|tbd|revis\w*",
        DecisionMeaning.UNDECIDED,
    ),
    (r"proceed to|(?:phase|round) \d", DecisionMeaning.UNDECIDED),
    (r"^(?:1|1 0+|yes|y|true)$", DecisionMeaning.ACCEPT),
    (r"^(?:0|0 0+|no|n|false)$", DecisionMeaning.REJECT),
)


def meaning_of(label: str, chairs_meanings: Mapping[str, str]) -> DecisionMeaning:
    """Interpret a decision's label. `chairs_meanings`, the config's `[decisions]`, comes first."""
    if chosen := _as_configured(label, chairs_meanings):
        return chosen
    if label.endswith("?"):
        return DecisionMeaning.UNKNOWN  # EasyChair's "accept?" is a leaning, not a decision.
    words = plain_words(label[:_LONGEST_LABEL])
    matches = (meaning for pattern, meaning in _MEANINGS if re.search(rf"\b(?:{pattern})\b", words))
    return next(matches, DecisionMeaning.UNKNOWN)


def _as_configured(label: str, chairs_meanings: Mapping[str, str]) -> DecisionMeaning | None:
    key = column_key(label)
    meanings = (meaning for name, meaning in chairs_meanings.items() if column_key(name) == key)
    return next(map(DecisionMeaning, meanings), None)


_CLAUSE_END = re.compile(r"[(:;,.]|\s[-–—=]\s|\bbut\b")
_NOT = r"(?:not|non|no|don t|cannot|can t)(?: (?:be|yet|recommend\w*|ready|suitable|for|to)){0,3}"
# Each phrase is used up by the first pattern that matches it, so "not accepted" has one side.
_SIDES = (
    (rf"{_NOT} reject\w*", None),
    (rf"{_NOT} accept\w*|below (?:the )?(?:acceptance|threshold|bar)", False),
    (r"(?:desk ?)?reject\w*|declined?|resubmit|invited? to workshop|^no$", False),
    (r"above (?:the )?(?:threshold|bar)|accept(?:ed|ance)?|^(?:yes$|oral|poster|spotlight)", True),
)


def recommends_acceptance(label: str, config: VenueConfig) -> bool | None:
    """Return the side that a meta-review takes, or None. Unlike in a decision, a leaning counts."""
    if chosen := _as_configured(label, config.decisions):
        return chosen.accepted
    label = label[:_LONGEST_LABEL]
    # In "Accept, but I wouldn't mind a rejection" the first words are the recommendation.
    head = next((part for part in _CLAUSE_END.split(label) if any(map(str.isalpha, part))), "")
    sides = _sides(head) or _sides(label)
    return sides.pop() if len(sides) == 1 else None


def _sides(text: str) -> set[bool | None]:
    words = plain_words(text).lstrip("0123456789 ")
    sides = set()
    for pattern, side in _SIDES:
        words, count = re.subn(rf"\b(?:{pattern})\b", "", words)
        if count:
            sides.add(side)
    return sides


NO_DECISION = "No decision"
# The platforms' words for none. They take back a decision from an earlier import.
NOT_DECIDED = ("awaiting decision", NO_DECISION.casefold())
