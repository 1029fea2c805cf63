"""Stores the service's reports, with a copy for each view in which chairs see a submission.

A report is only ever shown in the view that it was made for. Where there is no copy for a view,
the report is not ready. So is one that an earlier version stored and that no longer decodes.

Views that give the same report share one copy, and copies share the parts that are equal, so a
submission's texts are seldom stored twice. Callers decide who may see a view: see `chair_view.py`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import zstandard
from pydantic import ValidationError
from pydantic_core import to_json
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    and_,
    bindparam,
    delete,
    func,
    insert,
    select,
)

from ...analytics.pages.exports import Row, review_rows
from ...analytics.pages.reports import Discussion
from ...analytics.progress.scorecards import PanelWork, panel_work_of
from ...core.codec import decode, digest, encode
from ...core.db import search_index
from ...core.db.database import batches
from ...core.db.schema import (
    draft_decisions,
    report_mentions,
    report_parts,
    report_views,
    reports,
    submissions,
)
from ...core.records import Audience, Comment, Review, Status, Submission
from ...core.report import QueueEntry, Report, ReviewFindings
from ...core.venue import Paper

ALL_CHAIRS = "all"
"""Stands for a chair's id in the view for forum notes, which several chairs read."""


class ReportView(NamedTuple):
    """The way in which some chairs see a submission."""

    audience: Audience
    """Decides which of the submission's notes the report is made from."""
    chair_id: str = ""
    """Set where the venue-wide figures must leave out this chair's conflicts."""

    @property
    def name(self) -> str:
        return f"{self.audience} {self.chair_id}".strip()


WHOLE = ReportView(Audience.PROGRAM_CHAIRS)
"""The view of a program chair without any conflict."""

Views = Mapping[str, ReportView]
"""By submission id, the view in which its report is wanted."""


@dataclass(frozen=True, slots=True)
class _Findings:
    by_review: dict[str, ReviewFindings]


class EncodedReports:
    """Reports that are ready to store. Encoding is slow, so it comes before the transaction."""

    def __init__(self, by_view: Mapping[ReportView, Mapping[str, Report]], ids: Collection[str]):
        self._copies: list[dict[str, Any]] = []
        self._views: list[dict[str, Any]] = []
        self._parts: dict[tuple[str, str], bytes] = {}
        self._mentions: set[tuple[str, str]] = set()
        self._texts: dict[tuple[str, str], set[Audience]] = defaultdict(set)
        for id in sorted(by_view[WHOLE].keys() & ids):
            distinct: list[Report] = []
            for view, made in by_view.items():
                if (report := made.get(id)) is None:
                    continue
                if report not in distinct:
                    self._add_copy(report, number=len(distinct))
                    distinct.append(report)
                copy = distinct.index(report)
                self._views.append({"submission_id": id, "view": view.name, "copy": copy})
                # Indexing would hold up the first listing of a large import.
                if not report.is_preliminary:
                    self._add_texts(report.paper, view.audience)

    def replace(self, connection: Connection, venue: str, ids: set[str]) -> set[str]:
        """Store the reports of `ids` in place of the old ones, and return the ids that have any."""
        parts: list[dict[str, Any]] = [
            {"submission_id": id, "digest": name, "payload": payload}
            for (id, name), payload in self._parts.items()
        ]
        mentions = [{"submission_id": id, "mentioned_id": other} for id, other in self._mentions]
        tables = {
            report_views: self._views,
            reports: self._copies,
            report_parts: parts,
            report_mentions: mentions,
        }
        for table, rows in tables.items():
            for batch in batches(sorted(ids)):
                old = delete(table).filter_by(venue=venue).where(table.c.submission_id.in_(batch))
                connection.execute(old)
            if new := [row | {"venue": venue} for row in rows if row["submission_id"] in ids]:
                connection.execute(insert(table), new)
        search_index.replace_texts(connection, venue, ids, self._texts)
        return ids & {row["submission_id"] for row in self._copies}

    def _add_texts(self, paper: Paper, audience: Audience) -> None:
        notes: list[Review | Comment] = [thread.review for thread in paper.threads]
        notes += (post.comment for post in Discussion(paper).posts)
        for text in filter(None, map(text_of, notes)):
            self._texts[paper.id, text].add(audience)

    def _add_copy(self, report: Report, number: int) -> None:
        paper = report.paper
        # `reports_for` puts the paper and the findings back.
        rest = replace(
            report, paper=Paper(submission=_NO_SUBMISSION, scale=paper.scale), findings={}
        )
        parts = {
            "paper_digest": encode(paper),
            "findings_digest": encode(_Findings(report.findings)),
            "rest_digest": encode(rest),
            "rows_digest": to_json(review_rows(report), inf_nan_mode="null"),
        }
        entry = report.entry()
        row = {
            "submission_id": paper.id,
            "copy": number,
            "status": entry.status.value,
            "decision": entry.decision,
            "accepted": entry.accepted,
            "recommendation": entry.recommendation,
            "entry": _pack(entry),
            "panel_work": _pack(panel_work_of(report)),
        }
        for column, payload in parts.items():
            row[column] = name = digest(payload)
            if (paper.id, name) not in self._parts:
                self._parts[paper.id, name] = zstandard.compress(payload, _COMPRESSION_LEVEL)
        self._copies.append(row)
        self._mentions.update((paper.id, other) for other in report.mentions)


def text_of(note: Review | Comment) -> str:
    """Return the text of a review or a comment that can be searched."""
    rest = note.last_word if isinstance(note, Review) else ""
    return f"{note.text}\n{rest}".strip()


def entries_for(connection: Connection, venue: str, views: Views) -> dict[str, QueueEntry]:
    """Load each submission's row of the queue. Those that aren't ready are left out."""
    return _unpacked(connection, venue, views, reports.c.entry, QueueEntry)


def panel_work_for(connection: Connection, venue: str, views: Views) -> dict[str, PanelWork | None]:
    """Load what `panel_work_of` takes from each submission's report, without decoding that."""
    return _unpacked(connection, venue, views, reports.c.panel_work, PanelWork | None)


def load_mentions(connection: Connection, venue: str) -> list[tuple[str, str]]:
    """Return pairs of ids: a submission, and another to which some copy of its report points."""
    query = select(*report_mentions.c["submission_id", "mentioned_id"]).filter_by(venue=venue)
    return [(id, other) for id, other in connection.execute(query)]


class DecisionSummary(NamedTuple):
    """A submission's decision, recommendation and call, from which the labels on offer follow."""

    decision: str
    accepted: bool | None
    recommendation: str
    call: str | None
    call_accepts: bool | None


def count_decisions(
    connection: Connection, venue: str, view: ReportView, hidden: Collection[str]
) -> Counter[DecisionSummary]:
    """Count the active submissions that are not hidden, without loading their entries."""
    calls = draft_decisions.c
    columns = *reports.c["decision", "accepted", "recommendation"], calls.label, calls.accepts

    def same(table: Table, *more: str) -> ColumnElement[bool]:
        return and_(*(table.c[key] == reports.c[key] for key in ("venue", "submission_id", *more)))

    query = (
        select(func.count(), *columns)
        .join_from(reports, report_views, same(report_views, "copy"))
        .join(submissions, same(submissions))
        .outerjoin(draft_decisions, same(draft_decisions))
        .where(reports.c.venue == venue, report_views.c.view == view.name)
        .where(reports.c.status == Status.ACTIVE.value, reports.c.submission_id.not_in(hidden))
        .group_by(*columns)
    )
    return Counter({DecisionSummary(*row): count for count, *row in connection.execute(query)})


def reports_for(connection: Connection, venue: str, views: Views) -> dict[str, Report]:
    """Load each submission's report. Those that aren't ready are left out."""
    found = {}
    wanted = "rest_digest", "paper_digest", "findings_digest"
    for id, (rest, paper, findings) in _parts(connection, venue, views, *wanted):
        with suppress(ValidationError):
            found[id] = replace(
                decode(Report, rest),
                paper=decode(Paper, paper),
                findings=decode(_Findings, findings).by_review,
            )
    return found


def whole_report(connection: Connection, venue: str, submission_id: str) -> Report | None:
    """Load one report with nothing left out. It is not for showing to a chair."""
    return reports_for(connection, venue, {submission_id: WHOLE}).get(submission_id)


def review_rows_for(connection: Connection, venue: str, views: Views) -> dict[str, list[Row]]:
    """Load each submission's rows of `reviews.csv`, without decoding its report."""
    parts = _parts(connection, venue, views, "rows_digest")
    return {id: msgspec.json.decode(rows) for id, (rows,) in parts}


def reported_ids(connection: Connection, venue: str) -> set[str]:
    """Return the ids of the submissions that have a stored report."""
    return set(connection.scalars(select(reports.c.submission_id).filter_by(venue=venue, copy=0)))


def count_reports(connection: Connection, venue: str) -> int:
    query = select(func.count()).select_from(reports).filter_by(venue=venue, copy=0)
    return connection.execute(query).scalar_one()


def forget_reports(connection: Connection, venue: str) -> None:
    """Delete all of a venue's reports, so that none is shown until workers have made it again."""
    search_index.erase(connection, venue)
    for table in (report_views, reports, report_parts, report_mentions):
        connection.execute(delete(table).filter_by(venue=venue))


_NO_SUBMISSION = Submission(id="")
_COMPRESSION_LEVEL = 1


def _pack(value: object) -> bytes:
    """Encode a value that pages decode for every submission, in the form that is quickest."""
    return msgspec.msgpack.encode(value, enc_hook=lambda number: number.item())  # NumPy's numbers


def _unpacked(
    connection: Connection, venue: str, views: Views, column: ColumnElement[bytes], kind: object
) -> dict[str, Any]:
    """Decode a packed column, by submission id. What no longer decodes is left out."""
    values, unpack = {}, msgspec.msgpack.Decoder(kind, strict=False).decode
    for id, packed in _rows(connection, venue, views, select(reports.c.submission_id, column)):
        try:
            values[id] = unpack(packed)
        except msgspec.DecodeError:
            continue
    return values


def _parts(
    connection: Connection, venue: str, views: Views, *digest_columns: str
) -> Iterator[tuple[str, list[bytes]]]:
    """Yield each submission's id, with the JSON of the parts that these columns point to."""
    payloads = [
        select(report_parts.c.payload)
        .filter_by(venue=venue, submission_id=reports.c.submission_id, digest=reports.c[column])
        .scalar_subquery()
        for column in digest_columns
    ]
    for id, *parts in _rows(connection, venue, views, select(reports.c.submission_id, *payloads)):
        yield id, list(map(zstandard.decompress, parts))


def _rows(
    connection: Connection, venue: str, views: Views, query: "Select[*tuple[Any, ...]]"
) -> Iterator[Any]:
    """Run a query of `reports` on the one copy of each report that was made for the given view."""
    is_the_copy = (
        reports.c[key] == report_views.c[key] for key in ("venue", "submission_id", "copy")
    )
    query = query.select_from(report_views.join(reports, and_(*is_the_copy))).where(
        report_views.c.venue == venue,
        report_views.c.view == bindparam("view"),
        report_views.c.submission_id.in_(bindparam("ids", expanding=True)),
    )
    for view in set(views.values()):
        for ids in batches([id for id, wanted in views.items() if wanted == view]):
            yield from connection.execute(query, {"view": view.name, "ids": ids}).all()
