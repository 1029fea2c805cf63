"""The decision worksheet. Each chair has one of their submissions.

Draft decisions are program chairs'.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from flask import (
    Blueprint,
    abort,
    flash,
    get_flashed_messages,
    redirect,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...analytics.decisions.pools import Pool, WorksheetList, pools_of
from ...analytics.pages.templating import render
from ...analytics.pages.worksheet import WorksheetPages, WorksheetView, key_quotes_of
from ...analytics.phrasing import counted
from ...core.acceptance import Quota, places_of_track, read_count, tracks_not_found
from ...core.config import VenueConfig
from ...core.db.jobs import JobKind
from ...core.db.venues import load_setup, stored_config
from ...core.permissions import Rights, Viewer
from ...core.report import QueueEntry
from ..service import decisions
from ..service.chair_view import ChairView, Outstanding, outstanding_for, venue_title
from ..service.decisions import (
    CallState,
    DraftDecision,
    DraftDecisions,
    draft_in_bulk,
    not_ready,
    save_draft_decision,
    save_spellings,
    set_places,
    version_of_quota,
)
from ..service.teamwork import LONGEST_TEXT
from .guards import open_chair_view, requires, requires_on_submission
from .helpers import came_second, page_number, requested_submission, too_long, typed_text
from .site import page_context, site, unsaved_page, urls_for

routes = Blueprint("worksheet", __name__, url_prefix="/venues/<slug>/worksheet")

_LIST_CHANGED = (
    "Nothing was saved, since this list or its calls changed after you had opened the page. "
    "Go back and reload it."
)
_BEING_READ = "Changes to some submissions are still being read. Try again in a minute."
_FILES = {
    "openreview": ("decisions.csv", decisions.for_openreview),
    "cmt": ("paper-status.txt", decisions.for_cmt),
}


@dataclass(frozen=True, slots=True)
class _BulkCall:
    """What a draft decision for a whole list would reach."""

    ready: list[QueueEntry]
    left_out: list[QueueEntry]
    """Those that are not ready.

    An earlier draft decision for the list can still be taken back from them.
    """
    version: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Meeting:
    """All that one program chair's draft decisions are made and counted against."""

    draft_decisions: DraftDecisions
    config: VenueConfig
    pools: list[Pool]
    not_ready: dict[str, str]
    has_conflicts: bool
    """Submissions that are hidden from this chair may take places."""
    awaited: int
    """How many submissions have no report yet. They may take places too."""
    outstanding: Outstanding
    longest: int = LONGEST_TEXT

    @classmethod
    def of(cls, connection: Connection, chair_view: ChairView) -> "_Meeting":
        config = stored_config(connection, chair_view.venue)
        queue, awaited = chair_view.queue_and_awaited(connection)
        pools = pools_of(queue, config, is_whole=True)
        return cls(
            draft_decisions=DraftDecisions(connection, chair_view, queue, config),
            config=config,
            pools=pools,
            not_ready=not_ready(connection, chair_view, pools),
            has_conflicts=chair_view.has_conflicts(connection),
            awaited=_count_awaited(queue, awaited),
            outstanding=outstanding_for(
                connection, chair_view, [e.submission_id for e in queue], awaited
            ),
        )

    @property
    def places_version(self) -> str:
        return version_of_quota(self.config.places)

    @property
    def upload_version(self) -> str:
        return self.draft_decisions.version_of(self.draft_decisions.in_state(CallState.PENDING))

    def places_by_track(self) -> dict[str, int | None]:
        quota, tracks = (
            self.config.places,
            sorted({e.track for e in self.draft_decisions.entries} - {""}),
        )
        names = [*tracks, *tracks_not_found(quota, tracks)]
        return {name: places_of_track(quota, name) for name in names}

    def bulk(self, view: WorksheetView) -> _BulkCall:
        entries = self.draft_decisions.open_to_bulk(row.entry for row in view.list_page.whole)
        ready = [entry for entry in entries if entry.submission_id not in self.not_ready]
        left_out = [entry for entry in entries if entry.submission_id in self.not_ready]
        return _BulkCall(ready, left_out, self.draft_decisions.version_of(ready))


@routes.get("")
@requires(Viewer.can_view_venue)
def show(slug: str) -> str:
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        is_whole = chair_view.viewer.can_view_whole_venue()
        meeting = (
            _Meeting.of(connection, chair_view) if chair_view.viewer.can_draft_decisions() else None
        )
        if meeting:
            config, pools, coming = meeting.config, meeting.pools, meeting.awaited
        else:
            config = stored_config(connection, chair_view.venue)
            queue, awaited = chair_view.queue_and_awaited(connection)
            pools = pools_of(queue, config, is_whole=is_whole)
            coming = _count_awaited(queue, awaited)
        view = _requested_view(pools) or (WorksheetView.of(pools[0]) if pools else None)
        shown = [row.entry.submission_id for row in view.list_page.items] if view else []
        key_quotes_by_id = {
            one.paper.id: key_quotes_of(one) for one in chair_view.reports(connection, shown)
        }
        title = venue_title(connection, chair_view.venue)
    live = {"live": True, "slug": slug, "meeting": meeting, "awaited": coming}
    pages = WorksheetPages(
        venue_name=title,
        config=config,
        pools=pools,
        is_whole=is_whole,
        urls=urls_for(chair_view, config),
        address=partial(_address, slug),
        extra={**live, "notices": get_flashed_messages(), **page_context()},
    )
    return pages.render(view, key_quotes_by_id)


@routes.post("/call")
@requires_on_submission(Rights.can_draft_decision)
def draft_one(slug: str) -> ResponseReturnValue:
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        config = stored_config(connection, chair_view.venue)
        draft_decisions = DraftDecisions(
            connection, chair_view, chair_view.queue(connection), config
        )
    label = _chosen_label(draft_decisions)
    with site().store.writing() as connection:
        submission = requested_submission(connection, chair_view)
        if refusal := too_long(submission):
            return refusal
        decision = next(
            (e.decision for e in draft_decisions.entries if e.submission_id == submission.id), ""
        )
        made = DraftDecision(
            label=label,
            accepts=draft_decisions.labels.get(label),
            comment=typed_text(),
            decision_seen=request.form.get("decision", decision),
        )
        seen, for_comment = request.form.get("seen", ""), "comment" in request.args
        if first := save_draft_decision(
            connection, chair_view, submission.id, made, seen, for_comment=for_comment
        ):
            theirs = f"{first.label or 'No call'}\n\n{first.comment}".strip()
            return came_second(submission, first, "this call", theirs)
    if "from_export" in request.args:
        return redirect(url_for(".upload", slug=slug, _anchor="held"), 303)
    return redirect(_here(slug, f"at-{submission.id}"), 303)


@routes.post("/calls")
@requires(Viewer.can_draft_decisions)
def draft_a_list(slug: str) -> ResponseReturnValue:
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        meeting = _Meeting.of(connection, chair_view)
    draft_decisions, label = meeting.draft_decisions, _chosen_label(meeting.draft_decisions)
    if label and meeting.outstanding.missing:
        abort(409, f"Nothing was saved. {_BEING_READ}")
    bulk = meeting.bulk(_requested_view(meeting.pools) or abort(409, _LIST_CHANGED))
    reached = bulk.ready if label else [*bulk.ready, *bulk.left_out]
    # A double click finds its own work done.
    if not (reached and all(draft_decisions.on(entry).label == label for entry in reached)):
        with site().store.writing() as connection:
            is_as_seen = bulk.version == request.form.get("seen")
            if not (
                is_as_seen
                and draft_in_bulk(connection, chair_view, draft_decisions, reached, label)
            ):
                abort(409, _LIST_CHANGED)
    if label and bulk.left_out:
        flash(
            f"Recorded for {counted(len(reached), 'submission')}. "
            f"Left out as not ready: {len(bulk.left_out):,}. Each row says why."
        )
    return redirect(_here(slug), 303)


@routes.post("/places")
@requires(Viewer.can_draft_decisions)
def places(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        venue = open_chair_view(connection, slug).venue
        if not set_places(connection, venue, _typed_quota(), request.form.get("seen", "")):
            return _places_came_second(stored_config(connection, venue).places)
    site().wake(JobKind.FIT)
    return redirect(_here(slug), 303)


@routes.get("/upload")
@requires(Viewer.can_draft_decisions)
def upload(slug: str) -> str:
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        meeting, (facts, config) = (
            _Meeting.of(connection, chair_view),
            load_setup(connection, chair_view.venue),
        )
        title = venue_title(connection, chair_view.venue)
    rows = decisions.upload_rows(meeting.draft_decisions)
    return render(
        "decisions/upload.html",
        venue_name=title,
        urls=urls_for(chair_view, config),
        live=True,
        slug=slug,
        meeting=meeting,
        rows=[row for row in rows if row.changes_the_label] if facts.takes_chair_notes else rows,
        notices=get_flashed_messages(),
        outranked=meeting.draft_decisions.in_state(CallState.OUTRANKED),
        is_from_cmt=facts.takes_chair_notes,
        is_from_openreview=any(entry.url for entry in meeting.draft_decisions.entries),
        **page_context(),
    )


@routes.route("/file", methods=["GET", "POST"])
@requires(Viewer.can_draft_decisions)
def file(slug: str) -> ResponseReturnValue:
    """Download the draft decisions.

    The export page's form also sends the spellings, which are remembered.
    """
    export_page = redirect(url_for(".upload", slug=slug), 303)
    if request.method == "POST":
        spellings = zip(request.form.getlist("label"), request.form.getlist("spelt"), strict=False)
        with site().store.writing() as connection:
            save_spellings(connection, open_chair_view(connection, slug).venue, dict(spellings))
        if "for" not in request.form:
            return export_page
    with site().store.reading() as connection:
        meeting = _Meeting.of(connection, open_chair_view(connection, slug))
    # The file must hold no draft decision or comment that was not on the chair's screen.
    if request.method == "POST" and request.form.get("seen") != meeting.upload_version:
        flash("No file was made, since the calls have changed. Check them, and download again.")
        return export_page
    # A report that is behind may lack a decision, which the file would then overwrite.
    if meeting.outstanding.missing or meeting.outstanding.outdated:
        flash(f"No file was made. {_BEING_READ}")
        return export_page
    name, write = _FILES.get(request.values.get("for", "")) or abort(404)
    content = write(decisions.upload_rows(meeting.draft_decisions))
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _count_awaited(queue: Sequence[QueueEntry], awaited: set[str]) -> int:
    return len(awaited) + sum(entry.placing is None for entry in queue)


def _places_came_second(quota: Quota) -> ResponseReturnValue:
    named = quota if isinstance(quota, dict) else {"Overall": quota} if quota else {}
    theirs = "\n".join(f"{name}: {count:,}" for name, count in named.items())
    message = "The places were changed after you had opened the page. Saving now replaces them."
    return unsaved_page(message, their_text=theirs, seen=version_of_quota(quota)), 409


def _requested_view(pools: list[Pool]) -> WorksheetView | None:
    pool = next((one for one in pools if one.key == request.args.get("pool")), None)
    listing = next((one for one in WorksheetList if one == request.args.get("list")), None)
    return WorksheetView.of(pool, listing, page_number()) if pool else None


def _address(slug: str, pool: Pool, listing: WorksheetList, number: int) -> str:
    page = number if number > 1 else None
    return url_for("worksheet.show", slug=slug, pool=pool.key, list=listing, page=page)


def _here(slug: str, anchor: str | None = None) -> str:
    """The page from which a form was sent."""
    pool, listing, page = map(request.args.get, ("pool", "list", "page"))
    return url_for("worksheet.show", slug=slug, pool=pool, list=listing, page=page, _anchor=anchor)


def _chosen_label(draft_decisions: DraftDecisions) -> str:
    """Return the label that the form sent. The empty one takes a draft decision back."""
    label = request.form.get("label")
    if label is None or (label and label not in draft_decisions.labels):
        abort(400, "That is not one of this venue's decisions. Go back and choose another.")
    return label


def _typed_quota() -> Quota:
    def count(text: str) -> int:
        return read_count(text) or abort(
            400, f"“{text[:20]}” is no number of places. Give a whole number from 1."
        )

    typed = zip(request.form.getlist("track"), request.form.getlist("places"), strict=False)
    by_track = {track: count(text) for track, text in typed if text.strip()}
    overall = request.form.get("overall", "").strip()
    if overall and by_track:
        abort(400, "Give the places overall or by track, and not both. Empty one of them.")
    return count(overall) if overall else by_track or None
