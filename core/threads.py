"""Attaches comments to the reviews that they answer, and finds each review's earlier state."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from . import venue
from .records import UNDATED, Comment, Review, Role
from .venue import Thread, is_by_reviewer_of

# A greeting such as "Dear Reviewer k3Zp" stands within this many characters of the start.
_GREETING_LENGTH = 80
_TITLE_LENGTH = 500
_REVIEWER_PREFIX = r"(?:anon[\s_]*)?(?:reviewer|review|rev|r)[\s_#.]*"


@dataclass(frozen=True, slots=True)
class ReviewHistory:
    """All states of one review."""

    versions: Sequence[Review]
    """Oldest first, and never empty."""
    snapshot: Review | None = None
    """The state that the source declares to be the earlier one."""

    @property
    def current(self) -> Review:
        return self.versions[-1]

    def state_at(self, cutoff: datetime) -> Review | None:
        """Return the version in force at `cutoff`, if the history was being kept by then.

        A lone export shows only the reviews that were never edited as they stood. Counting those
        as known would make every reviewer seem to have kept their score.
        """
        standing = [version for version in self.versions if UNDATED < version.at < cutoff]
        if not standing:
            return None
        last = standing[-1]
        was_watched = last.seen is not None and last.seen < cutoff
        return last if was_watched or len(self.versions) > 1 else None


@dataclass(frozen=True, slots=True)
class _Ancestry:
    """What the chain of comments above a comment says about where it belongs."""

    top: Comment
    is_authors_only: bool
    nearest_review: str | None
    """The review whose writer is the nearest reviewer to have taken part."""


def build_threads(
    histories: Sequence[ReviewHistory],
    comments: Sequence[Comment],
    rebuttal_start: datetime | None = None,
) -> tuple[tuple[Thread, ...], tuple[Comment, ...]]:
    """Sort one submission's comments under its reviews.

    Return the threads, and the authors' general responses, which address all reviewers.
    """
    histories, originals = _without_copies(histories)
    comments = [
        replace(c, parent_id=originals[c.parent_id]) if c.parent_id in originals else c
        for c in comments
    ]
    standing = sum(not history.current.deleted for history in histories)
    review_ids = {history.current.id for history in histories}
    histories = _earliest(histories)
    reviews = {history.current.id: history.current for history in histories}
    ancestries = _ancestries(comments, reviews)
    under: dict[str, list[Comment]] = defaultdict(list)
    general: list[Comment] = []
    shown = sorted((c for c in comments if not c.deleted), key=lambda c: (c.posted, c.id))
    for comment in shown:
        ancestry = ancestries[comment.id]
        if ancestry.top.parent_id in review_ids and ancestry.top.parent_id not in reviews:
            continue  # It goes with its review, or it would pass for a response to all.
        if review_id := _review_answered(ancestry, reviews):
            under[review_id].append(comment)
        elif ancestry.is_authors_only:
            general.append(comment)
    general = [c for c in general if any(_follows(c, review) for review in reviews.values())]
    authors_posts = [c for group in under.values() for c in group if c.role is Role.AUTHOR]
    threads = tuple(
        _thread(history, under[history.current.id], general, authors_posts, shown, rebuttal_start)
        for history in histories
        if not history.current.deleted
    )
    if originals:
        threads = tuple(
            replace(thread, copy_ids=tuple(c for c, id in originals.items() if id == thread.id))
            for thread in threads
        )
    if withheld := [comment for comment in comments if comment.is_withheld]:
        threads = tuple(_with_withheld(thread, withheld) for thread in threads)
    if left_out := standing - len(threads):
        threads = tuple(replace(thread, peers_left_out=left_out) for thread in threads)
    return threads, tuple(general)


def left_over(
    comments: Sequence[Comment], threads: Sequence[Thread], general: Sequence[Comment]
) -> tuple[Comment, ...]:
    """Return the comments that belong to no review and are no response, oldest first."""
    groups = [general, *(t.direct_responses + t.discussion for t in threads)]
    placed = {comment.id for group in groups for comment in group}
    rest = (c for c in comments if c.id not in placed and (c.is_withheld or not c.deleted))
    return tuple(sorted(rest, key=lambda comment: (comment.posted, comment.id)))


def _without_copies(
    histories: Sequence[ReviewHistory],
) -> tuple[list[ReviewHistory], dict[str, str]]:
    """Drop the reviews that were posted twice, and map each one's id to the id that counts."""
    by_writer: dict[str, list[ReviewHistory]] = defaultdict(list)
    for history in histories:
        review = history.current
        if (writer := review.reviewer_id or review.signature) and not review.deleted:
            by_writer[writer].append(history)
    originals: dict[str, str] = {}
    for own in by_writer.values():
        if len(own) > 1:
            originals |= _copies_among(sorted(own, key=_last_change))
    return [history for history in histories if history.current.id not in originals], originals


def _copies_among(oldest_first: Sequence[ReviewHistory]) -> dict[str, str]:
    """Find which of one writer's reviews have the words of another, in any of their versions.

    The one that was revised or rated anew counts. Of two that are still the same, the first does.
    """
    distinct: dict[object, ReviewHistory] = {}
    for history in oldest_first:
        distinct.setdefault((_content(history.current), history.current.rating), history)
    counted: dict[object, str] = {}
    originals = {}
    for history in (*reversed(distinct.values()), *oldest_first):
        id, contents = history.current.id, list(map(_content, history.versions))
        original = next((counted[one] for one in reversed(contents) if one in counted), id)
        counted = dict.fromkeys(contents, original) | counted
        if original != id:
            originals[id] = original
    return originals


def _last_change(history: ReviewHistory) -> tuple[datetime, datetime, str]:
    review = history.current
    return review.edited or review.created or UNDATED, review.at, review.id


def _content(review: Review) -> object:
    """Return what two reviews are compared by: their words, or without words their scores."""
    return " ".join(review.text.split()) or (review.rating, review.confidence)


def _with_withheld(thread: Thread, withheld: Sequence[Comment]) -> Thread:
    reactions = replace(thread, discussion=tuple(withheld)).follow_ups
    return replace(thread, wrote_to_chairs=bool(reactions))


def _earliest(histories: Sequence[ReviewHistory]) -> list[ReviewHistory]:
    """Keep the earliest reviews up to the limit, so that a later flood can't push them out."""

    def precedence(history: ReviewHistory) -> tuple[bool, datetime]:
        return history.current.deleted, history.current.created or history.versions[0].at

    earliest = sorted(histories, key=precedence)[: venue.REVIEWS_OF_A_SUBMISSION]
    kept = {history.current.id for history in earliest}
    return [history for history in histories if history.current.id in kept]


def _ancestries(comments: Sequence[Comment], reviews: Mapping[str, Review]) -> dict[str, _Ancestry]:
    """Find each comment's ancestry, by id. It builds on its parent's, to walk a chain only once."""
    by_id = {comment.id: comment for comment in comments}
    known: dict[str, _Ancestry] = {}
    for comment in comments:
        chain: dict[str, Comment] = {}
        link: Comment | None = comment
        while link and link.id not in known and link.id not in chain:
            chain[link.id] = link
            link = by_id.get(link.parent_id or "")
        above = known.get(link.id) if link else None
        for link in reversed(chain.values()):
            above = above or _Ancestry(link, is_authors_only=True, nearest_review=None)
            own = (
                r.id for r in reviews.values() if is_by_reviewer_of(link, r) and _follows(link, r)
            )
            known[link.id] = above = _Ancestry(
                above.top,
                is_authors_only=above.is_authors_only and link.role is Role.AUTHOR,
                nearest_review=next(own, above.nearest_review),
            )
    return known


def _review_answered(ancestry: _Ancestry, reviews: Mapping[str, Review]) -> str | None:
    """Return the id of the review under which a comment belongs, if any."""
    top = ancestry.top
    if top.parent_id in reviews:
        return top.parent_id
    # Without a review above it, a comment belongs to the nearest reviewer who took part.
    if ancestry.nearest_review is not None:
        return ancestry.nearest_review
    if ancestry.is_authors_only:
        # A general response often opens by naming one reviewer; only its title is telling.
        heading = top.title[:_TITLE_LENGTH]
        if top.parent_id is not None:
            heading += "\n" + top.text[:_GREETING_LENGTH]
        named = [
            review.id
            for review in reviews.values()
            if _mentions_reviewer(heading, review.signature)
        ]
        if len(named) == 1:
            return named[0]
    return None


def _mentions_reviewer(text: str, signature: str) -> bool:
    tag = re.sub(f"^{_REVIEWER_PREFIX}", "", signature, flags=re.IGNORECASE)
    if not tag:
        return False
    # "k3Zp" names a reviewer by itself; "2" needs "Reviewer" or "R" before it.
    prefix = _REVIEWER_PREFIX if tag.isdigit() or tag.isalpha() else f"(?:{_REVIEWER_PREFIX})?"
    return re.search(rf"\b{prefix}{re.escape(tag)}\b", text, re.IGNORECASE) is not None


def _follows(comment: Comment, review: Review) -> bool:
    """Tell whether a comment came after the review, and so can be an answer to it."""
    # An import's time that precedes the review's own date shows that the two can't be compared.
    if review.created is None or UNDATED < review.at < review.created:
        return True
    return comment.posted == UNDATED or comment.posted >= review.created


def _thread(
    history: ReviewHistory,
    attached: Sequence[Comment],
    general: Sequence[Comment],
    authors_posts: Sequence[Comment],
    everything: Sequence[Comment],
    rebuttal_start: datetime | None,
) -> Thread:
    """Build one review's thread: its responses, its discussion and its earlier state."""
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
