"""A venue as the models and reports see it: papers with their review threads, and size limits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import ceil
from statistics import fmean
from typing import NamedTuple

from .acceptance import AcceptanceLine, places_of_track, shared_out
from .config import VenueConfig
from .records import (
    SECTION_BREAK,
    UNDATED,
    Absence,
    Assignment,
    Audience,
    Comment,
    Complaint,
    Decision,
    Grade,
    MetaReview,
    Review,
    Role,
    Section,
    Signal,
    Status,
    Submission,
)
from .scales import Scale

# These limits keep one huge submission from using up the others' time or memory. Each is well
# above the largest value found in ten real venues.

REVIEWS_OF_A_SUBMISSION = 100
"""Each review is set beside each peer and each comment, so the work grows with their product."""

CHARACTERS_OF_A_TEXT = 100_000
SENTENCES_OF_A_TEXT = 1_000
"""Each sentence has a fixed cost in every model, and one letter on a line makes a sentence."""

RESPONSES_TO_A_REVIEW = 100
CHARACTERS_OF_RESPONSES = 2 * CHARACTERS_OF_A_TEXT
"""Of all the responses to one review together."""


# Places can outnumber the submissions, while estimates need a rate that leaves some doubt.
_RATE_BOUNDS = (0.001, 0.999)

# Scripts that put no space between words, with about how many characters make a word.
_UNSPACED_SCRIPTS = (
    (re.compile(r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"), 1.6),  # Chinese
    (re.compile(r"[\u3041-\u30ff]"), 3.0),  # Japanese kana
    (re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"), 4.5),  # Thai, Lao, Burmese, Khmer
)
_WIDE_PUNCTUATION = re.compile(r"[\u3000-\u303f\uff01-\uff0f\uff1a-\uff20]")
_BEYOND_SPACED_SCRIPTS = re.compile(r"[\u0e00-\u17ff\u3000-\U0003134f]")
_SPACES_AND_XS = bytes(ord(" " if chr(byte).isspace() else "x") for byte in range(256))


def word_count(text: str) -> int:
    """Count the words. In a script without spaces, estimate them from the characters."""
    if text.isascii():
        # Counting where words begin takes less than half as long as making a list of them.
        return (b" " + text.encode().translate(_SPACES_AND_XS)).count(b" x")
    if not _BEYOND_SPACED_SCRIPTS.search(text):
        return len(text.split())
    estimate = 0.0
    for script, characters_a_word in _UNSPACED_SCRIPTS:
        text, count = script.subn(" ", text)
        estimate += count / characters_a_word
    return ceil(estimate) + len(_WIDE_PUNCTUATION.sub(" ", text).split())


class WordCounts(NamedTuple):
    review: int
    responses: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Thread:
    """One review, with its past and everything said about it."""

    review: Review
    """The current state."""
    earlier: Review | None = None
    """The state before the rebuttal. None is unknown, not unchanged. It may lack the text."""
    direct_responses: tuple[Comment, ...] = ()
    general_responses: tuple[Comment, ...] = ()
    """Responses of both kinds end at the reviewer's first follow-up, which reveals the outcome."""
    discussion: tuple[Comment, ...] = ()
    """The rest: the reviewer's own comments, later author replies and other people's remarks."""
    edited_after_response: bool = False
    peers_left_out: int = 0
    """How many reviews of the same submission are past `REVIEWS_OF_A_SUBMISSION`."""
    wrote_to_chairs: bool = False
    """After the response, the reviewer wrote a comment that is for chairs alone."""
    copy_ids: tuple[str, ...] = ()
    """The other notes in which its writer posted this same review. They count for nothing."""
    word_counts: WordCounts | None = None
    """Set only by `Paper.without_texts`, which leaves nothing to count."""

    @property
    def id(self) -> str:
        return self.review.id

    @property
    def responses(self) -> tuple[Comment, ...]:
        return self.direct_responses + self.general_responses

    @property
    def response_text(self) -> str:
        return SECTION_BREAK.join(response.text for response in self.responses)

    @property
    def review_words(self) -> int:
        return self.word_counts.review if self.word_counts else word_count(self.review.text)

    @property
    def response_words(self) -> int:
        if self.word_counts:
            return self.word_counts.responses
        return sum(word_count(response.text) for response in self.responses)

    @property
    def follow_ups(self) -> tuple[Comment, ...]:
        """What this reviewer wrote after the authors had responded."""
        if not self.responses:
            return ()
        first_response = min(response.posted for response in self.responses)
        return tuple(
            comment
            for comment in self.discussion
            if is_by_reviewer_of(comment, self.review) and comment.posted >= first_response
        )

    @property
    def rating_before(self) -> float | None:
        return self.earlier.rating if self.earlier else None

    @property
    def change(self) -> float | None:
        """The current rating less the earlier one, on the venue's scale. None is unknown."""
        if self.rating_before is None or self.review.rating is None:
            return None
        return self.review.rating - self.rating_before

    @property
    def forecast_basis(self) -> Review | None:
        """The only state that a forecast may read. None where every known state would peek."""
        if self.rating_before is not None:
            return self.earlier
        if self.review.rating is None or self.edited_after_response:
            return None
        return self.review


def is_by_reviewer_of(comment: Comment, review: Review) -> bool:
    return comment.role is Role.REVIEWER and comment.signature == review.signature != ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Paper:
    """One submission with all that was posted under it."""

    submission: Submission
    scale: Scale
    threads: tuple[Thread, ...] = ()
    general_responses: tuple[Comment, ...] = ()
    other_comments: tuple[Comment, ...] = ()
    """Those that belong to no review, such as chairs' and public ones. No model reads them."""
    meta_reviews: tuple[MetaReview, ...] = ()
    decision: Decision | None = None
    assignments: tuple[Assignment, ...] = ()
    """Empty where the source doesn't tell who was asked to review."""
    complaints: tuple[Complaint, ...] = ()
    signals: tuple[Signal, ...] = ()
    absences: tuple[Absence, ...] = ()
    grades: tuple[Grade, ...] = ()
    area_chair_active: datetime | None = None
    """When an area chair last posted here, even a comment whose text is not kept."""
    has_planted_text: bool = False
    """The organisers hid text in its PDF."""
    planted_phrases: tuple[str, ...] = ()
    """The phrases of that text that its reviewers use. Only program chairs' reports have them."""

    @property
    def id(self) -> str:
        return self.submission.id

    @property
    def is_active(self) -> bool:
        return self.submission.status is Status.ACTIVE

    @property
    def accepted(self) -> bool | None:
        return self.decision.accepted if self.decision else None

    @property
    def meta_review(self) -> MetaReview | None:
        """The latest meta-review with a recommendation, or else the latest with any text."""
        written = [one for one in self.meta_reviews if one.text or one.recommendation]
        return max(reversed(written), key=lambda one: bool(one.recommendation), default=None)

    @property
    def summing_up(self) -> MetaReview | Decision | None:
        """The meta-review, or else a decision with a comment, which may serve as one."""
        is_explained = self.decision is not None and bool(self.decision.comment)
        return self.meta_review or (self.decision if is_explained else None)

    @property
    def has_unreleased_decision(self) -> bool:
        return self.decision is not None and self.decision.audience is not Audience.AREA_CHAIRS

    @property
    def reviews_left_out(self) -> int:
        return self.threads[0].peers_left_out if self.threads else 0

    @property
    def ratings(self) -> list[float]:
        return [t.review.rating for t in self.threads if t.review.rating is not None]

    @property
    def mean_rating(self) -> float | None:
        return fmean(ratings) if (ratings := self.ratings) else None

    @property
    def final_votes(self) -> tuple[int, int]:
        """How many reviewers voted to accept after the rebuttal, and how many to reject."""
        votes = [thread.review.votes_to_accept for thread in self.threads]
        return votes.count(True), votes.count(False)

    def complaints_about(self, thread: Thread) -> list[Complaint]:
        return [complaint for complaint in self.complaints if complaint.review_id == thread.id]

    def signals_of(self, thread: Thread) -> dict[str, str]:
        own = (signal for signal in self.signals if signal.review_id == thread.id)
        return dict(sorted((signal.name, signal.value) for signal in own))

    def without_texts(self) -> "Paper":
        """Drop the texts of its reviews and comments, so that a whole venue fits in memory.

        All that venue-wide figures need stays, such as the ratings, the dates and the lengths.
        """
        blank: dict[str, Comment] = {}

        def blanked(comments: tuple[Comment, ...]) -> tuple[Comment, ...]:
            # A general response is in every thread, and they go on sharing it.
            blank.update(
                (c.id, replace(c, title="", text="")) for c in comments if c.id not in blank
            )
            return tuple(blank[comment.id] for comment in comments)

        threads = tuple(
            replace(
                thread,
                review=_without_text(thread.review),
                earlier=thread.earlier and _without_text(thread.earlier),
                direct_responses=blanked(thread.direct_responses),
                general_responses=blanked(thread.general_responses),
                discussion=blanked(thread.discussion),
                word_counts=WordCounts(thread.review_words, thread.response_words),
            )
            for thread in self.threads
        )
        return replace(
            self,
            threads=threads,
            general_responses=blanked(self.general_responses),
            other_comments=blanked(self.other_comments),
        )


_DROPPED_TEXT = (Section("", ""),)


def _without_text(review: Review) -> Review:
    """Leave one empty section in place of the text, to show that there was one."""
    return replace(review, sections=_DROPPED_TEXT, other_answers=()) if review.sections else review


@dataclass(frozen=True, slots=True, kw_only=True)
class Venue:
    """One conference in one review cycle, with all its papers."""

    name: str
    scale: Scale
    """The main scale. A track with a form of its own has its scale on its papers."""
    papers: tuple[Paper, ...]
    confidence_scale: Scale | None = None
    aspect_directions: dict[str, int] = field(default_factory=dict)
    """For each sub-score whose wording tells: 1 if higher is better, and -1 if lower is."""
    rebuttal_open: bool = False
    config: VenueConfig = VenueConfig()  # noqa: RUF009 (it is frozen)
    now: datetime = UNDATED
    """The moment by which its phase is judged: the latest time in its records, unless set."""

    @property
    def given_line(self) -> AcceptanceLine | None:
        """The line in the venue's settings, unless it lies outside this scale."""
        mean, scale = self.config.line, self.scale
        if mean is None or not scale.low <= mean <= scale.high:
            return None
        return AcceptanceLine.given(mean, scale.span, scale.direction)

    @property
    def accept_rate(self) -> float:
        """The share that is expected to be accepted: from the line or the places, if given."""
        means = [mean for paper in self.papers if (mean := paper.mean_rating) is not None]
        if (line := self.given_line) and means:
            # The halves keep a few submissions that are all on one side from seeming certain.
            return (sum(map(line.is_reached_by, means)) + 0.5) / (len(means) + 1)
        quota, rate = self.config.places, self.config.accept_rate
        tracks = Counter(p.submission.track for p in self.papers if p.is_active or p.ratings)
        if not quota or not tracks:
            return rate
        if isinstance(quota, dict):
            expected = sum(places_of_track(quota, t) or rate * size for t, size in tracks.items())
        else:
            expected = quota
        return min(max(expected / tracks.total(), _RATE_BOUNDS[0]), _RATE_BOUNDS[1])

    def threads(self) -> Iterator[Thread]:
        return (thread for paper in self.papers for thread in paper.threads)

    def without_texts(self) -> "Venue":
        return replace(self, papers=tuple(paper.without_texts() for paper in self.papers))

    def is_rebuttal_open_for(self, paper: Paper) -> bool:
        """Tell whether its authors can still respond. Its own decision ends that at once."""
        is_ended = paper.accepted is not None and paper.has_unreleased_decision
        return self.rebuttal_open and not is_ended

    def by_scale(self) -> list["Venue"]:
        """Split the venue by scale, largest part first. Ratings compare only within a part."""
        groups: dict[Scale, list[Paper]] = defaultdict(list)
        for paper in self.papers:
            groups[paper.scale].append(paper)
        parts = [replace(self, scale=key, papers=tuple(group)) for key, group in groups.items()]
        if isinstance(places := self.config.places, int):
            sizes = {part.scale.id: sum(p.is_active for p in part.papers) for part in parts}
            shares = shared_out(places, sizes)
            parts = [part._with_places(shares[part.scale.id]) for part in parts]
        return sorted(parts, key=lambda part: -len(part.papers))

    def _with_places(self, places: int) -> "Venue":
        return replace(self, config=self.config.model_copy(update={"places": places}))
