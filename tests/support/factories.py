"""Small made-up records. Times are given as days after the start of reviewing."""

from datetime import UTC, datetime, timedelta

from chairside.core.assembly import assemble
from chairside.core.config import VenueConfig
from chairside.core.records import Comment, Decision, Review, Role, Section, Submission, VenueFacts
from chairside.core.scales import Scale

TEN_POINTS = Scale(tuple(map(float, range(1, 11))))
PLAIN_TEXT = (
    "The paper proposes a method for pruning networks and tests it on two image benchmarks. "
    "The idea is reasonable and the writing is mostly clear. However, the experiments lack a "
    "comparison with recent baselines, and the gains are small. How does the method behave on "
    "larger models? I would like to see an ablation of the second loss term, and a discussion "
    "of the cost of the search, before I could argue more strongly either way."
)


def day(number):
    return datetime(2030, 1, 1, tzinfo=UTC) + timedelta(days=number)


def submission(id="p1", **fields):
    return Submission(**{"id": id, "title": f"Paper {id}", "at": day(0)} | fields)


def review(number=1, rating=5, paper="p1", on=1, text=PLAIN_TEXT, **fields):
    """The review `<paper>-<number>`, as it stood after an edit on day `on`."""
    defaults = {
        "id": f"{paper}-{number}",
        "submission_id": paper,
        "signature": f"Reviewer {number}",
        "rating": None if rating is None else float(rating),
        "sections": (Section("review", text),) if text else (),
        "created": day(1),
        "at": day(on),
        "edited": day(on),
    }
    return Review(**defaults | fields)


def comment(id, parent=None, paper="p1", on=5, by=None, text="We have added it.", **fields):
    """By the authors, or by the reviewer whose number is `by`."""
    defaults = {
        "id": id,
        "submission_id": paper,
        "parent_id": parent,
        "role": Role.AUTHOR if by is None else Role.REVIEWER,
        "signature": "Authors" if by is None else f"Reviewer {by}",
        "text": text,
        "created": day(on),
        "at": day(on),
    }
    return Comment(**defaults | fields)


def decision(accepted, paper="p1", **fields):
    label = "Accept" if accepted else "Reject"
    defaults = {"id": f"{paper}-decision", "submission_id": paper, "label": label, "at": day(20)}
    return Decision(accepted=accepted, **defaults | fields)


def venue(*records, scale=TEN_POINTS, **config):
    return assemble(records, VenueFacts(name="Test venue", scale=scale), VenueConfig(**config))
