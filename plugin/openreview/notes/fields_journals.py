"""A journal's reviewers recommend in a later note, which only their signature ties to a review."""

from collections.abc import Sequence
from dataclasses import replace

from ....core.records import Audience
from ...importers.batch import FormLayout, ImportBatch, RawReview

RECOMMENDATION = FormLayout("Recommendation", is_main=False)
"""Marks the raw review of such a note, until it is joined to its review."""

_Writer = tuple[str, str, bool]


def join_recommendations(batch: ImportBatch) -> None:
    """Makes each reviewer's last recommendation a part of their review as it stands."""
    recommendations = _latest([d for d in batch.raw_reviews if d.layout is RECOMMENDATION])
    if not recommendations:
        return
    raw_reviews = [
        raw_review for raw_review in batch.raw_reviews if raw_review.layout is not RECOMMENDATION
    ]
    reviews = _latest(raw_reviews)
    standing = {key: one for key, one in recommendations.items() if not one.review.deleted}
    if strays := len(standing.keys() - reviews.keys()):
        batch.left_out["recommendations whose review is not in the input"] += strays
    batch.raw_reviews = [
        _joined(raw_review, standing[key])
        if (key := _writer(raw_review)) in standing
        and raw_review.review.at == reviews[key].review.at
        else raw_review
        for raw_review in raw_reviews
    ]


def _writer(raw_review: RawReview) -> _Writer:
    return (
        raw_review.review.submission_id,
        raw_review.review.signature,
        raw_review.review.before_rebuttal,
    )


def _latest(raw_reviews: Sequence[RawReview]) -> dict[_Writer, RawReview]:
    ordered = sorted(
        raw_reviews, key=lambda raw_review: (raw_review.review.at, raw_review.review.id)
    )
    return {
        _writer(raw_review): raw_review for raw_review in ordered if raw_review.review.signature
    }


def _joined(raw_review: RawReview, recommendation: RawReview) -> RawReview:
    """It counts as an edit, so that no forecast starts from what was said after the response."""
    review, later = raw_review.review, recommendation.review
    keys = {
        key: f"final_{key}" if key in raw_review.answers else key for key in recommendation.answers
    }
    answers = {keys[key]: answer for key, answer in recommendation.answers.items()}
    guarded = {keys[key]: audience for key, audience in _guarded(recommendation).items()}
    edited = max(filter(None, (review.edited, later.edited)), default=None)
    return replace(
        raw_review,
        review=replace(review, at=max(review.at, later.at), edited=edited),
        answers=raw_review.answers | answers,
        hidden=raw_review.hidden.union(guarded),
        audiences={**raw_review.audiences, **guarded},
    )


def _guarded(recommendation: RawReview) -> dict[str, Audience]:
    """Its answers join a note that more chairs may read, so each takes its own readers along."""
    of_note = recommendation.review.audience
    audiences = {
        key: Audience.narrowest((of_note, recommendation.audiences.get(key, of_note)))
        for key in recommendation.answers
    }
    return {key: own for key, own in audiences.items() if own is not Audience.AREA_CHAIRS}
