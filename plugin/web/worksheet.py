"""What the service adds to the worksheet: draft decisions, places, and the file to upload."""

from dataclasses import dataclass

from flask import (
    Blueprint,
    abort,
    flash,
    request,
)
from flask.typing import ResponseReturnValue

from ...analytics.decisions.pools import Pool
from ...analytics.pages.visit import Context
from ...analytics.pages.worksheet import WorksheetView, pools_in, requested_view
from ...analytics.phrasing import counted
from ...core.acceptance import Quota, places_of_track, read_count, tracks_not_found
from ...core.config import VenueConfig
from ...core.db.jobs import JobKind
from ...core.db.venues import stored_config
from ...core.permissions import Rights, Viewer
from ...core.report import QueueEntry
from ..service import decisions
from ..service.chair_view import Outstanding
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
from .forms import came_second, requested_submission, too_long, typed_text
from .guards import open_chair_view, requires, requires_on_submission
from .pages import ServiceVisit, adds_to, open_visit
from .site import attachment, see_other, site, unsaved_page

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
    """Those that are not ready. An earlier decision for the list can be taken back from them."""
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
    def of(cls, visit: ServiceVisit) -> "_Meeting":
        connection, chair_view, pools = visit.connection, visit.chair_view, visit.once(pools_in)
        return cls(
            draft_decisions=_draft_decisions(visit),
            config=visit.config,
            pools=pools,
            not_ready=not_ready(connection, chair_view, pools),
            has_conflicts=chair_view.has_conflicts(connection),
            awaited=_count_awaited(visit),
            outstanding=visit.outstanding,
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


@adds_to("worksheet")
def draft_decisions_so_far(visit: ServiceVisit, context: Context) -> Context:
    meeting = _Meeting.of(visit) if visit.viewer.can_draft_decisions() else None
    return {"meeting": meeting, "awaited": _count_awaited(visit)}


@adds_to("worksheet/upload")
def rows_to_upload(visit: ServiceVisit, context: Context) -> Context:
    meeting, is_from_cmt = _Meeting.of(visit), visit.facts.takes_chair_notes
    rows = decisions.upload_rows(meeting.draft_decisions)
    return {
        "meeting": meeting,
        "rows": [row for row in rows if row.changes_the_label] if is_from_cmt else rows,
        "outranked": meeting.draft_decisions.in_state(CallState.OUTRANKED),
        "is_from_cmt": is_from_cmt,
        "is_from_openreview": any(entry.url for entry in meeting.draft_decisions.entries),
    }


@routes.post("/call")
@requires_on_submission(Rights.can_draft_decision)
def draft_one(slug: str) -> ResponseReturnValue:
    with open_visit(slug) as visit:
        chair_view, draft_decisions = visit.chair_view, _draft_decisions(visit)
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
        return see_other("worksheet/upload", "held")
    return _back_to_list(f"at-{submission.id}")


@routes.post("/calls")
@requires(Viewer.can_draft_decisions)
def draft_a_list(slug: str) -> ResponseReturnValue:
    with open_visit(slug) as visit:
        chair_view, meeting = visit.chair_view, _Meeting.of(visit)
    draft_decisions, label = meeting.draft_decisions, _chosen_label(meeting.draft_decisions)
    if label and meeting.outstanding.missing:
        abort(409, f"Nothing was saved. {_BEING_READ}")
    bulk = meeting.bulk(requested_view(meeting.pools, request.args) or abort(409, _LIST_CHANGED))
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
    return _back_to_list()


@routes.post("/places")
@requires(Viewer.can_draft_decisions)
def places(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        venue = open_chair_view(connection, slug).venue
        if not set_places(connection, venue, _typed_quota(), request.form.get("seen", "")):
            return _places_came_second(stored_config(connection, venue).places)
    site().wake(JobKind.FIT)
    return _back_to_list()


@routes.route("/file", methods=["GET", "POST"])
@requires(Viewer.can_draft_decisions)
def file(slug: str) -> ResponseReturnValue:
    """Download the draft decisions.

    The export page's form also sends the spellings, which are remembered.
    """
    export_page = see_other("worksheet/upload")
    if request.method == "POST":
        spellings = zip(request.form.getlist("label"), request.form.getlist("spelt"), strict=False)
        with site().store.writing() as connection:
            save_spellings(connection, open_chair_view(connection, slug).venue, dict(spellings))
        if "for" not in request.form:
            return export_page
    with open_visit(slug) as visit:
        meeting = _Meeting.of(visit)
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
    return attachment(name, content)


def _draft_decisions(visit: ServiceVisit) -> DraftDecisions:
    return DraftDecisions(visit.connection, visit.chair_view, visit.overview.ranked, visit.config)


def _count_awaited(visit: ServiceVisit) -> int:
    """Count the submissions that can't be placed against the line yet."""
    return visit.overview.awaited + sum(entry.placing is None for entry in visit.overview.ranked)


def _places_came_second(quota: Quota) -> ResponseReturnValue:
    named = quota if isinstance(quota, dict) else {"Overall": quota} if quota else {}
    theirs = "\n".join(f"{name}: {count:,}" for name, count in named.items())
    message = "The places were changed after you had opened the page. Saving now replaces them."
    return unsaved_page(message, their_text=theirs, seen=version_of_quota(quota)), 409


def _back_to_list(anchor: str = "") -> ResponseReturnValue:
    """Send the browser to the page of the list from which the form came."""
    args = {name: request.args.get(name) for name in ("pool", "list", "page")}
    return see_other("worksheet", anchor, **args)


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
