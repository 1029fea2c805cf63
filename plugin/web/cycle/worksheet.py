"""The decision worksheet. Each chair has one of their submissions. Calls are program chairs'."""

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

from ....analytics.cycle.worksheet.gists import gist_of
from ....analytics.cycle.worksheet.pages import View, WorksheetPages
from ....analytics.cycle.worksheet.pools import Listing, Pool, pools_of
from ....analytics.phrasing import counted
from ....analytics.templating import render
from ....core.config import VenueConfig
from ....core.permissions import Rights, Viewer
from ....core.quota import Quota, places_of_track, read_count, tracks_not_found
from ....core.reports import QueueEntry
from ....core.store.jobs import JobKind
from ....core.store.records import recall_submissions
from ....core.store.venues import load_setup, stored_config
from ...chairs.desk import Desk, venue_title
from ...chairs.editing import LONGEST_TEXT
from ...chairs.meeting import uploads
from ...chairs.meeting.calls import Call, Calls, CallState, call_in_bulk, make_call, save_spellings
from ...chairs.meeting.places import set_places, version_of_quota
from ...chairs.meeting.readiness import not_ready
from ...chairs.outstanding import Outstanding, outstanding_for
from ..guards import open_desk, requires, requires_on_submission
from ..navigation import links_for
from ..site import page_context, site
from ..unsaved import unsaved_page
from .forms import came_second, requested_submission, too_long, typed_text
from .opening import page_number

routes = Blueprint("worksheet", __name__, url_prefix="/venues/<slug>/worksheet")

_LIST_CHANGED = (
    "Nothing was saved, since this list or its calls changed after you had opened the page. "
    "Go back and reload it."
)
_BEING_READ = "Changes to some submissions are still being read. Try again in a minute."
_FILES = {
    "openreview": ("decisions.csv", uploads.for_openreview),
    "cmt": ("paper-status.txt", uploads.for_cmt),
}


@dataclass(frozen=True, slots=True)
class _BulkCall:
    """What a call for a whole list would reach."""

    ready: list[QueueEntry]
    left_out: list[QueueEntry]
    """Those that are not ready. An earlier call for the list can still be taken back from them."""
    version: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Meeting:
    """All that one program chair's calls are made and counted against."""

    calls: Calls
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
    def of(cls, connection: Connection, desk: Desk) -> "_Meeting":
        config = stored_config(connection, desk.venue)
        queue, awaited = desk.queue_and_awaited(connection)
        pools = pools_of(queue, config, is_whole=True)
        submissions = recall_submissions(connection, desk.venue).values()
        return cls(
            calls=Calls(connection, desk, queue, config),
            config=config,
            pools=pools,
            not_ready=not_ready(connection, desk, pools),
            has_conflicts=not all(map(desk.viewer.can_view_submission, submissions)),
            awaited=_count_awaited(queue, awaited),
            outstanding=outstanding_for(
                connection, desk, [e.submission_id for e in queue], awaited
            ),
        )

    @property
    def places_version(self) -> str:
        return version_of_quota(self.config.places)

    @property
    def upload_version(self) -> str:
        return self.calls.version_of(self.calls.in_state(CallState.PENDING))

    def places_by_track(self) -> dict[str, int | None]:
        quota, tracks = self.config.places, sorted({e.track for e in self.calls.entries} - {""})
        names = [*tracks, *tracks_not_found(quota, tracks)]
        return {name: places_of_track(quota, name) for name in names}

    def bulk(self, view: View) -> _BulkCall:
        entries = self.calls.open_to_bulk(row.entry for row in view.leaf.whole)
        ready = [entry for entry in entries if entry.submission_id not in self.not_ready]
        left_out = [entry for entry in entries if entry.submission_id in self.not_ready]
        return _BulkCall(ready, left_out, self.calls.version_of(ready))


@routes.get("")
@requires(Viewer.can_view_venue)
def show(slug: str) -> str:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        is_whole = desk.viewer.can_view_whole_venue()
        meeting = _Meeting.of(connection, desk) if desk.viewer.can_draft_decisions() else None
        if meeting:
            config, pools, coming = meeting.config, meeting.pools, meeting.awaited
        else:
            config = stored_config(connection, desk.venue)
            queue, awaited = desk.queue_and_awaited(connection)
            pools = pools_of(queue, config, is_whole=is_whole)
            coming = _count_awaited(queue, awaited)
        view = _requested_view(pools) or (View.of(pools[0]) if pools else None)
        shown = [row.entry.submission_id for row in view.leaf.items] if view else []
        gists = {one.dossier.id: gist_of(one) for one in desk.reports(connection, shown)}
        title = venue_title(connection, desk.venue)
    live = {"live": True, "slug": slug, "meeting": meeting, "awaited": coming}
    pages = WorksheetPages(
        venue_name=title,
        config=config,
        pools=pools,
        is_whole=is_whole,
        links=links_for(desk, config),
        address=partial(_address, slug),
        extra={**live, "notices": get_flashed_messages(), **page_context()},
    )
    return pages.render(view, gists)


@routes.post("/call")
@requires_on_submission(Rights.can_draft_decision)
def call(slug: str) -> ResponseReturnValue:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        config = stored_config(connection, desk.venue)
        calls = Calls(connection, desk, desk.queue(connection), config)
    label = _chosen_label(calls)
    with site().store.writing() as connection:
        submission = requested_submission(connection, desk)
        if refusal := too_long(submission):
            return refusal
        decision = next((e.decision for e in calls.entries if e.submission_id == submission.id), "")
        made = Call(
            label=label,
            accepts=calls.labels.get(label),
            comment=typed_text(),
            decision_seen=request.form.get("decision", decision),
        )
        seen, for_comment = request.form.get("seen", ""), "comment" in request.args
        if first := make_call(connection, desk, submission.id, made, seen, for_comment=for_comment):
            theirs = f"{first.label or 'No call'}\n\n{first.comment}".strip()
            return came_second(submission, first, "this call", theirs)
    if "from_export" in request.args:
        return redirect(url_for(".upload", slug=slug, _anchor="held"), 303)
    return redirect(_here(slug, f"at-{submission.id}"), 303)


@routes.post("/calls")
@requires(Viewer.can_draft_decisions)
def call_a_list(slug: str) -> ResponseReturnValue:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        meeting = _Meeting.of(connection, desk)
    calls, label = meeting.calls, _chosen_label(meeting.calls)
    if label and meeting.outstanding.missing:
        abort(409, f"Nothing was saved. {_BEING_READ}")
    bulk = meeting.bulk(_requested_view(meeting.pools) or abort(409, _LIST_CHANGED))
    reached = bulk.ready if label else [*bulk.ready, *bulk.left_out]
    # A double click finds its own work done.
    if not (reached and all(calls.on(entry).label == label for entry in reached)):
        with site().store.writing() as connection:
            is_as_seen = bulk.version == request.form.get("seen")
            if not (is_as_seen and call_in_bulk(connection, desk, calls, reached, label)):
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
        venue = open_desk(connection, slug).venue
        if not set_places(connection, venue, _typed_quota(), request.form.get("seen", "")):
            return _places_came_second(stored_config(connection, venue).places)
    site().wake(JobKind.FIT)
    return redirect(_here(slug), 303)


@routes.get("/upload")
@requires(Viewer.can_draft_decisions)
def upload(slug: str) -> str:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        meeting, (facts, config) = _Meeting.of(connection, desk), load_setup(connection, desk.venue)
        title = venue_title(connection, desk.venue)
    rows = uploads.upload_rows(meeting.calls)
    return render(
        "cycle/upload.html",
        venue_name=title,
        links=links_for(desk, config),
        live=True,
        slug=slug,
        meeting=meeting,
        rows=[row for row in rows if row.changes_the_label] if facts.takes_chair_notes else rows,
        notices=get_flashed_messages(),
        outranked=meeting.calls.in_state(CallState.OUTRANKED),
        is_from_cmt=facts.takes_chair_notes,
        is_from_openreview=any(entry.url for entry in meeting.calls.entries),
        **page_context(),
    )


@routes.route("/file", methods=["GET", "POST"])
@requires(Viewer.can_draft_decisions)
def file(slug: str) -> ResponseReturnValue:
    """Download the calls. The export page's form also sends the spellings, which are remembered."""
    export_page = redirect(url_for(".upload", slug=slug), 303)
    if request.method == "POST":
        spellings = zip(request.form.getlist("label"), request.form.getlist("spelt"), strict=False)
        with site().store.writing() as connection:
            save_spellings(connection, open_desk(connection, slug).venue, dict(spellings))
        if "for" not in request.form:
            return export_page
    with site().store.reading() as connection:
        meeting = _Meeting.of(connection, open_desk(connection, slug))
    # The file must hold no call or comment that was not on the chair's screen.
    if request.method == "POST" and request.form.get("seen") != meeting.upload_version:
        flash("No file was made, since the calls have changed. Check them, and download again.")
        return export_page
    # A report that is behind may lack a decision, which the file would then overwrite.
    if meeting.outstanding.missing or meeting.outstanding.outdated:
        flash(f"No file was made. {_BEING_READ}")
        return export_page
    name, write = _FILES.get(request.values.get("for", "")) or abort(404)
    content = write(uploads.upload_rows(meeting.calls))
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _count_awaited(queue: Sequence[QueueEntry], awaited: set[str]) -> int:
    return len(awaited) + sum(entry.placing is None for entry in queue)


def _places_came_second(quota: Quota) -> ResponseReturnValue:
    named = quota if isinstance(quota, dict) else {"Overall": quota} if quota else {}
    theirs = "\n".join(f"{name}: {count:,}" for name, count in named.items())
    message = "The places were changed after you had opened the page. Saving now replaces them."
    return unsaved_page(message, their_text=theirs, seen=version_of_quota(quota)), 409


def _requested_view(pools: list[Pool]) -> View | None:
    pool = next((one for one in pools if one.key == request.args.get("pool")), None)
    listing = next((one for one in Listing if one == request.args.get("list")), None)
    return View.of(pool, listing, page_number()) if pool else None


def _address(slug: str, pool: Pool, listing: Listing, number: int) -> str:
    page = number if number > 1 else None
    return url_for("worksheet.show", slug=slug, pool=pool.key, list=listing, page=page)


def _here(slug: str, anchor: str | None = None) -> str:
    """The page from which a form was sent."""
    pool, listing, page = map(request.args.get, ("pool", "list", "page"))
    return url_for("worksheet.show", slug=slug, pool=pool, list=listing, page=page, _anchor=anchor)


def _chosen_label(calls: Calls) -> str:
    """Return the label that the form sent. The empty one takes a call back."""
    label = request.form.get("label")
    if label is None or (label and label not in calls.labels):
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
