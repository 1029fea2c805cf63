"""A journal's reviewers recommend in a later note, which only their signature ties to a review."""

from collections.abc import Sequence
from dataclasses import replace

from ....core.records import Audience
from ...inputs.batch import Batch, Draft, Layout

RECOMMENDATION = Layout("Recommendation", is_main=False)
"""Marks the draft of such a note, until it is joined to its review."""

_Writer = tuple[str, str, bool]


def join_recommendations(batch: Batch) -> None:
    """Makes each reviewer's last recommendation a part of their review as it stands."""
    recommendations = _latest([d for d in batch.drafts if d.layout is RECOMMENDATION])
    if not recommendations:
        return
    drafts = [draft for draft in batch.drafts if draft.layout is not RECOMMENDATION]
    reviews = _latest(drafts)
    standing = {key: one for key, one in recommendations.items() if not one.review.deleted}
    if strays := len(standing.keys() - reviews.keys()):
        batch.left_out["recommendations whose review is not in the input"] += strays
    batch.drafts = [
        _joined(draft, standing[key])
        if (key := _writer(draft)) in standing and draft.review.at == reviews[key].review.at
        else draft
        for draft in drafts
    ]


def _writer(draft: Draft) -> _Writer:
    return draft.review.submission_id, draft.review.signature, draft.review.before_rebuttal


def _latest(drafts: Sequence[Draft]) -> dict[_Writer, Draft]:
    ordered = sorted(drafts, key=lambda draft: (draft.review.at, draft.review.id))
    return {_writer(draft): draft for draft in ordered if draft.review.signature}


def _joined(draft: Draft, recommendation: Draft) -> Draft:
    """It counts as an edit, so that no forecast starts from what was said after the response."""
    review, later = draft.review, recommendation.review
    keys = {key: f"final_{key}" if key in draft.answers else key for key in recommendation.answers}
    answers = {keys[key]: answer for key, answer in recommendation.answers.items()}
    guarded = {keys[key]: audience for key, audience in _guarded(recommendation).items()}
    edited = max(filter(None, (review.edited, later.edited)), default=None)
    return replace(
        draft,
        review=replace(review, at=max(review.at, later.at), edited=edited),
        answers=draft.answers | answers,
        hidden=draft.hidden.union(guarded),
        audiences={**draft.audiences, **guarded},
    )


def _guarded(recommendation: Draft) -> dict[str, Audience]:
    """Its answers join a note that more chairs may read, so each takes its own readers along."""
    of_note = recommendation.review.audience
    audiences = {
        key: Audience.narrowest((of_note, recommendation.audiences.get(key, of_note)))
        for key in recommendation.answers
    }
    return {key: own for key, own in audiences.items() if own is not Audience.AREA_CHAIRS}
