"""Runs the checks of a review's own words on made-up reviews."""

from dataclasses import replace

from chairside.core.records import Section
from chairside.core.venue import Paper, Thread
from chairside.model.audit.wording import check_wording

from .factories import PLAIN_TEXT, TEN_POINTS, comment, review, submission


def thread(text=PLAIN_TEXT, rating=5, before=None, comments=(), **fields):
    """`text` may be a form's answers by name. The reviewer's `comments` are a day apart."""
    answers = text if isinstance(text, dict) else {"review": text}
    current = review(rating=rating, sections=tuple(Section(*pair) for pair in answers.items()))
    earlier = None if before is None else replace(current, rating=before, sections=())
    own = (comment(f"c{n}", by=1, on=6 + n, text=words) for n, words in enumerate(comments))
    return Thread(**{"review": current, "earlier": earlier, "discussion": tuple(own)} | fields)


def audit_findings(kind, thread, scale=TEN_POINTS, **paper):
    peer = Thread(review=review(2))
    forum = Paper(submission=submission(**paper), scale=scale, threads=(thread, peer))
    return [finding for finding in check_wording(forum, thread) if finding.kind == kind]


def among_others(sentence):
    """A review of ordinary length with the sentence in its middle."""
    return f"{PLAIN_TEXT}\n\n{sentence}\n\n{PLAIN_TEXT}"
