"""Checks which end of a rating scale is best against the texts, the other scores and the decisions.

Bare numbers don't tell, and wording can be misread. Every command and the service call
`check_direction` on the assembled venue, so they come to the same conclusion.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import StatisticsError, correlation, fmean
from typing import TYPE_CHECKING

from ...core.assembly import assemble
from ...core.codec import digest
from ...core.config import VenueConfig
from ...core.db.cache import PredictionCache
from ...core.db.database import Store
from ...core.db.venues import load_stored_venue
from ...core.errors import InputError
from ...core.predictions import TextPrediction, Unreadable
from ...core.records import Export, Review
from ...core.scales import Scale
from ...core.venue import Thread, Venue
from ..importers.files.cells import column_key
from ..importers.forms.wording import direction_of_verdicts

if TYPE_CHECKING:
    from ...model.habnet.predictor import TextPredictor

# Strengths of evidence, in standard errors. In 19,200 samples of 5 to 40 papers from eight public
# venues, evidence for the wrong direction never passed 1.3, and 10 papers' texts mostly passed 2.5.
_WEAK, _SIGNIFICANT, _CLEAR = 1.0, 2.0, 2.5
# Thousands of reviews would make even a meaningless correlation significant.
_WEAKEST_CORRELATION = 0.3
_STRONGEST_CORRELATION = 0.95
_FEWEST_PAIRS = 5
_TEXTS_READ = 150


class UnclearDirectionError(InputError):
    """The evidence conflicts, so the chair has to say which end of a scale is best."""

    values: tuple[float, ...] = ()
    """The ratings of the scale in question."""


@dataclass(frozen=True, slots=True)
class _Evidence:
    source: str
    support: float
    """In standard errors. It is positive if it agrees with the scale's present direction."""


def check_direction(venue: Venue, cache: PredictionCache | None = None) -> tuple[Venue, list[str]]:
    """Reverse each scale that clearly runs the other way. Return the venue and notices of that.

    Raises InputError where the evidence conflicts. A direction in the config file always holds.
    With a `cache`, a rerun reads no text again.
    """
    checked, notices = _check_scales(venue, cache)
    return _with_scales(venue, checked), notices


def check_stored_direction(store: Store, name: str, venue: Venue) -> Venue:
    """Run `check_direction` on a venue without texts. It loads the few that the check reads."""
    unworded = (part for part in venue.by_scale() if not _is_worded(part.scale))
    ids = {review.submission_id for part in unworded for review in _sample(_rated_reviews(part))}
    with store.reading() as connection:
        threads = {p.id: p.threads for p in load_stored_venue(connection, name, ids).papers}
    papers = (replace(p, threads=threads[p.id]) if p.id in threads else p for p in venue.papers)
    checked, _ = _check_scales(replace(venue, papers=tuple(papers)), PredictionCache(store, name))
    return _with_scales(venue, checked)


def direction_notices(export: Export, config: VenueConfig) -> list[str]:
    """Run `check_direction` for its notices and errors alone."""
    scales = (export.facts.scale, *export.facts.track_scales.values())
    if all(scale and _is_worded(scale) for scale in scales):
        return []  # That saves assembling the venue.
    return check_direction(assemble(export.records, export.facts, config))[1]


def _check_scales(
    venue: Venue, cache: PredictionCache | None
) -> tuple[dict[Scale, Scale], list[str]]:
    """Map each of the venue's scales to the right one, and return that with the notices."""
    checked: dict[Scale, Scale] = {}
    notices = []
    for part in venue.by_scale():
        scale = part.scale
        if (given := _configured_direction(part, venue)) is not None:
            checked[scale] = replace(scale, higher_is_better=given)
        elif sources := _reasons_to_turn(part, _section(part, venue), cache):
            checked[scale] = replace(
                scale, higher_is_better=not scale.higher_is_better, turned=True
            )
            notices.append(
                f"The scale was turned round to {checked[scale]}: {sources} show that "
                f"{_better_end(checked[scale])} ratings are better. To overrule that, put "
                f"higher_is_better = {str(scale.higher_is_better).lower()} under "
                f"[{_section(part, venue)}] in a file for --config."
            )
    return checked, notices


def _with_scales(venue: Venue, checked: dict[Scale, Scale]) -> Venue:
    if all(old == new for old, new in checked.items()):
        return venue
    papers = tuple(replace(p, scale=checked.get(p.scale, p.scale)) for p in venue.papers)
    return replace(venue, scale=checked.get(venue.scale, venue.scale), papers=papers)


def _is_worded(scale: Scale) -> bool:
    """Tell whether the reviewers chose "Accept" or "Reject" in so many words."""
    labels = dict(zip(scale.values, scale.labels, strict=False))
    return scale.worded or bool(direction_of_verdicts(labels))


def _section(part: Venue, venue: Venue) -> str:
    """Return the section of the config file that governs one scale of a venue."""
    track = part.papers[0].submission.track
    return "form" if part.scale == venue.scale else f'tracks."{track}"'


def _configured_direction(part: Venue, venue: Venue) -> bool | None:
    """Return the chair's `higher_is_better` for one scale. A track's own setting comes first."""
    by_track = {
        column_key(name): form.higher_is_better
        for name, form in venue.config.tracks.items()
        if form.higher_is_better is not None
    }
    own = {column_key(paper.submission.track) for paper in part.papers}
    if own <= by_track.keys() and len(given := {by_track[track] for track in own}) == 1:
        return given.pop()
    # The main form may be set under a name that no submission has as its track, such as a sheet's.
    elsewhere = {column_key(d.submission.track) for d in venue.papers if d.scale != part.scale}
    if part.scale == venue.scale and by_track.keys() - elsewhere:
        return part.scale.higher_is_better
    return venue.config.form.higher_is_better


def _reasons_to_turn(part: Venue, section: str, cache: PredictionCache | None) -> str:
    """Name the evidence that the scale runs the other way, or return "" if it is right."""
    scale = part.scale
    if _is_worded(scale):
        return ""
    reviews = _rated_reviews(part)
    texts = _texts(reviews, scale, cache)
    worded_scores = _aspect_scores(reviews, part.aspect_directions, scale)
    evidence = [texts, _decisions(reviews, part), worded_scores]
    against = [one for one in evidence if one.support <= -_SIGNIFICANT]
    in_favour = [one for one in evidence if one.support >= _SIGNIFICANT]
    strength = math.hypot(*(one.support for one in against))
    if against and not in_favour and strength >= _CLEAR:
        return _named(against)
    # Scores without labels may have either end best, so they can only raise or confirm a doubt.
    bare = _bare_scores(reviews, part)
    if bare.support <= -_SIGNIFICANT and max(one.support for one in evidence) < _WEAK:
        if leaning := [one for one in evidence if one.support <= -_WEAK]:
            return _named([*leaning, bare])
        against = [bare]
    if against:
        raise _unclear_direction(part, section, against, in_favour)
    return ""


def _rated_reviews(part: Venue) -> list[Review]:
    return [review for review in map(_as_first_rated, part.threads()) if review]


def _sample(reviews: Sequence[Review]) -> list[Review]:
    """Pick the reviews whose texts are read. They are the same in any order of the input."""
    return sorted((r for r in reviews if r.sections), key=lambda r: digest(r.id))[:_TEXTS_READ]


def _as_first_rated(thread: Thread) -> Review | None:
    """Return the review with the rating that its text was written for, or None if it has none."""
    if thread.earlier and thread.rating_before is not None:
        sections = thread.earlier.sections or thread.review.sections
        return replace(thread.review, rating=thread.rating_before, sections=sections)
    return None if thread.review.rating is None else thread.review


def _unclear_direction(
    part: Venue, section: str, against: Sequence[_Evidence], in_favour: Sequence[_Evidence]
) -> InputError:
    scale = part.scale
    opposite = replace(scale, higher_is_better=not scale.higher_is_better)
    rest = f"{_named(in_favour)} suggest the opposite" if in_favour else "nothing confirms it"
    error = UnclearDirectionError(
        part.name,
        f"the direction of the ratings from {scale.low:g} to {scale.high:g} is unclear: "
        f"{_named(against)} suggest that {_better_end(opposite)} is better, but {rest}",
        f"Which is it? Put higher_is_better = true, or false, under [{section}] in the venue's "
        "config file, and give that with --config or to `chairside venue configure`.",
    )
    error.values = scale.values
    return error


def _texts(reviews: Sequence[Review], scale: Scale, cache: PredictionCache | None) -> _Evidence:
    """Compare the ratings with the text model's scores, on a fixed sample of distinct texts."""
    source = "the reviews' texts"
    sample = list({review.text: review for review in _sample(reviews)}.values())
    if len(sample) < _FEWEST_PAIRS:
        return _Evidence(source, 0)
    from ...model.text.sentences import FormText

    model, texts = _text_model(), {review.id: FormText.of(review) for review in sample}
    if cache:
        predictions = cache.read(texts, TextPrediction, model.version, model.read)
    else:
        predictions = dict(zip(texts, model.read(list(texts.values())), strict=True))
    pairs = [
        (review.rating or 0, predictions[review.id].score)
        for review in sample
        if predictions[review.id].unreadable in (None, Unreadable.TOO_SHORT)
    ]
    return _Evidence(source, _support(pairs, scale))


@functools.cache
def _text_model() -> "TextPredictor":
    """Load the shipped model on the CPU, so that `--model` and the device change nothing."""
    from ...model.habnet.predictor import load_predictor  # It is slow to import.

    return load_predictor("fast", "cpu")


def _decisions(reviews: Sequence[Review], part: Venue) -> _Evidence:
    """Compare the submissions' mean ratings with their decisions."""
    ratings: dict[str, list[float]] = defaultdict(list)
    for review in reviews:
        ratings[review.submission_id].append(review.rating or 0)
    pairs = [
        (fmean(ratings[paper.id]), float(paper.accepted))
        for paper in part.papers
        if paper.id in ratings and paper.accepted is not None
    ]
    return _Evidence("the decisions", _support(pairs, part.scale))


def _bare_scores(reviews: Sequence[Review], part: Venue) -> _Evidence:
    """Compare the ratings with the aspect scores that have no labels, as if higher were better."""
    names = {name for review in reviews for name in review.aspects} - part.aspect_directions.keys()
    # A form that says "1 is best" of its rating may well mean that for all its scores.
    assumed = dict.fromkeys(names, 1) if part.scale.higher_is_better else {}
    return _aspect_scores(reviews, assumed, part.scale)


def _aspect_scores(
    reviews: Sequence[Review], directions: dict[str, int], scale: Scale
) -> _Evidence:
    """Compare the ratings with some aspect scores. A direction is 1 if higher is better, or -1."""
    supports = []
    for name, direction in sorted(directions.items()):
        scored = (review for review in reviews if name in review.aspects)
        if pairs := [(r.rating or 0, direction * r.aspects[name]) for r in scored]:
            supports.append(_support(pairs, scale))
    return _Evidence("the form's other scores", fmean(supports) if supports else 0)


def _support(pairs: Sequence[tuple[float, float]], scale: Scale) -> float:
    """Measure how surely better ratings go with higher values: Fisher's z, in standard errors."""
    if len(pairs) < _FEWEST_PAIRS:
        return 0
    try:
        r = correlation([rating for rating, _ in pairs], [value for _, value in pairs])
    except StatisticsError:
        return 0  # One of the two never varies.
    if abs(r) < _WEAKEST_CORRELATION:
        return 0
    r = max(-_STRONGEST_CORRELATION, min(r, _STRONGEST_CORRELATION))
    return scale.direction * math.atanh(r) * math.sqrt(len(pairs) - 3)


def _named(evidence: Sequence[_Evidence]) -> str:
    return " and ".join(one.source for one in evidence)


def _better_end(scale: Scale) -> str:
    return "higher" if scale.higher_is_better else "lower"
