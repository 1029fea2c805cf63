"""The labels of a venue's Decision form, and which of them accept a paper."""

import re

from ...importers.batch_decisions import Outcome, outcome_of
from ...importers.files.cells import plain_words
from .note import Json, dig, strings

_NEXT_ROUND = re.compile(r"\b(?:proceed|advance|continue|phase|round|stage)\b")
_STILL_OPEN = re.compile(
    r"\b(?:wait ?list\w*|shepherd\w*|conditional|discuss\w*|borderline|hold)\b"
)


def read_decision_labels(group: Json, stage: Json) -> dict[str, str]:
    """Read each label and its meaning from the venue's group and its Decision invitation."""
    form = dig(stage, "edit", "invitation", "edit", "note", "content")
    offered = dig(form, "decision", "value", "param", "enum")
    offered = offered if isinstance(offered, list) else []
    labels = strings([dig(option, "value") or option for option in offered])
    path = ("content", "accept_decision_options", "value")
    accepting = strings(dig(group, *path) or dig(stage, *path))
    outcomes = {label: _meaning(label, accepting) for label in labels or accepting}
    return {
        label: (Outcome.UNDECIDED if outcome is Outcome.UNKNOWN else outcome).value
        for label, outcome in outcomes.items()
    }


def _meaning(label: str, accepting: tuple[str, ...]) -> Outcome:
    """Weigh the venue's list against the wording. By default it has every label with "accept"."""
    worded, words = outcome_of(label, {}), plain_words(label)
    if label in accepting:
        if "accept" in words:
            return Outcome.REJECT if worded is Outcome.REJECT else Outcome.ACCEPT
        # AAAI lists "Proceed to Phase 2", so that OpenReview keeps those papers in review.
        return Outcome.UNDECIDED if _NEXT_ROUND.search(words) else Outcome.ACCEPT
    is_left_out = worded is Outcome.ACCEPT and "accept" in words
    is_final = worded is Outcome.UNKNOWN and not _NEXT_ROUND.search(words)
    if accepting and (is_left_out or is_final):
        return Outcome.UNDECIDED if _STILL_OPEN.search(words) else Outcome.REJECT
    return worded
