"""Attaches comments to the reviews that they answer, and finds each review's earlier state."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from .records import UNDATED, Comment, Review, Role
from .venue import Thread, is_by_reviewer_of

# A greeting such as "Dear Reviewer k3Zp" stands within this many characters of the start.
_GREETING_LENGTH = 80
_REVIEWER_PREFIX = r"(?:anon[\s_]*)?(?:reviewer|review|rev|r)[\s_#.]*"


@dataclass(frozen=True, slots=True)
class History:
    """All states of one review."""

    versions: Sequence[Review]
    """Oldest first, and never empty."""
    snapshot: Review | None = None
    """The state that the source declares to be the earlier one."""

    @property
    def current(self) -> Review:
        return self.versions[-1]

    def state_at(self, cutoff: datetime) -> Review | None:
        """The version in force at `cutoff`, if the history was being kept by then.

        A lone export shows only the reviews that were never edited as they stood. Counting those
        as known would make every reviewer seem to have kept their score.
        """
        standing = [version for version in self.versions if UNDATED < version.at < cutoff]
        if not standing:
            return None
        last = standing[-1]
        was_watched = last.seen is not None and last.seen < cutoff
        return last if was_watched or len(self.versions) > 1 else None


def weave(
    histories: Sequence[History],
    comments: Sequence[Comment],
    rebuttal_start: datetime | None = None,
) -> tuple[tuple[Thread, ...], tuple[Comment, ...]]:
    """One submission's threads, and its responses to all reviewers at once."""
    reviews = {history.current.id: history.current for history in histories}
    by_id = {comment.id: comment for comment in comments}
    under: dict[str, list[Comment]] = defaultdict(list)
    general: list[Comment] = []
    shown = sorted((c for c in comments if not c.deleted), key=lambda c: (c.posted, c.id))
    for comment in shown:
        ancestry = _ancestry(comment, by_id)
        if review_id := _review_answered(ancestry, reviews):
            under[review_id].append(comment)
        elif all(link.role is Role.AUTHOR for link in ancestry):
            general.append(comment)
    general = [c for c in general if any(_follows(c, review) for review in reviews.values())]
    authors_posts = [c for group in under.values() for c in group if c.role is Role.AUTHOR]
    threads = tuple(
        _thread(history, under[history.current.id], general, authors_posts, shown, rebuttal_start)
        for history in histories
        if not history.current.deleted
    )
    return threads, tuple(general)


def _ancestry(comment: Comment, by_id: Mapping[str, Comment]) -> list[Comment]:
    """The comment, its parent and so on, as far as the parents are known comments."""
    chain = {comment.id: comment}
    while (parent := by_id.get(comment.parent_id or "")) and parent.id not in chain:
        chain[parent.id] = comment = parent
    return list(chain.values())


def _review_answered(ancestry: Sequence[Comment], reviews: Mapping[str, Review]) -> str | None:
    top = ancestry[-1]
    if top.parent_id in reviews:
        return top.parent_id
    # Without a review above it, a comment belongs to the nearest reviewer who took part.
    for link in ancestry:
        for review in reviews.values():
            if is_by_reviewer_of(link, review) and _follows(link, review):
                return review.id
    if all(link.role is Role.AUTHOR for link in ancestry):
        # A general response often opens by naming one reviewer; only its title is telling.
        heading = top.title
        if top.parent_id is not None:
            heading += "\n" + top.text[:_GREETING_LENGTH]
        named = [review.id for review in reviews.values() if _names(heading, review.signature)]
        if len(named) == 1:
            return named[0]
    return None


def _names(text: str, signature: str) -> bool:
    tag = re.sub(f"^{_REVIEWER_PREFIX}", "", signature, flags=re.IGNORECASE)
    if not tag:
        return False
    # "k3Zp" names a reviewer by itself; "2" needs "Reviewer" or "R" before it.
    prefix = _REVIEWER_PREFIX if tag.isdigit() or tag.isalpha() else f"(?:{_REVIEWER_PREFIX})?"
    return re.search(rf"\b{prefix}{re.escape(tag)}\b", text, re.IGNORECASE) is not None


def _follows(comment: Comment, review: Review) -> bool:
    """False for answers to questions that were asked before the review existed."""
    # An import's time that precedes the review's own date shows that the two can't be compared.
    if review.created is None or UNDATED < review.at < review.created:
        return True
    return comment.posted == UNDATED or comment.posted >= review.created


def _thread(
    history: History,
    attached: Sequence[Comment],
    general: Sequence[Comment],
    authors_posts: Sequence[Comment],
    everything: Sequence[Comment],
    rebuttal_start: datetime | None,
) -> Thread:
    review = history.current
    direct = [c for c in attached if c.role is Role.AUTHOR and _follows(c, review)]
    general = [c for c in general if _follows(c, review)]
    own = [c for c in everything if is_by_reviewer_of(c, review) and _follows(c, review)]
    if opening := (direct or general):
        # An undated response can't be placed before or after a follow-up, so it stays whole.
        cut = next((c.posted for c in own if c.posted > opening[0].posted > UNDATED), None)
        direct = [c for c in direct if cut is None or c.posted < cut]
        general = [c for c in general if cut is None or c.posted < cut]

    # A review that got no response can still move once the authors have answered its peers.
    answers = direct + general or [c for c in authors_posts if _follows(c, review)]
    cutoff = rebuttal_start or min((c.posted for c in answers if c.posted > UNDATED), default=None)
    responses = {c.id for c in direct}
    discussion = {c.id: c for c in (*attached, *own) if c.id not in responses}
    return Thread(
        review=review,
        earlier=history.snapshot or (history.state_at(cutoff) if cutoff else None),
        direct_responses=tuple(direct),
        general_responses=tuple(general),
        discussion=tuple(sorted(discussion.values(), key=lambda c: (c.posted, c.id))),
        edited_after_response=bool(cutoff and review.edited and review.edited > cutoff),
    )
