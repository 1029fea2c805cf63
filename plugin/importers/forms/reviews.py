"""Turns raw reviews into reviews: groups them by form, detects each form, and reads the answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ....core.config import FormConfig, VenueConfig
from ....core.errors import InputError, Problem
from ....core.records import Review, Submission, VenueFacts
from ....core.scales import Scale
from ..batch import FormLayout, ImportBatch, RawReview
from ..files.cells import column_key
from .description import describe_form, describe_unused_settings
from .detection import FormDetector
from .form import (
    Form,
    UnreadableRatingError,
    answer_value,
    are_alike,
    is_narrower,
    rating_only,
    read_scale,
)
from .questions import Question, is_no_answer

# A smaller track may keep to a part of the scale just because its papers are alike.
_RATINGS_TO_PART, _SUBMISSIONS_TO_PART = 20, 10
_REVIEWS_OF_A_FORM = 4


@dataclass
class FormGroup:
    """The reviews that were written on one form."""

    name: str
    raw_reviews: list[RawReview]
    detection: FormDetector
    form: Form


def collect_questions(
    layout: FormLayout, answer_sets: Iterable[Mapping[str, str]]
) -> list[Question]:
    """Return a form's questions, each with all its answers in `answer_sets`."""
    questions = {
        key: Question(key, wording, is_choice=key in layout.choices)
        for key, wording in layout.wordings
    }
    for answers in answer_sets:
        for key, answer in answers.items():
            if key not in questions:
                questions[key] = Question(key, key)
            if not is_no_answer(answer):
                questions[key].answers[answer] += 1
    return list(questions.values())


def questions_of(raw_reviews: Sequence[RawReview]) -> list[Question]:
    """Return the questions of raw reviews that share a layout, marking the hidden ones."""
    questions = collect_questions(raw_reviews[0].layout, (raw.answers for raw in raw_reviews))
    choices = {key for raw in raw_reviews for key in raw.choices}
    hidden = Counter(key for raw in raw_reviews for key in raw.hidden if key in raw.answers)
    for question in questions:
        question.is_choice |= question.key in choices
        question.is_restricted = 2 * hidden[question.key] > question.answers.total()
    return questions


def detections(
    batch: ImportBatch, apart: Iterable[str] = ()
) -> Iterable[tuple[str, list[RawReview], FormDetector]]:
    """Yield each form in the batch: its name, its raw reviews and the detector for it.

    The main review stage comes first, and then the larger forms.
    The tracks in `apart` get a form of their own, as do those in the config file.
    """
    tracks = _tracks(batch)
    configured = {column_key(name): name for name in (*apart, *batch.config.tracks)}
    keys = {name: column_key(name) for name in {*tracks.values(), ""}}
    earlier = {rating.review_id: rating.answer for rating in batch.earlier_ratings}
    grouped: dict[tuple[FormLayout, str], list[RawReview]] = defaultdict(list)
    for raw in batch.raw_reviews:
        track = configured.get(keys[tracks.get(raw.review.submission_id, "")], "")
        grouped[raw.layout, track].append(raw)
    forms = [
        (layout, track, raw_reviews, mark)
        for (layout, track), alike in grouped.items()
        for mark, raw_reviews in _split_by_fields(alike).items()
    ]
    forms.sort(key=lambda form: (not form[0].is_main, -len(form[2]), form[0].name, form[3]))
    for layout, track, raw_reviews, mark in forms:
        name = track or (f"Form with {mark}" if mark else layout.name)
        track = configured.get(column_key(name), "") or configured.get(column_key(layout.name), "")
        name = track or name
        section = f'tracks."{name}"' if track or (name and len(forms) > 1) else "form"
        config = layout.settings(form_config(batch.config, track))
        answers = Counter(earlier[d.review.id] for d in raw_reviews if d.review.id in earlier)
        source = raw_reviews[0].source
        detector = FormDetector(questions_of(raw_reviews), config, source, section, answers)
        yield name, raw_reviews, detector


def _split_by_fields(raw_reviews: list[RawReview]) -> dict[str, list[RawReview]]:
    """Tell apart two forms that go by one name. The smaller is keyed by a field of its own.

    Each must have a field that all its reviews answer and none of the other's, and no submission
    may have reviews on both. Optional fields, and those that were added later, don't pass that.
    """
    # A live venue's raw reviews include parts of earlier states, so fields are gathered by review.
    answered: dict[str, set[str]] = defaultdict(set)
    for raw in raw_reviews:
        answered[raw.review.id].update(raw.answers)
    papers = {raw.review.id: raw.review.submission_id for raw in raw_reviews}
    counts = Counter(key for keys in answered.values() for key in keys)
    marks = (key for key, count in counts.items() if _REVIEWS_OF_A_FORM <= count <= len(papers) / 2)
    for mark in sorted(marks):
        own = {id for id, keys in answered.items() if mark in keys}
        rest = answered.keys() - own
        lacking = counts.keys() - {key for id in own for key in answered[id]}
        is_apart = {papers[id] for id in own}.isdisjoint(papers[id] for id in rest)
        if is_apart and any(counts[key] == len(rest) for key in lacking):
            return {
                "": [raw for raw in raw_reviews if raw.review.id in rest],
                mark: [raw for raw in raw_reviews if raw.review.id in own],
            }
    return {"": raw_reviews}


def form_config(config: VenueConfig, track: str) -> FormConfig:
    """Return a track's form settings, laid over those for all tracks."""
    own = config.tracks.get(track, FormConfig())
    return config.form.model_copy(update=own.model_dump(exclude_unset=True))


def understand(batch: ImportBatch) -> list[FormGroup]:
    """Group the batch's raw reviews by form, and work out each form and its scale."""
    groups, tracks = _groups(batch), _tracks(batch)
    if apart := [name for group in groups for name in _tracks_on_other_scales(group, tracks)]:
        groups = _groups(batch, apart)
    _share_scales(groups)
    return groups


def read_raw_review(raw: RawReview, form: Form) -> tuple[list[Review], str | None]:
    """Return the review's states, and what was wrong with its rating if anything."""
    if form.final_vote in raw.audiences:
        # A record keeps no readers for a vote, so one that some chairs may not see is left out.
        form = form.model_copy(update={"final_vote": None})
    return form.read(form.with_audiences(raw.review, raw.audiences), raw.answers, raw.hidden)


def read_reviews(batch: ImportBatch) -> VenueFacts:
    """Add the batch's reviews to its records, and say what was chosen."""
    groups = understand(batch)
    forms: dict[str, tuple[Review, Form]] = {}
    leading = _leading_groups(groups)
    for group in groups:
        for raw in group.raw_reviews:
            form, lead = group.form, leading.get(raw.review.submission_id, group)
            if form.rating and form.scale != lead.form.scale and not raw.review.before_rebuttal:
                form = form.without_rating()
                batch.left_out["from means, ratings on a submission's second scale"] += 1
            states, fault = read_raw_review(raw, form)
            batch.records += states
            if fault and not raw.review.deleted:
                batch.problems.append(Problem(raw.source, raw.place, fault))
            if not raw.review.before_rebuttal:
                forms[raw.review.id] = states[0], form
    _add_earlier_ratings(batch, forms)
    _match_earlier_states(batch, forms.keys())
    batch.notices += _descriptions(groups)
    batch.notices += describe_unused_settings([g.detection for g in groups], batch.config)
    return venue_facts(batch, groups)


def _groups(batch: ImportBatch, apart: Iterable[str] = ()) -> list[FormGroup]:
    found = detections(batch, apart)
    return [FormGroup(name, raws, detector, detector.form()) for name, raws, detector in found]


def _tracks(batch: ImportBatch) -> dict[str, str]:
    return {r.id: r.track for r in batch.records if isinstance(r, Submission)}


def _tracks_on_other_scales(group: FormGroup, tracks: Mapping[str, str]) -> list[str]:
    """Find the tracks whose ratings show a scale of their own, such as 1 to 5 beside 1 to 10."""
    form = group.form
    if not form.rating or not form.scale or not form.scale.provisional or form.scale.worded:
        return []
    ratings: dict[str, list[float]] = defaultdict(list)
    papers: dict[str, set[str]] = defaultdict(set)
    for raw in group.raw_reviews:
        track = tracks.get(raw.review.submission_id, "")
        if (rating := answer_value(raw.answers.get(form.rating, ""), form.words)) is not None:
            ratings[track].append(rating)
            papers[track].add(raw.review.submission_id)

    def is_apart(track: str) -> bool:
        others = [rating for name in ratings.keys() - {track} for rating in ratings[name]]
        return is_narrower(Scale.infer(ratings[track]), ratings[track], others)

    return [
        track
        for track, own in ratings.items()
        if track and len(own) >= _RATINGS_TO_PART and len(papers[track]) >= _SUBMISSIONS_TO_PART
        if is_apart(track)
    ]


def _share_scales(groups: Sequence[FormGroup]) -> None:
    """Give forms with the same rating question one scale, inferred from all their answers."""
    pools: list[list[FormGroup]] = []
    for group in (group for group in groups if group.form.rating):
        pool = next((pool for pool in pools if _rate_alike(pool[0], group)), None)
        if pool is None:
            pools.append([group])
        else:
            pool.append(group)
    for pool in (pool for pool in pools if len(pool) > 1):
        words = {word: value for group in pool for word, value in group.form.words.items()}
        questions = [question for group in pool for question in group.detection.rated]
        scale = read_scale(questions, words, pool[0].detection.config)
        for group in pool:
            group.form = group.form.model_copy(update={"words": words, "scale": scale})


def _rate_alike(first: FormGroup, second: FormGroup) -> bool:
    ours, theirs = first.detection.rated[0], second.detection.rated[0]
    configs = [group.detection.config for group in (first, second)]
    settings = [(config.scale, config.higher_is_better, config.words) for config in configs]
    if settings[0] != settings[1]:
        return False
    return column_key(ours.wording) == column_key(theirs.wording) and are_alike(ours, theirs)


def _add_earlier_ratings(batch: ImportBatch, reviews: Mapping[str, tuple[Review, Form]]) -> None:
    for earlier in batch.earlier_ratings:
        if earlier.review_id not in reviews:
            batch.left_out["earlier states of reviews that are not in the input"] += 1
            continue
        review, form = reviews[earlier.review_id]
        try:
            rating = form.value_of(earlier.answer)
        except UnreadableRatingError as error:
            cause = f"the earlier rating {error}, so the change is unknown"
            batch.problems.append(Problem(earlier.source, earlier.place, cause))
        else:
            batch.records.append(rating_only(review, rating, batch.at))


def _match_earlier_states(batch: ImportBatch, review_ids: Iterable[str]) -> None:
    """Keep one kind of earlier state for each review, and none for reviews that are gone."""
    current = set(review_ids)
    snapshots = {raw.review.id: raw for raw in batch.raw_reviews if raw.review.before_rebuttal}
    offered = {rating.review_id: rating.source for rating in batch.earlier_ratings}
    offered |= {key: raw.source for key, raw in snapshots.items()}
    if offered and current.isdisjoint(offered):
        raise InputError(
            next(iter(offered.values())),
            "none of its reviews is in the input",
            "The earlier state must come from the same venue, and have the same review ids.",
        )
    if gone := len(snapshots.keys() - current):
        batch.left_out["earlier states of reviews that are not in the input"] += gone
    earlier: dict[str, Review] = {}
    for record in batch.records:
        if isinstance(record, Review) and record.before_rebuttal and record.id in current:
            rival = earlier.setdefault(record.id, record)
            if _fullness(record) >= _fullness(rival):
                earlier[record.id] = record
    kept = [r for r in batch.records if not (isinstance(r, Review) and r.before_rebuttal)]
    batch.records = [*kept, *earlier.values()]


def _fullness(review: Review) -> tuple[bool, bool, float]:
    """Rank a review's earlier states: first by having a rating, then a text, then by time."""
    has_text = bool(review.sections)
    return review.rating is not None, has_text, review.at.timestamp() if has_text else 0


def _descriptions(groups: Sequence[FormGroup]) -> list[str]:
    """Describe each form to the chair. Forms that were read alike share one notice."""
    names: dict[str, list[str]] = defaultdict(list)
    for group in groups:
        names[describe_form(group.form, group.detection)].append(group.name)
    if len(names) == 1:
        return [f"Review form: {text}" for text in names]
    return [
        f"Review form of {', '.join(filter(None, n)) or 'the rest'}: {t}" for t, n in names.items()
    ]


def _leading_groups(groups: Sequence[FormGroup]) -> dict[str, FormGroup]:
    """Return for each submission the first form on which it is rated, which sets its scale."""
    return {
        raw.review.submission_id: group
        for group in reversed(groups)
        if group.form.scale
        for raw in group.raw_reviews
        if not raw.review.before_rebuttal
    }


def venue_facts(batch: ImportBatch, groups: Sequence[FormGroup]) -> VenueFacts:
    """Return the venue's name and scales, and put each submission on another scale in a track."""
    current = [g for g in groups if any(not raw.review.before_rebuttal for raw in g.raw_reviews)]
    scale = next((group.form.scale for group in current if group.form.scale), None)
    apart = {
        submission_id: (group.name, group.form.scale)
        for submission_id, group in _leading_groups(groups).items()
        if group.form.scale and group.form.scale != scale
    }
    if not batch.is_import:
        # Reviews may be exported without their submissions. In the store, those come by themselves.
        batch.records += (Submission(id=id) for id in sorted(apart.keys() - _tracks(batch).keys()))
    track_scales = {}
    for index, record in enumerate(batch.records):
        if isinstance(record, Submission) and record.id in apart:
            track, track_scales[track] = apart[record.id]
            batch.records[index] = replace(record, track=track)
    return VenueFacts(
        name=min(batch.names, key=lambda name: (-batch.names[name], name), default=""),
        scale=scale,
        track_scales=track_scales,
        confidence_scale=next(filter(None, (g.form.confidence_scale for g in current)), None),
        aspect_directions={
            name: sign for g in reversed(current) for name, sign in g.form.aspect_directions.items()
        },
    )
