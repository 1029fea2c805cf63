"""What an invitation's name says about its notes. Every pattern reads `plain_words`."""

import re
from enum import Enum, auto
from functools import lru_cache


class NoteKind(Enum):
    SUBMISSION = auto()
    REVIEW = auto()
    META_REVIEW = auto()
    DECISION = auto()
    WITHDRAWAL = auto()
    DESK_REJECTION = auto()
    REVERSION = auto()
    REBUTTAL = auto()
    COMMENT = auto()
    RECOMMENDATION = auto()
    COMPLAINT = auto()
    ETHICS_FLAG = auto()
    ABSENCE = auto()
    GRADE = auto()
    OWN_REPORT = auto()
    OTHER = auto()


USUAL_REVIEWS = ("official review", "review", "")
# These stages judge a review or a person, or are written by a machine, whatever their last word.
SIDE_STAGE = re.compile(
    r"\b(?:flag(?:ged)?|issues?|complaints?|insufficient|irresponsible|checklist|recruitment"
    r"|review (?:quality|rating|approval|report)|(?:reviewer|ac|chair) (?:rating|report)"
    r"|declaration|notification|nomination|agreement|confirmation|ai|llm|automated)\b"
)
REVISING = re.compile(r"\b(?:revision|edit|release|update|final|post (?:rebuttal|discussion))\b")
NO_REVIEW = re.compile(r"recommendation|rating|revision|ethic")
# The boxes of ARR's reports on a review, such as "I1_not_specific".
ISSUE_CODE = re.compile(r"I\d+_")
ACKNOWLEDGEMENT = re.compile(
    r"(?:(?:.* )?(?:mandatory|rebuttal|response|feedback|discussion) )?acknowledge?ment"
    r"|acknowledge (?:.* )?(?:rebuttal|response)"
)
NO_SUBMISSION = re.compile(r"\b(?:recruit\w*|registration|survey|consent|form$)")

# Whole names only: "Rebuttal_Acknowledgement" is no rebuttal, and "Review_Rating" no review.
_KINDS = (
    (r"chair report", NoteKind.OWN_REPORT),
    (r"(?:withdrawal|desk rejection) reversion", NoteKind.REVERSION),
    (r"withdraw(?:al)?(?: submission)?", NoteKind.WITHDRAWAL),
    (r"desk reject(?:ion)?(?: submission)?", NoteKind.DESK_REJECTION),
    (r"(?:sac|senior area chairs?|ac|area chairs?) ethics (?:review )?flag", NoteKind.ETHICS_FLAG),
    (
        r"(?!.*\b(?:meta|ethic))(?=.*\breview(?:er)?\b)"
        r".*\b(?:flag|issues?|complaints?|insufficient|irresponsible)\b.*",
        NoteKind.COMPLAINT,
    ),
    (r"(?:.* )?(?:(?:delay|late review) notification|emergency declaration)", NoteKind.ABSENCE),
    (r"(?:official )?(?:(?:review(?:er)? )?(?:quality )?rating|review quality)", NoteKind.GRADE),
    (r"(?:official |reviewer |final )?recommendation", NoteKind.RECOMMENDATION),
    (rf".*{SIDE_STAGE.pattern}.*", NoteKind.OTHER),
    (r"(?!.*ethic)(?:.* )?meta ?review", NoteKind.META_REVIEW),
    (r"(?:.* )?(?:ethics?|ethical|author|self|under) (?:.* )?review", NoteKind.OTHER),
    (r"public review", NoteKind.COMMENT),
    (r"(?:.* )?review", NoteKind.REVIEW),
    (r"(?!.*ethic)(?:.* )?decision|acceptance", NoteKind.DECISION),
    (r"(?:authors? )?(?:rebuttal|response|feedback)(?: pdf| file)?", NoteKind.REBUTTAL),
    (
        r"(?:.* )?(?:comment|question|remarks|reply|response|rebuttal|discussion|chat)",
        NoteKind.COMMENT,
    ),
    (ACKNOWLEDGEMENT.pattern, NoteKind.COMMENT),
)


@lru_cache(maxsize=256)
def kind_by_name(name: str) -> NoteKind:
    """Return the kind that an invitation's name suggests. `Note.kind` has the last word."""
    return next((kind for pattern, kind in _KINDS if re.fullmatch(pattern, name)), NoteKind.OTHER)
