"""Reads the table given with `--assignments`, and joins it to the venue's submissions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import get_args

from ...core.assembly import area_chairs_of, merge_states, silences, with_chair_roles
from ...core.errors import InputError, Problem
from ...core.records import AnyRecord, Assignment, Deadlines, Person, Review, Submission, Topic
from .batch import ImportBatch
from .files.cells import column_key, day_order, read_deadline, read_id
from .files.tables import Row, Table, TableRow, tables_at
from .format_reader import FormatReader
from .papers import SubmissionIndex
from .people import addresses, entries, first_address


class AssignedRole(StrEnum):
    REVIEWER = "reviewer"
    AREA_CHAIR = "area_chair"
    SECONDARY_AREA_CHAIR = "secondary_area_chair"
    SENIOR_AREA_CHAIR = "senior_area_chair"


_SPELLINGS = {
    AssignedRole.REVIEWER: r"(?:emergency|external|sub)?(?:reviewer|referee)|review|pcmember",
    AssignedRole.AREA_CHAIR: r"(?:primary)?(?:areachair|ac|metareviewer)|spc|seniorpc(?:member)?",
    AssignedRole.SECONDARY_AREA_CHAIR: r"second(?:ary)?(?:areachair|ac|metareviewer)",
    AssignedRole.SENIOR_AREA_CHAIR: r"sac|(?:senior|sr)(?:areachair|ac|metareviewer)",
}
_SUBMISSION = ("submissionid", "paperid", "submission", "paper", "submissionnumber", "papernumber")
_EMAIL = ("email", "emailaddress")
_PERSON = ("person", "personid", "reviewerid", *_EMAIL, "name")
_DUE = ("due", "duedate", "deadline", "dueby", "dueon", "dueat")
_CONFLICT = re.compile(r"conflict|\bcoi\b", re.IGNORECASE)
_CURE = "Give a table with the columns submission_id, role, person and, if you like, due."
_DATE_CURE = "Write it as 2030-03-25, or with a time as 2030-03-25T18:00+01:00."
_ID_CURE = "Name each submission by its id or its number, as the input does."
_LONGEST_PERSON = 200
_SHOWN = 40


@dataclass(frozen=True, slots=True, kw_only=True)
class AssignmentRow:
    """One person's role on one submission, as the table gives it."""

    place: str
    submission: str
    title: str
    role: AssignedRole
    person: str = field(repr=False)
    """An id, an address or a name. Empty in a row that leaves a chair's role vacant."""
    name: str = field(repr=False)
    email: str = field(repr=False)
    due: datetime | None


class StrayAssignments(FormatReader):
    """Recognises a table of assignments among the inputs, to tell the chair how to give it."""

    def add_table(self, table: Table, earlier: bool) -> bool:
        is_assignments = table.has(*_SUBMISSION) and table.has("role") and table.has("person")
        if not is_assignments or table.has("rating", "text"):
            return False
        cause = "it is a table of assignments, which is read only as --assignments"
        cure = "Give it with that option, beside the reviews."
        self.batch.unusable.append(InputError(table.source.name, cause, cure))
        return True


def add_assignments(batch: ImportBatch, path: Path, stored: Iterable[AnyRecord] = ()) -> None:
    """Add the table's reviewers, chairs and due dates to a batch whose reviews have been read.

    `stored` is what earlier imports left. For each role that the table lists on a submission, it
    replaces the stored people. A table of most of the submissions does so even on those where it
    names nobody in that role.
    """
    rows = _read_rows(path, batch.problems)
    known = _gather(batch.records, stored)
    by_submission = _by_submission(batch, path, rows, known)
    writers = {review.reviewer_id for one in known.values() for review in one.reviews}
    added: list[AnyRecord] = []
    replaced: set[int] = set()
    covered = _covered(known, by_submission.keys())
    everywhere = {row.role for row in rows} if covered else set()
    for submission_id in [*by_submission, *sorted(covered - by_submission.keys())]:
        one = known.setdefault(submission_id, _KnownSubmission(submission_id))
        own = by_submission.get(submission_id, [])
        roles = everywhere | {row.role for row in own}
        if not own and not (one.current.area_chairs and roles - {AssignedRole.REVIEWER}):
            continue
        if own and AssignedRole.REVIEWER in roles:
            batch.fully_assigned.add(submission_id)
        # A one-shot run has no time of its own, and the table must not bring one.
        at = max([batch.at, *(record.at for record in (*one.states, *one.assignments))])
        added.append(_submission(batch, one, own, roles, at))
        replaced.update(id(state) for state in one.states if state.at == at)
        if reviewers := [row for row in own if row.role is AssignedRole.REVIEWER]:
            added += _assignments(batch, one, reviewers, writers, at)
            replaced.update(map(id, one.assignments))
    batch.records = [*(r for r in batch.records if id(r) not in replaced), *added]
    _warn_of_strangers(batch, path, [known[key] for key in by_submission], added)


def _read_rows(path: Path, problems: list[Problem]) -> list[AssignmentRow]:
    """Read the table. An unclear row is an error, since the wrong person could be chased."""
    lines: list[Row] = []
    for table in tables_at(path, {*_SUBMISSION[:2], "role"}, _CURE):
        needed = {"submission_id": _SUBMISSION, "role": ("role",), "person": _PERSON}
        for name, keys in needed.items():
            if not table.has(*keys):
                raise table.error(f"it has no column {name}", _CURE)
        if column := next((name for name in table.header if _CONFLICT.search(name)), None):
            cause = f"its column {column!r} would hide no submission from anyone"
            raise table.error(cause, "List conflicts in the roster, and remove the column.")
        table.refuse_doubles(*_SUBMISSION, "role", *_PERSON, *_DUE)
        lines += table.lines(_SUBMISSION, problems)
    day_first = day_order(line.get(*_DUE) for _, line in lines)
    dues: dict[str, datetime] = {}
    rows: list[AssignmentRow] = []
    for submission, line in lines:
        if (cell := line.get(*_DUE)) and cell not in dues:
            dues[cell] = _due(line, day_first)
        is_for_chair = line.get("role") and _role(line) is not AssignedRole.REVIEWER
        if line.get(*_PERSON) or is_for_chair:
            rows += _rows(submission, line, dues.get(cell))
        else:
            problems.append(line.problem("skipped because it names no person"))
    if not rows:
        raise InputError(path, "it has no assignments under its header", _CURE)
    return rows


def _rows(submission: str, line: TableRow, due: datetime | None) -> Iterator[AssignmentRow]:
    """Yield a row for each person in the line. One cell may list several, between semicolons."""
    cell = line.get(*_PERSON)
    people = addresses(cell)
    if len(people) < 2:
        people = entries(cell) if ";" in cell else [cell]
    for person in (" ".join(read_id(one).split()) for one in people):
        name, email = (line.get("name"), line.get(*_EMAIL)) if len(people) == 1 else ("", "")
        if max(map(len, (person, name, email))) > _LONGEST_PERSON:
            cause = f"a person is past the limit of {_LONGEST_PERSON} characters"
            raise line.error(cause, "Give an id, a name or an address.")
        own_address = first_address(person)
        own_name = person.replace(own_address, "").removeprefix("mailto:").strip(' <>()",')
        yield AssignmentRow(
            place=line.place,
            submission=submission,
            title=" ".join(line.get("title", "papertitle").split()),
            role=_role(line),
            person=own_address or person,
            name=" ".join(name.split()) or (own_name if own_address else person),
            email=own_address or first_address(email),
            due=due,
        )


def _role(line: TableRow) -> AssignedRole:
    role = line.get("role")[:_SHOWN]
    for assigned_role, spellings in _SPELLINGS.items():
        if re.fullmatch(rf"(?:{spellings})s?\d*", column_key(role)):
            return assigned_role
    cause = f"unknown role {role!r}" if role else "it has no role"
    raise line.error(cause, "Use reviewer, area_chair or senior_area_chair.")


def _due(line: TableRow, day_first: bool | None) -> datetime:
    cell = line.get(*_DUE)
    try:
        return read_deadline(cell, day_first)
    except ValueError as error:
        cause = f"the due date {cell[:_SHOWN]!r} can't be used because {error}"
        raise line.error(cause, _DATE_CURE) from error


@dataclass
class _KnownSubmission:
    """What is known of one submission without the table."""

    id: str
    stored: list[Submission] = field(default_factory=list)
    """Its states from earlier imports."""
    states: list[Submission] = field(default_factory=list)
    """Its states in this input."""
    assignments: list[Assignment] = field(default_factory=list)
    """Those in this input."""
    reviews: list[Review] = field(default_factory=list)

    @property
    def current(self) -> Submission:
        return merge_states([*self.stored, *self.states] or [Submission(id=self.id)])


def _gather(
    records: Iterable[AnyRecord], stored: Iterable[AnyRecord]
) -> dict[str, _KnownSubmission]:
    known: dict[str, _KnownSubmission] = {}
    for is_stored, source in ((True, stored), (False, records)):
        for record in source:
            one = known.setdefault(record.submission_id, _KnownSubmission(record.submission_id))
            if isinstance(record, Submission):
                (one.stored if is_stored else one.states).append(record)
            elif isinstance(record, Review) and not record.deleted:
                one.reviews.append(record)
            elif isinstance(record, Assignment) and not is_stored and not record.deleted:
                one.assignments.append(record)
    return known


def _covered(known: dict[str, _KnownSubmission], named: Set[str]) -> set[str]:
    """Return the stored submissions in the table's tracks, if it names most of them."""
    tracks = {key: one.current.track for key, one in known.items() if one.stored}
    named_tracks = {tracks[key] for key in named if key in tracks}
    within = {key for key, track in tracks.items() if track in named_tracks}
    return within if 2 * len(within & named) > len(within) else set()


def _by_submission(
    batch: ImportBatch,
    path: Path,
    rows: Sequence[AssignmentRow],
    known: dict[str, _KnownSubmission],
) -> dict[str, list[AssignmentRow]]:
    """Group the rows by the id of the submission that they name."""
    submissions = [one.current for one in known.values()]
    index = SubmissionIndex(submissions)
    found: dict[str, list[AssignmentRow]] = defaultdict(list)
    unknown: list[AssignmentRow] = []
    for row in rows:
        ids = index.find(row.submission) or index.find(row.submission.replace(" ", ""))
        if len(ids) > 1:
            cause = f"{row.submission!r} could be any of {len(ids)} submissions"
            raise InputError(path, cause, "Name it by its id.", row.place)
        (found[min(ids)] if ids else unknown).append(row)
    if not unknown:
        return found
    first = unknown[0]
    if known and not found:
        cause = f"neither {first.submission!r} nor any other of its submissions is in the input"
        raise InputError(path, cause, _ID_CURE, first.place)
    # A platform lists every submission, but a table of reviews lacks those that have none yet.
    if any(one.authors or (one.url and one.number) for one in submissions):
        batch.problems += (
            Problem(str(path), row.place, f"skipped: there is no submission {row.submission!r}")
            for row in unknown
        )
        return found
    for row in unknown:
        found[row.submission].append(row)
    batch.notices.append(
        f"Submissions that only {path.name} names are taken to have no review yet: "
        f"{len({row.submission for row in unknown}):,}, such as {first.submission} ({first.place})."
    )
    return found


def _submission(
    batch: ImportBatch,
    known: _KnownSubmission,
    rows: Sequence[AssignmentRow],
    roles: Set[AssignedRole],
    at: datetime,
) -> Submission:
    """Return the submission's state at this moment, with the table's chairs and due dates.

    Stored chairs stay only in the roles that are not among `roles`.
    """
    current = known.current
    blank = Submission(
        id=known.id,
        at=at,
        created=current.created,
        deleted=current.deleted,
        ethics_flag=current.ethics_flag,
        silent_on=get_args(Topic),
    )
    state = merge_states([state for state in known.states if state.at == at] or [blank])
    given = merge_states(known.states or [blank])
    chair_rows = (row for row in rows if row.person and row.role is not AssignedRole.REVIEWER)
    listed = [(_chair(batch, row, current), row) for row in chair_rows]
    seniors = [person.id for person, row in listed if row.role is AssignedRole.SENIOR_AREA_CHAIR]
    others = [person.id for person, row in listed if row.role is not AssignedRole.SENIOR_AREA_CHAIR]
    seniors += (given if AssignedRole.SENIOR_AREA_CHAIR in roles else current).senior_area_chairs
    lists_area_chairs = others or AssignedRole.AREA_CHAIR in roles
    others += area_chairs_of(given if lists_area_chairs else current)
    # Someone in both roles is described by their row as area chair, which may say "secondary".
    listed.sort(key=lambda pair: pair[1].role is not AssignedRole.SENIOR_AREA_CHAIR)
    described = {person.id: person for person in (*current.chairs, *(p for p, _ in listed))}
    chairs = sorted({*others, *seniors})
    return replace(
        with_chair_roles(state, sorted(others), sorted(seniors)),
        title=state.title or ("" if current.title else max((r.title for r in rows), default="")),
        chairs=tuple(described[id] for id in chairs if id in described),
        deadlines=_deadlines(rows, given.deadlines).over(state.deadlines),
        silent_on=tuple(sorted(silences(state) - {"area_chairs", "senior_area_chairs"})),
    )


def _chair(batch: ImportBatch, row: AssignmentRow, current: Submission) -> Person:
    """Return the row's chair, identified by address unless the input already knows them."""
    ids = [batch.pseudonyms(identity) for identity in (row.email, row.person) if identity]
    id = next((id for id in ids if id in current.area_chairs), ids[0])
    person = next((person for person in current.chairs if person.id == id), Person(id=id))
    name, email = _name_and_address(row, person)
    is_secondary = row.role is AssignedRole.SECONDARY_AREA_CHAIR
    return replace(person, name=name, email=email, is_secondary=is_secondary)


def _name_and_address(row: AssignmentRow, known: Person | Assignment) -> tuple[str, str]:
    """Choose a name and an address. The cell `person` may be a mere id, so it comes last."""
    name = known.name if row.name == row.person else row.name
    return name or known.name or row.name, row.email or known.email


def _deadlines(rows: Sequence[AssignmentRow], given: Deadlines) -> Deadlines:
    reviews = [row.due for row in rows if row.role is AssignedRole.REVIEWER]
    meta_reviews = [row.due for row in rows if row.role is AssignedRole.AREA_CHAIR and row.due]
    # One reviewer's date is no deadline for another who has none.
    is_shared = all(reviews) and not given.reviews
    return Deadlines(
        reviews=min(filter(None, reviews), default=None) if is_shared else None,
        meta_reviews=max(meta_reviews, default=None),
    )


def _assignments(
    batch: ImportBatch,
    known: _KnownSubmission,
    rows: Sequence[AssignmentRow],
    writers: set[str | None],
    at: datetime,
) -> list[Assignment]:
    """Return the table's assignments, joined with those of the input that name a reviewer."""
    found = {one.reviewer_id: one for one in known.assignments if one.reviewer_id}
    dues: dict[str, list[datetime]] = defaultdict(list)
    for row in rows:
        reviewer, signature = _reviewer(batch, known, row, writers)
        old = found.get(reviewer) or batch.assignment(known.id, reviewer)
        name, email = _name_and_address(row, old) if batch.config.show_names else ("", "")
        dues[reviewer] += [row.due] if row.due else []
        found[reviewer] = replace(
            old,
            at=at,
            is_implied=False,
            # Of two rows for one reviewer, the later date is an extension.
            due=max(dues[reviewer], default=old.due),
            signature=old.signature or signature,
            name=name,
            email=email,
        )
    return list(found.values())


def _reviewer(
    batch: ImportBatch, known: _KnownSubmission, row: AssignmentRow, writers: set[str | None]
) -> tuple[str, str]:
    """Return the reviewer's pseudonym, and their label if the table calls them by that."""
    ids = [batch.pseudonyms(identity) for identity in (row.person, row.email, row.name) if identity]
    assigned = {one.reviewer_id for one in known.assignments}
    if id := next((id for id in ids if id in writers or id in assigned), None):
        return id, ""
    label = column_key(row.person.rpartition("/")[2]).removeprefix("anon")
    posts: list[Review | Assignment] = [*known.reviews, *known.assignments]
    for post in posts:
        if post.signature and column_key(post.signature).removeprefix("anon") == label:
            # "Reviewer 2" is someone else on each submission.
            return post.reviewer_id or batch.pseudonyms(f"{known.id} {label}"), post.signature
    return ids[0], ""


def _warn_of_strangers(
    batch: ImportBatch, path: Path, listed: Sequence[_KnownSubmission], added: Sequence[AnyRecord]
) -> None:
    """Add a notice if no assigned reviewer wrote any review, as the ids then probably differ."""
    asked = {one.reviewer_id for one in added if isinstance(one, Assignment)}
    writers = {review.reviewer_id for one in listed for review in one.reviews} - {None}
    if asked and writers and asked.isdisjoint(writers):
        batch.notices.append(
            f"No reviewer in {path.name} has written any of the reviews, so all of them seem to "
            "owe one. Give each person as the reviews do: by reviewer_id, or by address."
        )
