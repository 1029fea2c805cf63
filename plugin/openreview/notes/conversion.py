"""A submission's note as records: the submission, its reviewers, and what its venue id implies."""

import re
from collections.abc import Iterable
from dataclasses import asdict, replace

from ....core.records import (
    NO_DEADLINES,
    Assignment,
    Audience,
    EthicsFlag,
    Status,
    Submission,
    Topic,
)
from ...importers.batch import ImportBatch
from ..names_roles import is_person
from .conversion_common import RecordFields
from .conversion_outcomes import add_implied_decision
from .fields import PAPER_FLAG, is_yes
from .fields_staffing import NotePeople
from .note import Note, strings

_FORUM_URL = "https://openreview.net/forum?id="
_TRACK_FIELDS = ("track", "submission_track", "Submission_Track")
_AREA_FIELDS = ("primary_area", "research_area", "subject_areas", "subject_area", "secondary_area")


def add_submission(batch: ImportBatch, note: Note, common: RecordFields) -> None:
    stage, extras = note.text("venueid"), note.extras
    state = f"{note.name} {stage.rpartition('/')[2].replace('_', ' ').lower()}"
    status = Status.ACTIVE
    if "withdrawn" in state or "desk rejected" in state:
        status = Status.WITHDRAWN if "withdrawn" in state else Status.DESK_REJECTED
    batch.names[note.venue] += 1
    authors, shut_out = _author_ids(note), filter(is_person, note.nonreaders)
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


def _author_ids(note: Note) -> list[str]:
    authors = note.values.get("authors")
    profiles = [a for a in authors if isinstance(a, dict)] if isinstance(authors, list) else []
    listed = strings(note.values.get("authorids")) + note.original_authors
    listed += strings([profile.get("username") for profile in profiles])
    return list(dict.fromkeys(filter(is_person, listed)))
