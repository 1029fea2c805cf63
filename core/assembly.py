"""Builds a venue from flat records. The result doesn't depend on their order or on repeats.

A source that says nothing about a submission's people removes nobody.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from typing import Any, TypeVar, get_args

from .config import VenueConfig
from .records import (
    AREA_CHAIR,
    NO_DEADLINES,
    UNDATED,
    Absence,
    AnyRecord,
    Assignment,
    Comment,
    Complaint,
    Decision,
    EthicsFlag,
    Grade,
    MetaReview,
    Record,
    Review,
    Role,
    Signal,
    Submission,
    Topic,
    VenueFacts,
    Withdrawal,
)
from .scales import Scale, infer_despite_typos
from .threads import ReviewHistory, build_threads, left_over
from .venue import Paper, Thread, Venue

_DETAILS = ("title", "number", "abstract", "track", "subject_areas", "url")


def merge_states(states: Sequence[Submission]) -> Submission:
    """Return a submission's latest state, with what it leaves out taken from earlier ones."""
    return reduce(_merge_two, _in_order(states))


def area_chairs_of(submission: Submission) -> tuple[str, ...]:
    """Return the ids of its area chairs, without those who are only its senior area chairs."""
    only_senior = set(submission.senior_area_chairs).difference(submission.in_both_roles)
    return tuple(id for id in submission.area_chairs if id not in only_senior)


def with_chair_roles(
    submission: Submission, area_chairs: Iterable[str], seniors: Iterable[str]
) -> Submission:
    """Give the submission these area chairs and seniors. One person may be in both lists."""
    area_chairs, seniors = tuple(area_chairs), tuple(dict.fromkeys(seniors))
    return replace(
        submission,
        area_chairs=tuple(dict.fromkeys(area_chairs + seniors)),
        senior_area_chairs=seniors,
        in_both_roles=tuple(id for id in seniors if id in area_chairs),
    )


def _merge_two(earlier: Submission, later: Submission) -> Submission:
    """Fill the gaps of the later state from the earlier one."""
    kept: dict[str, Any] = {
        name: getattr(earlier, name) for name in _DETAILS if getattr(later, name) in ("", (), None)
    }
    silent_on = silences(later)
    if earlier.at == later.at:
        # Neither is the later one, so neither may lift a conflict that the other names.
        silent_on |= {"authors", "conflicts"}
    for topic in silent_on & {"authors", "conflicts"}:
        kept[topic] = tuple(dict.fromkeys(getattr(earlier, topic) + getattr(later, topic)))
    area_chairs, seniors = area_chairs_of(later), later.senior_area_chairs
    if "area_chairs" in silent_on:
        area_chairs = area_chairs_of(earlier) + area_chairs
    if "senior_area_chairs" in silent_on:
        seniors = earlier.senior_area_chairs + seniors
    described = {person.id: person for person in (*earlier.chairs, *later.chairs)}
    still_chairs = {*area_chairs, *seniors}
    kept["chairs"] = tuple(person for id, person in described.items() if id in still_chairs)
    kept["deadlines"] = later.deadlines.over(earlier.deadlines)
    if earlier.is_meta_review_optional:
        kept["is_meta_review_optional"] = True
    if "status" in silent_on:
        kept["status"] = earlier.status
    return with_chair_roles(replace(later, **kept), area_chairs, seniors)


def silences(state: Submission) -> set[Topic]:
    """Return the topics, such as conflicts, about which this state says nothing."""
    stated = set(state.silent_on)
    if state.authors or "authors" in stated:
        return stated
    # Every submission has authors. A state without any comes from a source that names no people.
    people: set[Topic] = set(get_args(Topic)) - {"status"}
    return stated | {topic for topic in people if not getattr(state, topic)}


Kind = TypeVar("Kind", bound=Record)
OnReview = TypeVar("OnReview", Complaint, Grade)
_ByKind = Mapping[type, Sequence[Any]]
"""One submission's records, by their class."""


def assemble(
    records: Iterable[AnyRecord], facts: VenueFacts, config: VenueConfig | None = None
) -> Venue:
    """Put records together as a venue, with a paper for each submission.

    Scales that `facts` lacks, and whether the rebuttal is open, are inferred from the records.
    """
    config = config or VenueConfig()
    by_submission: dict[str, dict[type, list[Any]]] = defaultdict(dict)
    now = UNDATED
    for record in records:
        by_submission[record.submission_id].setdefault(type(record), []).append(record)
        now = max(now, _last_time(record))
    reviews = [review for own in by_submission.values() for review in own.get(Review, ())]
    scale, confidence_scale = scales_of(facts, reviews)
    papers = [
        paper
        for id, own in by_submission.items()
        if (paper := _paper(id, own, scale, facts, config))
    ]
    return Venue(
        name=config.name or facts.name or "Venue",
        scale=scale,
        papers=_by_number(papers),
        confidence_scale=confidence_scale,
        aspect_directions=facts.aspect_directions,
        rebuttal_open=_is_rebuttal_open(papers, reviews, config),
        config=config,
        now=now,
    )


def scales_of(facts: VenueFacts, reviews: Iterable[Review]) -> tuple[Scale, Scale | None]:
    """Return the scales of ratings and of confidence. The reviews are read if one is unknown."""
    if facts.scale and facts.confidence_scale:
        return facts.scale, facts.confidence_scale
    scores = [(review.rating, review.confidence) for review in reviews]
    confidences = [confidence for _, confidence in scores if confidence is not None]
    return (
        facts.scale or infer_despite_typos(rating for rating, _ in scores if rating is not None),
        facts.confidence_scale or (infer_despite_typos(confidences) if confidences else None),
    )


def join(parts: Iterable[Venue]) -> Venue:
    """Put together the parts of a venue that were assembled apart, with the same scales."""
    parts = list(parts)
    return replace(
        parts[0],
        papers=_by_number(paper for part in parts for paper in part.papers),
        rebuttal_open=all(part.rebuttal_open for part in parts),
        now=max(part.now for part in parts),
    )


def without_submissions(venue: Venue, ids: Collection[str]) -> Venue:
    """Return the venue as it would be if these submissions had never been made."""
    papers = tuple(paper for paper in venue.papers if paper.id not in ids)
    earlier = [t.earlier for paper in papers for t in paper.threads if t.earlier]
    is_open = _is_rebuttal_open(papers, earlier, venue.config)
    return replace(venue, papers=papers, rebuttal_open=is_open)


def _by_number(papers: Iterable[Paper]) -> tuple[Paper, ...]:
    return tuple(sorted(papers, key=lambda p: (p.submission.number or 0, natural_order(p.id))))


def _last_time(record: AnyRecord) -> datetime:
    """Return the latest time that a record mentions. Some exports date only a review's edit."""
    edited = record.edited if isinstance(record, Review) else None
    return max(record.at, record.created or UNDATED, edited or UNDATED)


def _is_rebuttal_open(
    papers: Sequence[Paper], reviews: Sequence[Review], config: VenueConfig
) -> bool:
    if config.rebuttal != "auto":
        return config.rebuttal == "open"
    # Desk rejections come early, so only a reviewed submission's decision ends the rebuttal.
    is_decided = any(paper.accepted is not None and paper.threads for paper in papers)
    has_votes = any(thread.review.final_vote for paper in papers for thread in paper.threads)
    return not (is_decided or has_votes) and not any(review.before_rebuttal for review in reviews)


def _paper(
    id: str, records: _ByKind, scale: Scale, facts: VenueFacts, config: VenueConfig
) -> Paper | None:
    """Build one paper. Return None if it is deleted, or has neither a submission nor a review."""
    # Reviews can arrive before their submission, or be exported without it.
    submission = merge_states(records.get(Submission) or [Submission(id=id)])
    scale = facts.track_scales.get(submission.track, scale)
    flags = _undeleted(records, EthicsFlag)
    reviews = [_on_scale(_with_ethics(one, flags), scale) for one in records.get(Review, ())]
    histories = _histories(reviews)
    if submission.deleted or not (Submission in records or histories):
        return None
    if withdrawals := _undeleted(records, Withdrawal):
        last = withdrawals[-1]
        submission = replace(submission, status=last.status, status_comment=last.comment)
    if [flag.is_raised for flag in flags if flag.review_id is None][-1:] == [True]:
        submission = replace(submission, ethics_flag=True)
    if (given := config.deadlines.as_record()) != NO_DEADLINES:
        submission = replace(submission, deadlines=submission.deadlines.over(given))
    comments = _latest(records, Comment)
    threads, general = build_threads(histories, comments, config.rebuttal_start)
    decisions = _undeleted(records, Decision)
    return Paper(
        submission=submission,
        scale=scale,
        threads=threads,
        general_responses=general,
        other_comments=left_over(comments, threads, general),
        meta_reviews=tuple(_undeleted(records, MetaReview)),
        decision=decisions[-1] if decisions else None,
        assignments=tuple(_as_shown(one, config) for one in _undeleted(records, Assignment)),
        complaints=_about_reviews(_undeleted(records, Complaint), threads),
        signals=tuple(_undeleted(records, Signal)),
        absences=tuple(_undeleted(records, Absence)),
        grades=_about_reviews(_undeleted(records, Grade), threads),
        area_chair_active=_area_chair_active(records),
    )


def _about_reviews(notes: Sequence[OnReview], threads: Sequence[Thread]) -> tuple[OnReview, ...]:
    """Keep the notes whose review still exists. A note on a repeat goes to the original."""
    ids = _review_ids(threads)
    return tuple(replace(n, review_id=ids[n.review_id]) for n in notes if n.review_id in ids)


def _review_ids(threads: Sequence[Thread]) -> dict[str, str]:
    """Map the id of every posting of a review to the id of the one that counts."""
    return {id: thread.id for thread in threads for id in (thread.id, *thread.copy_ids)}


def _as_shown(assignment: Assignment, config: VenueConfig) -> Assignment:
    """Remove the reviewer's name and address, unless the venue shows names."""
    is_named = assignment.name or assignment.email
    return (
        replace(assignment, name="", email="") if is_named and not config.show_names else assignment
    )


def _area_chair_active(records: _ByKind) -> datetime | None:
    """Return when an area chair last posted under the submission."""
    # A note's later edits may be the platform's own, as when it is released to more readers.
    posts = (
        *records.get(MetaReview, ()),
        *records.get(Grade, ()),
        *(one for one in records.get(Complaint, ()) if one.role is Role.CHAIR),
        *(one for one in records.get(Comment, ()) if one.signature.startswith(AREA_CHAIR)),
    )
    return max((post.created for post in posts if post.created), default=None)


def _with_ethics(review: Review, flags: Sequence[EthicsFlag]) -> Review:
    """Add the ethics concerns that are stored apart because they have readers of their own."""
    for flag in flags:
        if flag.review_id == review.id and flag.at >= review.at:
            review = replace(review, ethics=(*review.ethics, *flag.categories))
    return review


def _on_scale(review: Review, scale: Scale) -> Review:
    """Set aside a rating that is off the scale. Live reviews arrive before the scale is known."""
    if review.rating is None or scale.low <= review.rating <= scale.high:
        return review
    return replace(review, rating=None, rating_set_aside=review.rating)


def _histories(reviews: Sequence[Review]) -> list[ReviewHistory]:
    snapshots = _versions(review for review in reviews if review.before_rebuttal)
    histories = [
        ReviewHistory(versions, snapshots[review_id][-1] if review_id in snapshots else None)
        for review_id, versions in _versions(r for r in reviews if not r.before_rebuttal).items()
    ]
    return sorted(
        histories, key=lambda h: (natural_order(h.current.signature), natural_order(h.current.id))
    )


def _versions(records: Iterable[Kind]) -> dict[str, list[Kind]]:
    """Group records by id into their distinct states, oldest first."""
    grouped: dict[str, list[Kind]] = defaultdict(list)
    for record in records:
        grouped[record.id].append(record)
    return {id: _in_order(states) for id, states in grouped.items()}


def _in_order(states: Sequence[Kind]) -> list[Kind]:
    """Return the distinct states of one record, oldest first."""
    if len({state.at for state in states}) == len(states):
        return sorted(states, key=lambda state: state.at)
    # Of equal states the one seen first stays. Equal times fall back on content, not on arrival.
    by_time_seen = sorted(states, key=lambda v: (v.seen is None, v.seen or UNDATED), reverse=True)
    distinct = {(v.at, repr(replace(v, seen=None))): v for v in by_time_seen}
    return [distinct[key] for key in sorted(distinct)]


def _latest(records: _ByKind, kind: type[Kind]) -> list[Kind]:
    """Return each id's current state. An undated one gets the time of its first version."""
    if kind not in records:
        return []
    latest = [
        replace(states[-1], created=states[0].at)
        if states[-1].created is None and UNDATED < states[0].at < states[-1].at
        else states[-1]
        for states in _versions(records[kind]).values()
    ]
    return sorted(latest, key=lambda record: (record.at, record.id))


def _undeleted(records: _ByKind, kind: type[Kind]) -> list[Kind]:
    return [record for record in _latest(records, kind) if not record.deleted]


def natural_order(text: str) -> str:
    """Return a sort key that puts "Reviewer 2" before "Reviewer 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)
