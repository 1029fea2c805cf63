"""Converts one note to records. Nothing here depends on any other note."""

import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from typing import TypedDict

from ....analytics.pages.cases import explains_ethics
from ....core.config import FormConfig
from ....core.errors import Problem
from ....core.records import (
    AREA_CHAIR,
    NO_DEADLINES,
    UNDATED,
    Absence,
    Assignment,
    Audience,
    Comment,
    Complaint,
    Decision,
    EthicsFlag,
    Excuse,
    Grade,
    MetaReview,
    Review,
    Role,
    Section,
    Status,
    Submission,
    Topic,
    Withdrawal,
)
from ...importers.batch import FormLayout, ImportBatch, RawReview
from ...importers.decisions import DecisionMeaning, meaning_of
from ...importers.files.cells import column_key, plain_words
from ...importers.forms import questions, wording
from ..names import excludes_seniors, is_anonymous, is_person, label_of, own_name, pseudonym_of
from .fields import (
    PAPER_FLAG,
    RECOMMENDATION,
    NotePeople,
    accepts,
    complaint_codes,
    decision_meanings,
    is_flag_raised,
    is_ticks,
    is_yes,
    message,
    quality_of,
    reasoning,
    recommendation_fields,
    ticks_of,
)
from .kinds import ACKNOWLEDGEMENT, USUAL_REVIEWS, NoteKind
from .note import MalformedNoteError, Note, as_text, hides_from_authors, strings


class RecordFields(TypedDict):
    """The fields that every record has."""

    id: str
    at: datetime
    seen: datetime | None
    created: datetime | None
    deleted: bool


class ReplyFields(RecordFields):
    """The fields that every reply has."""

    submission_id: str
    audience: Audience
    excludes_seniors: bool


def reviewer_id_of(batch: ImportBatch, note: Note) -> str | None:
    """Return the pseudonym of the note's writer, if the note tells who that is."""
    if note.reviewer_id is None:
        return batch.pseudonyms(note.signature) if note.is_signed_by_name else None
    return pseudonym_of(note.reviewer_id, batch.pseudonyms)


def anonymous_name(batch: ImportBatch, note: Note) -> str:
    """Return the label of the note's writer on this paper, such as "Reviewer k3Zp"."""
    if note.is_signed_by_name:
        return signed_name(batch, note.forum, batch.pseudonyms(note.signature))
    return "" if note.role is Role.PUBLIC else label_of(note.signature)


def signed_name(batch: ImportBatch, forum: str, pseudonym: str) -> str:
    """Make up a label for a reviewer who signed by name. It differs from paper to paper."""
    return f"Reviewer {batch.label_on(forum, pseudonym)}"


# Until 2019 the paper's number came after the dash, and a meta-review could be the decision.
_EARLY_META_REVIEW = re.compile(r"/-/Paper\d+/Meta_Review$")


def add_meta_review(batch: ImportBatch, note: Note, reply: ReplyFields) -> None:
    keys = recommendation_fields(note)
    recommendation, reply = note.text(*keys), _as_guarded(note, reply, keys)
    batch.records.append(
        MetaReview(
            **reply,
            recommendation=recommendation,
            text=reasoning(note, keys),
            accepts=accepts(note, recommendation, batch.config),
            signature="" if note.is_signed_by_name else label_of(note.signature),
        )
    )
    if recommendation and _EARLY_META_REVIEW.search(note.invitation):
        add_implied_decision(batch, note, recommendation, reply["audience"])


def add_decision(batch: ImportBatch, note: Note, reply: ReplyFields) -> None:
    """Add a decision, and also a withdrawal if the decision ends the review."""
    keys = "decision", "recommendation", *(key for key in note.values if "decision" in key.lower())
    label, reply = note.text(*keys), _as_guarded(note, reply, keys)
    if not label and not note.deleted:
        raise MalformedNoteError("it is a decision without a `decision` field")
    meaning = meaning_of(label, decision_meanings(note, batch.config))
    comment = reasoning(note, tuple(key for key in keys if note.text(key) == label))
    batch.records.append(Decision(**reply, label=label, accepted=meaning.accepted, comment=comment))
    if meaning in (DecisionMeaning.WITHDRAWN, DecisionMeaning.DESK_REJECT):
        status = Withdrawal(**reply, status=meaning.status)
        batch.records.append(replace(status, id=f"{note.id}-status"))


def add_implied_decision(batch: ImportBatch, note: Note, label: str, audience: Audience) -> None:
    """Add the decision that another note implies. It is undated, so a decision note wins."""
    batch.records.append(
        Decision(
            id=f"{note.id}-decision",
            submission_id=note.forum,
            at=UNDATED,
            deleted=note.deleted,
            audience=audience,
            label=label,
            accepted=meaning_of(label, batch.config.decisions).accepted,
        )
    )


def _as_guarded(note: Note, reply: ReplyFields, keys: Iterable[str]) -> ReplyFields:
    """Narrow the reply's audience to those who may read the field that holds its verdict."""
    verdicts = [note.audience_of(key) for key in keys if note.text(key)]
    return {**reply, "audience": Audience.narrowest([reply["audience"], *verdicts[:1]])}


def comment_of(batch: ImportBatch, note: Note, reply: ReplyFields) -> Comment:
    """Convert a comment or a rebuttal. One that is for chairs alone keeps no text."""
    comment = partial(
        Comment,
        **reply,
        role=note.role,
        parent_id=note.replyto if note.replyto != note.forum else None,
        signature=_commenter(batch, note),
    )
    # A rebuttal is hidden from the reviewers until its release, but is meant for them all along.
    is_rebuttal = note.kind is NoteKind.REBUTTAL
    if not is_rebuttal and note.is_for_chairs_alone:
        batch.left_out["comments meant for chairs alone"] += 1
        # As a deletion, it also takes back a version that had more readers.
        return comment(deleted=True, is_withheld=bool(note.readers) and not note.deleted)
    text = message(note)
    if not text and is_rebuttal and note.text("pdf"):
        text = "(The response is a PDF file on OpenReview.)"
    if not text and note.role is Role.REVIEWER and ACKNOWLEDGEMENT.fullmatch(note.name):
        text = "(Acknowledged the authors' response.)"
    title = "" if "title" in note.hidden else note.text("title")
    return comment(title=title, text=text, deleted=note.deleted or not (title or text))


def _commenter(batch: ImportBatch, note: Note) -> str:
    if is_anonymous(note.signature) and note.roles.is_area_chair(note.signature):
        # Whatever the venue calls the role.
        label = label_of(note.signature)
        return label if label.startswith(AREA_CHAIR) else f"{AREA_CHAIR} {label.split()[-1]}"
    is_named = note.role is Role.REVIEWER or note.is_signed_by_name
    return anonymous_name(batch, note) if is_named else ""


def complaint_of(note: Note, reply: ReplyFields, review_id: str) -> Complaint:
    role = note.role
    if note.is_signed_by_name or role is Role.PUBLIC:
        role = Role.AUTHOR if "issue" in note.name else Role.CHAIR
    codes = complaint_codes(note)
    complaint = Complaint(**reply, review_id=review_id, role=role, codes=codes or ())
    # As a deletion, praise or an unticked flag also takes back an earlier version.
    return replace(complaint, deleted=True) if codes is None else complaint


def grade_of(note: Note, reply: ReplyFields) -> Grade:
    quality = quality_of(note)
    # What area chairs see here, their seniors see too, and a grade is often hidden from those.
    is_public = not note.readers or "everyone" in note.readers
    is_shared = is_public or any(map(note.roles.is_senior, note.readers))
    return replace(
        Grade(**reply, review_id=note.replyto or "", quality=quality or 0),
        audience=note.audience if is_shared else Audience.PROGRAM_CHAIRS,
        deleted=note.deleted or quality is None,
    )


def absence_of(batch: ImportBatch, note: Note, reply: ReplyFields) -> Absence:
    return Absence(
        **reply,
        excuse=Excuse.EMERGENCY if "emergency" in note.name else Excuse.DELAY,
        role=note.role,
        signature=anonymous_name(batch, note),
        reviewer_id=reviewer_id_of(batch, note),
    )


_STOCK_TITLE = re.compile(
    r"(?:(?:my|official|blind|paper|anon|reviewer|review|title|weak|strong|clear|borderline"
    r"|accept|reject|\d) ?)*|(?:official )?review (?:of|for|by) (?:paper|submission|reviewer) ?\d.*"
)


def raw_review_of(
    batch: ImportBatch, note: Note, reply: ReplyFields, source: str, place: str
) -> RawReview:
    return RawReview(
        review=Review(
            **reply,
            signature=anonymous_name(batch, note),
            reviewer_id=reviewer_id_of(batch, note),
            edited=note.modified,
            other_answers=_ethics_explanations(batch, note),
        ),
        answers=_review_answers(note),
        layout=_layout(note),
        source=source,
        place=place,
        choices=frozenset(k for k, value in note.values.items() if isinstance(value, list | bool)),
        hidden=note.hidden,
        audiences=note.guarded,
    )


def is_open_ethics_explanation(note: Note, key: str, form: FormConfig) -> bool:
    """Tell whether a field explains an ethics flag, to readers who include the authors."""
    if not explains_ethics(plain_words(key)) or is_ticks(note.values[key]):
        return False
    is_shut_out = any(own_name(group).lower() == "authors" for group in note.nonreaders)
    is_released = bool(note.readers) and not hides_from_authors([*note.readers]) and not is_shut_out
    is_banned = column_key(key) in map(column_key, form.confidential)
    return is_released and key not in note.hidden and not is_banned


def _ethics_explanations(batch: ImportBatch, note: Note) -> tuple[Section, ...]:
    keys = (k for k in note.values if is_open_ethics_explanation(note, k, batch.config.form))
    return tuple(Section(wording.title(key), note.text(key)) for key in keys)


def without_guarded_ethics(batch: ImportBatch, review: Note, reply: ReplyFields) -> Note:
    """Move ethics answers that area chairs may not read from the review to a separate record."""
    named = {plain_words(name) for name in batch.config.form.ethics or ()}
    guarded = {
        key: audience
        for key, audience in review.guarded.items()
        if questions.is_ethics_question(key) or plain_words(key) in named
    }
    if not guarded:
        return review
    answers = {key: review.values[key] for key in guarded}
    categories = questions.concerns({k: as_text(v) for k, v in answers.items() if is_ticks(v)})
    flag = EthicsFlag(**reply, is_raised=bool(categories), review_id=review.id)
    audience = Audience.narrowest(guarded.values())
    batch.records.append(
        replace(flag, id=f"{review.id}-ethics", audience=audience, categories=categories)
    )
    return replace(review, values={k: v for k, v in review.values.items() if k not in guarded})


def _layout(review: Note) -> FormLayout:
    """Return the layout of the review's stage, since each stage has a form of its own."""
    is_main = review.stage in USUAL_REVIEWS
    return FormLayout(review.venue if is_main else review.stage.capitalize(), is_main=is_main)


def _review_answers(note: Note) -> dict[str, str]:
    """Return the answers with the title first. A stock title, such as "Review", is dropped."""
    answers = note.answers()
    title = answers.pop("title", "")
    return answers if _STOCK_TITLE.fullmatch(plain_words(title)) else {"title": title, **answers}


_FORUM_URL = "https://openreview.net/forum?id="
_TRACK_FIELDS = ("track", "submission_track", "Submission_Track")
_AREA_FIELDS = ("primary_area", "research_area", "subject_areas", "subject_area", "secondary_area")


def add_submission(batch: ImportBatch, note: Note, common: RecordFields) -> None:
    """Add a submission, with the assignments, ethics flag and decision that its note holds."""
    stage, extras = note.text("venueid"), note.extras
    state = f"{note.name} {stage.rpartition('/')[2].replace('_', ' ').lower()}"
    status = Status.ACTIVE
    if "withdrawn" in state or "desk rejected" in state:
        status = Status.WITHDRAWN if "withdrawn" in state else Status.DESK_REJECTED
    batch.names[note.venue] += 1
    authors, shut_out = note.authors, filter(is_person, note.nonreaders)
    is_stated: dict[Topic, bool] = {
        "authors": bool(authors),
        "area_chairs": "area_chairs" in extras,
        "senior_area_chairs": "area_chairs" in extras,
        "conflicts": "conflicts" in extras,
    }

    staffing = NotePeople.read(extras, batch.pseudonyms, batch.config.show_names)
    is_flagged, flag_audience = is_yes(note.values.get(PAPER_FLAG)), note.audience_of(PAPER_FLAG)
    is_openly_flagged = is_flagged and flag_audience is Audience.AREA_CHAIRS

    def pseudonyms(people: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(batch.pseudonyms, people)))

    batch.records.append(
        Submission(
            **common,
            title=" ".join(note.text("title").split()),
            number=note.number,
            abstract=note.text("abstract"),
            track=note.text(*_TRACK_FIELDS),
            subject_areas=tuple(a for key in _AREA_FIELDS for a in strings(note.values.get(key))),
            status=status,
            url=_FORUM_URL + note.id if re.fullmatch(r"[\w-]+", note.id) else "",
            ethics_flag=is_openly_flagged,
            authors=pseudonyms(authors),
            # OpenReview keeps these in groups and edges. `pull` and the poller add them here.
            area_chairs=pseudonyms(strings(extras.get("area_chairs"))),
            senior_area_chairs=pseudonyms(strings(extras.get("senior_area_chairs"))),
            in_both_roles=pseudonyms(strings(extras.get("in_both_roles"))),
            conflicts=pseudonyms([*strings(extras.get("conflicts")), *shut_out]),
            silent_on=tuple(topic for topic, stated in is_stated.items() if not stated),
            chairs=staffing.chairs or (),
            deadlines=staffing.deadlines or NO_DEADLINES,
        )
    )
    _add_assignments(batch, staffing, common)
    if note.values.get(PAPER_FLAG) is not None and not is_openly_flagged:
        flag = EthicsFlag(**common, submission_id=note.id, is_raised=is_flagged)
        batch.records.append(replace(flag, id=f"{note.id}-ethics", audience=flag_audience))
    is_rejected = stage.endswith(("/Rejected_Submission", "/Rejected"))
    # API v1 gives rejected papers the venue's own id too.
    if is_rejected or (stage == note.venue != "" and note.is_v2):
        label = "Reject" if is_rejected else "Accept"
        add_implied_decision(batch, note, label, note.audience_of("venueid"))


def _add_assignments(batch: ImportBatch, staffing: NotePeople, submission: RecordFields) -> None:
    if staffing.seats is None:
        return
    forum = submission["id"]
    batch.fully_assigned.add(forum)
    batch.records += (
        Assignment(
            id=f"{forum}-{seat.reviewer_id or seat.signature}",
            submission_id=forum,
            at=submission["at"],
            **asdict(seat),
        )
        for seat in staffing.seats
    )


# A withdrawal's form has a free statement, and a fixed sentence that the authors only tick.
_STATEMENTS = frozenset({"comment", "desk_reject_comments"})
_TICKS = frozenset({"withdrawal_confirmation", "withdrawal confirmation"})
_STATUSES = {
    NoteKind.WITHDRAWAL: Status.WITHDRAWN,
    NoteKind.DESK_REJECTION: Status.DESK_REJECTED,
    NoteKind.REVERSION: Status.ACTIVE,
}


def add_note(batch: ImportBatch, raw: object, source: str, place: str) -> None:
    """Add the note's records to the batch, or a raw review or a problem."""
    if note := parse_note(raw, source, place, batch.problems):
        convert_note(batch, note, source, place)


def parse_note(raw: object, source: str, place: str, problems: list[Problem]) -> Note | None:
    """Return the note, or else add to `problems` why this is none."""
    try:
        if not isinstance(raw, dict):
            raise MalformedNoteError("it is not a JSON object")
        note = Note.parse(raw)
        if not note.invitation and "forum" not in raw and note.replyto is None:
            raise MalformedNoteError("it has neither an invitation nor a forum")
    except MalformedNoteError as error:
        problems.append(Problem(source, place, f"the note was skipped because {error}"))
        return None
    return note


def convert_note(batch: ImportBatch, note: Note, source: str, place: str) -> None:
    """Add a parsed note's records to the batch, or a problem if it is malformed."""
    place = f"{place} (id {note.id[:40]})"
    try:
        _add(batch, note, source, place)
    except MalformedNoteError as error:
        batch.problems.append(Problem(source, place, f"the note was skipped because {error}"))


def _add(batch: ImportBatch, note: Note, source: str, place: str) -> None:
    kind = note.kind
    common = RecordFields(
        id=note.id,
        at=note.modified or batch.at,
        seen=note.seen or batch.as_of,
        created=note.created,
        deleted=note.deleted,
    )
    reply = ReplyFields(
        **common,
        submission_id=note.forum,
        audience=note.audience,
        excludes_seniors=excludes_seniors(note.roles, note.readers, note.nonreaders),
    )
    if kind is NoteKind.SUBMISSION:
        add_submission(batch, note, common)
    elif kind is NoteKind.REVIEW:
        note = without_guarded_ethics(batch, note, reply)
        batch.raw_reviews.append(raw_review_of(batch, note, reply, source, place))
    elif kind is NoteKind.RECOMMENDATION:
        raw_review = raw_review_of(
            batch, replace(note, values=ticks_of(note)), reply, source, place
        )
        batch.raw_reviews.append(replace(raw_review, layout=RECOMMENDATION))
    elif kind is NoteKind.COMPLAINT and note.replyto:
        batch.records.append(complaint_of(note, reply, note.replyto))
        if "great" in note.name:
            batch.records.append(replace(grade_of(note, reply), id=f"{note.id}-grade"))
    elif kind is NoteKind.GRADE:
        batch.records.append(grade_of(note, reply))
    elif kind is NoteKind.ABSENCE:
        batch.records.append(absence_of(batch, note, reply))
    elif kind is NoteKind.ETHICS_FLAG:
        batch.records.append(EthicsFlag(**reply, is_raised=is_flag_raised(note)))
    elif kind is NoteKind.META_REVIEW:
        add_meta_review(batch, note, reply)
    elif kind is NoteKind.DECISION:
        add_decision(batch, note, reply)
    elif kind in _STATUSES:
        comment = "" if note.is_for_chairs_alone else message(note, _STATEMENTS, _TICKS)
        batch.records.append(Withdrawal(**reply, status=_STATUSES[kind], comment=comment))
    elif kind in (NoteKind.COMMENT, NoteKind.REBUTTAL):
        batch.records.append(comment_of(batch, note, reply))
    elif kind is NoteKind.OTHER:
        batch.left_out[f'notes of the kind "{note.name or "unnamed"}"'] += 1
