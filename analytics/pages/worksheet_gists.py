"""A brief cut down to what a meeting can read while a submission is on the screen."""

from dataclasses import dataclass

from markupsafe import Markup

from ...core.briefs import Quote, Verdict
from ...core.report import Report
from ..phrasing import reviewer_name
from . import review_text_review_text

_STRENGTHS = 1
_CONCERNS = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class KeyQuote:
    is_praise: bool
    words: Markup
    reviewer: str
    rating: float | None
    shared_by: int = 1
    verdict: Verdict | None = None
    """What the reviewer said after the authors' response."""


def key_quotes_of(report: Report) -> tuple[KeyQuote, ...]:
    """Shared concerns come before those of one reviewer."""
    brief, threads = report.brief, {thread.id: thread for thread in report.paper.threads}

    def quoted(
        quote: Quote, is_praise: bool, shared_by: int = 1, verdict: Verdict | None = None
    ) -> KeyQuote:
        thread = threads[quote.review_id]
        return KeyQuote(
            is_praise=is_praise,
            words=review_text_review_text.quoted(thread.review, quote.start, quote.end),
            reviewer=reviewer_name(thread, report.paper),
            rating=thread.review.rating,
            shared_by=shared_by,
            verdict=verdict,
        )

    key_quotes = [quoted(quote, True) for quote in brief.strengths[:_STRENGTHS]]
    for first, *others in [*brief.shared, *((one,) for one in brief.objections)][:_CONCERNS]:
        verdict = first.reaction.verdict if first.reaction else None
        key_quotes.append(quoted(first.quote, False, 1 + len(others), verdict))
    return tuple(key_quotes)
