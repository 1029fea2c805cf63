"""The decision worksheet. Each chair has one of their submissions. Calls are program chairs'."""

import io
from dataclasses import dataclass
from functools import partial

from flask import Blueprint, Response, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ....analytics.cycle.worksheet.gists import gist_of
from ....analytics.cycle.worksheet.pages import View, WorksheetPages
from ....analytics.cycle.worksheet.pools import Listing, Pool, pools_of
from ....analytics.templating import render
from ....core.config import VenueConfig
from ....core.permissions import Rights, Viewer
from ....core.quota import Quota, places_of_track, read_count, tracks_not_found
from ....core.store.jobs import JobKind
from ....core.store.venues import load_setup, stored_config
from ...chairs.desk import Desk, venue_title
from ...chairs.editing import LONGEST_TEXT
from ...chairs.meeting import uploads
from ...chairs.meeting.calls import Call, Calls, call_in_bulk, make_call, version_of
from ...chairs.meeting.places import set_places, version_of_quota
from ..guards import open_desk, requires, requires_on_submission
from ..navigation import links_for
from ..site import page_context, site
from .forms import came_second, requested_submission, too_long, typed_text
from .opening import page_number

routes = Blueprint("worksheet", __name__, url_prefix="/venues/<slug>/worksheet")

_CHANGED = (
    "Nothing was saved, since {} changed after you had opened the page. Go back and reload it."
)
_FILES = {
    "openreview": ("decisions.csv", uploads.for_openreview),
    "cmt": ("paper-status.txt", uploads.for_cmt),
}


@dataclass(frozen=True, slots=True)
class _Meeting:
    """What `cycle/calls.html` needs."""

    calls: Calls
    config: VenueConfig
    longest: int = LONGEST_TEXT

    @property
    def places_version(self) -> str:
        return version_of_quota(self.config.places)

    def places_by_track(self) -> dict[str, int | None]:
        quota, tracks = self.config.places, sorted({e.track for e in self.calls.entries} - {""})
        names = [*tracks, *tracks_not_found(quota, tracks)]
        return {name: places_of_track(quota, name) for name in names}

    def bulk(self, view: View) -> tuple[int, str]:
        """How many rows a call for the whole list would reach, and the version of their calls."""
        reached = _open_to_bulk(self.calls, view)
        return len(reached), version_of(reached)


@routes.get("")
@requires(Viewer.can_view_venue)
def show(slug: str) -> str:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        config, is_whole = stored_config(connection, desk.venue), desk.viewer.can_view_whole_venue()
        queue, awaited = desk.queue_and_awaited(connection)
        pools = pools_of(queue, config, is_whole=is_whole)
        view = _requested_view(pools) or (View.of(pools[0]) if pools else None)
        shown = [row.entry.submission_id for row in view.leaf.items] if view else []
        gists = {one.dossier.id: gist_of(one) for one in desk.reports(connection, shown)}
        meeting = _Meeting(Calls(connection, desk, queue, config), config) if is_whole else None
        title = venue_title(connection, desk.venue)
    coming = len(awaited) + sum(entry.placing is None for entry in queue)
    pages = WorksheetPages(
        venue_name=title,
        config=config,
        pools=pools,
        is_whole=is_whole,
        links=links_for(desk, config),
        address=partial(_address, slug),
        extra={"live": True, "slug": slug, "meeting": meeting, "awaited": coming, **page_context()},
    )
    return pages.render(view, gists)


@routes.post("/call")
@requires_on_submission(Rights.can_draft_decision)
def call(slug: str) -> ResponseReturnValue:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        requested_submission(connection, desk)
        label, accepts = _chosen_label(_calls(connection, desk))
    with site().store.writing() as connection:
        submission = requested_submission(connection, desk)
        if refusal := too_long(submission, _here(slug)):
            return refusal
        made = Call(label=label, accepts=accepts, comment=typed_text())
        if first := make_call(connection, desk, submission.id, made, request.form.get("seen", "")):
            theirs = f"{first.label or 'No call'}\n\n{first.comment}".strip()
            return came_second(submission, first, "this call", theirs, _here(slug))
    return redirect(_here(slug, f"at-{submission.id}"), 303)


@routes.post("/calls")
@requires(Viewer.can_draft_decisions)
def call_a_list(slug: str) -> ResponseReturnValue:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        config, queue = stored_config(connection, desk.venue), desk.queue(connection)
        calls = Calls(connection, desk, queue, config)
    label, accepts = _chosen_label(calls)
    view = _requested_view(pools_of(queue, config, is_whole=True))
    reached = _open_to_bulk(calls, view) if view else {}
    # A double click finds its own work done.
    if reached and all(one.label == label for one in reached.values()):
        return redirect(_here(slug), 303)
    with site().store.writing() as connection:
        is_as_seen = version_of(reached) == request.form.get("seen")
        if not (is_as_seen and call_in_bulk(connection, desk, reached, label, accepts)):
            abort(409, _CHANGED.format("this list or its calls"))
    return redirect(_here(slug), 303)


@routes.post("/places")
@requires(Viewer.can_draft_decisions)
def places(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        venue = open_desk(connection, slug).venue
        if not set_places(connection, venue, _typed_quota(), request.form.get("seen", "")):
            abort(409, _CHANGED.format("the places"))
    site().wake(JobKind.FIT)
    return redirect(_here(slug), 303)


@routes.get("/upload")
@requires(Viewer.can_draft_decisions)
def upload(slug: str) -> str:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        calls, (facts, config) = _calls(connection, desk), load_setup(connection, desk.venue)
        title = venue_title(connection, desk.venue)
    return render(
        "cycle/upload.html",
        venue_name=title,
        links=links_for(desk, config),
        live=True,
        slug=slug,
        rows=uploads.upload_rows(calls, {}),
        tally=calls.tally(calls.entries),
        is_from_cmt=facts.takes_chair_notes,
        is_from_openreview=any(entry.url for entry in calls.entries),
        **page_context(),
    )


@routes.get("/file")
@requires(Viewer.can_draft_decisions)
def file(slug: str) -> Response:
    with site().store.reading() as connection:
        calls = _calls(connection, open_desk(connection, slug))
    name, write = _FILES.get(request.args.get("for", "")) or abort(404)
    spellings = dict(
        zip(request.args.getlist("label"), request.args.getlist("spelt"), strict=False)
    )
    content = write(uploads.upload_rows(calls, spellings))
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _calls(connection: Connection, desk: Desk) -> Calls:
    return Calls(connection, desk, desk.queue(connection), stored_config(connection, desk.venue))


def _open_to_bulk(calls: Calls, view: View) -> dict[str, Call]:
    return calls.open_to_bulk(row.entry for row in view.leaf.whole)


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


def _chosen_label(calls: Calls) -> tuple[str, bool | None]:
    """The empty one takes a call back."""
    offered, label = calls.labels | {"": None}, request.form.get("label")
    if label is None or label not in offered:
        abort(400, "That is not one of this venue's decisions. Go back and reload the page.")
    return label, offered[label]


def _typed_quota() -> Quota:
    def count(text: str) -> int:
        return read_count(text) or abort(
            400, f"“{text[:20]}” is no number of places. Go back and give a whole number from 1."
        )

    typed = zip(request.form.getlist("track"), request.form.getlist("places"), strict=False)
    by_track = {track: count(text) for track, text in typed if text.strip()}
    overall = request.form.get("overall", "").strip()
    if overall and by_track:
        abort(400, "Give the places overall or by track, and not both. Go back and empty one.")
    return count(overall) if overall else by_track or None
