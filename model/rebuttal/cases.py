"""Gathers all that a forecast may know about a review.

No other input of the forecaster reads a thread, so this is where later ratings are kept out.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from ...core.predictions import Floats, Move, TextPrediction
from ...core.records import UNDATED, Comment, Review
from ...core.scales import Scale
from ...core.venue import Thread, Venue
from ..text.lexicon import Lexicon
from . import cues
from .exchange import Rebuttal, Responses, compare

Predictions = Mapping[str, TextPrediction]
"""By review id: the prediction of the text of `Thread.forecast_basis`."""

MOVES = tuple(Move)
INCREASE, KEEP, DECREASE = range(len(MOVES))


@dataclass(frozen=True, slots=True, kw_only=True)
class Opinion:
    """What one review said before the rebuttal."""

    rating: float
    """On the venue's scale."""
    confidence: float | None
    """From 0 to 1."""
    text_score: float | None


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ResponseFacts:
    """What the forecaster knows of the authors' responses to one review."""

    words: int
    direct_words: int | None
    """None where the authors only wrote to all reviewers at once."""
    scores: Floats
    """(the authors' own sentences, qualities)"""
    similarity: float | None
    posted: float | None
    """In seconds since 1970, like every time here."""
    revisions: int
    new_results: int
    quotes_an_offer: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class ForecastCase:
    """One review to forecast, with its co-reviews and the response to it."""

    review_id: str
    submission_id: str
    scale: Scale
    is_earlier_known: bool
    own: Opinion
    peers: tuple[Opinion, ...]
    review_words: int
    """0 where the earlier text is unknown."""
    review_posted: float | None
    offers_to_move: bool | None
    response: ResponseFacts | None

    @property
    def has_direct_response(self) -> bool:
        return self.response is not None and self.response.direct_words is not None


def opinion_of(
    thread: Thread, confidences: Scale | None, predictions: Predictions
) -> Opinion | None:
    """Return the review's state before the rebuttal, or None if that had no known rating."""
    basis = thread.forecast_basis
    if basis is None or basis.rating is None:
        return None
    prediction = predictions.get(thread.id) if basis.sections else None
    return Opinion(
        rating=basis.rating,
        confidence=_confidence(basis, confidences),
        text_score=prediction.score if prediction and not prediction.unreadable else None,
    )


def usable_responses(thread: Thread) -> list[Comment]:
    """Return the responses, direct ones first, except those that reveal the reviewer's move."""
    return [c for c in thread.responses if not cues.tells_the_outcome(c.text)]


def seconds(time: datetime | None) -> float | None:
    """Return the time in seconds since 1970, or None if it is unknown."""
    return time.timestamp() if time and time > UNDATED else None


def gather_cases(
    venue: Venue, responses: Responses, predictions: Predictions, lexicon: Lexicon
) -> list[ForecastCase]:
    """Return a case for each review that has a rating to forecast from."""
    described = dict(_describe_responses(venue, responses, lexicon))
    cases = []
    for paper in venue.papers:
        opinions = [(t, opinion_of(t, venue.confidence_scale, predictions)) for t in paper.threads]
        panel = [(thread, opinion) for thread, opinion in opinions if opinion]
        for thread, own in panel:
            text = _basis_text(thread)
            case = ForecastCase(
                review_id=thread.id,
                submission_id=paper.id,
                scale=paper.scale,
                is_earlier_known=thread.rating_before is not None,
                own=own,
                peers=tuple(opinion for peer, opinion in panel if _may_see(thread, peer)),
                review_words=len(text.split()),
                review_posted=seconds(thread.review.created),
                offers_to_move=cues.offers_to_move(text) if text else None,
                response=described.get(thread.id),
            )
            cases.append(case)
    return cases


def _confidence(review: Review, scale: Scale | None) -> float | None:
    if review.confidence is None or scale is None:
        return None
    return min(max(scale.to_unit(review.confidence), 0), 1)


def _may_see(thread: Thread, peer: Thread) -> bool:
    """Tell whether the forecast for `thread` may use the rating of `peer`.

    Where the thread's earlier rating is known, a peer's current one would be news from the future.
    """
    return peer is not thread and (peer.rating_before is not None or thread.rating_before is None)


def _basis_text(thread: Thread) -> str:
    return basis.text if (basis := thread.forecast_basis) else ""


def _describe_responses(
    venue: Venue, responses: Responses, lexicon: Lexicon
) -> Iterator[tuple[str, ResponseFacts]]:
    answered = [
        (thread, _basis_text(thread), Rebuttal.of(comments, responses))
        for thread in venue.threads()
        if thread.forecast_basis and (comments := usable_responses(thread))
    ]
    exchanges = compare([(text, rebuttal) for _, text, rebuttal in answered if text], lexicon)
    for thread, text, rebuttal in answered:
        exchange = next(exchanges) if text else None
        own = exchange.rebuttal if exchange else rebuttal
        direct = [responses[c.id].words for c in own.comments if c in thread.direct_responses]
        written = "\n".join(comment.text for comment in own.comments)
        response = ResponseFacts(
            words=own.words,
            direct_words=sum(direct) if direct else None,
            scores=own.scores[own.is_own],
            similarity=exchange.similarity if exchange else None,
            posted=seconds(own.comments[0].posted),
            revisions=cues.count_revisions(written),
            new_results=cues.count_new_results(written),
            quotes_an_offer=cues.quotes_an_offer(written),
        )
        yield thread.id, response
