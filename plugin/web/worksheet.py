"""What the service adds for the decision meeting: calls, places, and the file to upload."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from flask import Blueprint, abort, flash, request
from flask.typing import ResponseReturnValue

from ...analytics.decisions.pools import (
    DecisionResults,
    Pool,
    Tally,
    WorksheetList,
    in_order_of_tiers,
)
from ...analytics.pages.filters import QueueFilter
from ...analytics.pages.today import with_calls
from ...analytics.pages.visit import Context, choice
from ...analytics.pages.worksheet import WorksheetView, pools_in, requested_view
from ...analytics.phrasing import counted
from ...core.acceptance import Tier, places_of_track, read_count, tracks_not_found
from ...core.permissions import Rights, Viewer
from ...core.records import Platform
from ...core.report import QueueEntry
from ..service.bulk_calls import BulkCall, PastBulkCall, not_ready, past_bulk_calls, undo_bulk_call
from ..service.chair_input import LONGEST_TEXT
from ..service.chair_view import ChairView
from ..service.decision_files import DECISION_FILES, programme_table
from ..service.decision_labels import save_spellings
from ..service.decisions import CallState, DraftDecision, DraftDecisions, save_draft_decision
from ..service.notes_and_questions import open_questions, written_notes
from ..service.places import Places, set_places
from .forms import refuse_outdated, requested_submission, seen_version, typed_text
from .guards import requires, requires_on_submission
from .installation import reading, writing
from .pages import ServiceVisit, adds_to, open_visit
from .responses import attachment, see_other, unsaved_page

routes = Blueprint("worksheet", __name__, url_prefix="/venues/<slug>/worksheet")

_LIST_CHANGED = "Nothing was saved, since the list or its calls have changed. Check it again."
_BEING_READ = "Changes to some submissions are still being read. Try again in a minute."


class _Meeting:
    """Gives the decision pages a program chair's calls, and the places that they must fit."""

    def __init__(self, visit: ServiceVisit) -> None:
        self._visit = visit
        self.calls = visit.draft_decisions or abort(404)
        self.places = Places(visit.config.places, self.calls.labels.tier_places)
        self.has_conflicts = visit.chair_view.has_conflicts(visit.connection)
        """Submissions that are hidden from this chair may take places."""
        self.awaited = _count_awaited(visit)
        """How many submissions have no report yet. They may take places too."""

    @property
    def pools(self) -> list[Pool]:
        return self._visit.once(pools_in)

    @cached_property
    def not_ready(self) -> dict[str, str]:
        return not_ready(self._visit.connection, self._visit.chair_view, self.pools)

    def tally(self, entries: Iterable[QueueEntry], results: DecisionResults | None = None) -> Tally:
        return Tally(entries, results or self.calls.results)

    def tiers_of(self, tally: Tally) -> list[str]:
        """Return the tiers that are worth counting: none where all acceptances are alike."""
        names = in_order_of_tiers([*tally.tiers, *self.places.by_tier])
        return names if names[1:] or self.places.by_tier else []

    def places_by_track(self) -> dict[str, int | None]:
        quota, tracks = self.places.quota, sorted({t for pool in self.pools for t in pool.tracks})
        names = [*tracks, *tracks_not_found(quota, tracks)]
        return {name: places_of_track(quota, name) for name in names}

    def possible_tiers(self) -> list[str]:
        """Return the tiers for which places can be set. Without a form, any usual one can."""
        labels = self.calls.labels
        own = [labels.result(label, True).tier for label, side in labels.accepts.items() if side]
        usual = [] if labels.has_form else [tier.label for tier in Tier]
        return in_order_of_tiers([*(own if own[1:] else []), *usual, *self.places.by_tier])

    def bulk_call(self, view: WorksheetView, label: str) -> BulkCall:
        entries = (row.entry for row in view.list_page.whole)
        return BulkCall(self.calls, entries, self.not_ready, label)

    def past_bulk_calls(self) -> list[PastBulkCall]:
        return past_bulk_calls(self.calls)


@adds_to("worksheet")
def calls_notes_and_questions(visit: ServiceVisit, context: Context) -> Context:
    view = context["view"]
    shown = [row.entry.submission_id for row in view.list_page.items] if view else []
    questions = defaultdict(list)
    for question in open_questions(visit.connection, visit.chair_view):
        questions[question.submission.id].append(question)
    return {
        "meeting": _Meeting(visit) if visit.viewer.can_draft_decisions() else None,
        "awaited": _count_awaited(visit),
        "notes_by_id": written_notes(visit.connection, visit.chair_view, shown),
        "questions_by_id": questions,
        "longest": LONGEST_TEXT,
    }


@adds_to("worksheet/preview")
def what_a_bulk_call_would_do(visit: ServiceVisit, context: Context) -> Context:
    meeting, view = _Meeting(visit), requested_view(visit, request.args) or abort(404)
    label = _offered(meeting.calls, request.args.get("label", ""))
    bulk = meeting.bulk_call(view, label)
    on_agenda = {row.entry.submission_id for row in view.matching.lists[WorksheetList.DISCUSS]}
    return {
        "meeting": meeting,
        "view": view,
        "label": label,
        "bulk": bulk,
        "to_discuss": sum(entry.submission_id in on_agenda for entry, _ in bulk.calls),
    }


@adds_to("worksheet/upload")
def rows_to_upload(visit: ServiceVisit, context: Context) -> Context:
    meeting = _Meeting(visit)
    file = DECISION_FILES[meeting.calls.platform]
    rows = file.rows(meeting.calls)
    return {
        "meeting": meeting,
        "file": file,
        "rows": [row for row in rows if file.can_hold(row)],
        "unnumbered": [row for row in rows if not file.can_hold(row)],
        "outranked": meeting.calls.in_state(CallState.OUTRANKED),
        "longest": LONGEST_TEXT,
    }


@adds_to("submission")
def its_call(visit: ServiceVisit, context: Context) -> Context:
    entry = context["report"].entry()
    rights = visit.chair_view.rights_on(visit.connection, entry.submission_id)
    if not (rights.can_draft_decision() and entry.is_active):
        return {}
    calls = DraftDecisions(visit.connection, visit.chair_view, [entry], is_whole=False)
    return {"calls": calls, "entry": entry, "longest": LONGEST_TEXT}


@adds_to("queue")
def calls_so_far(visit: ServiceVisit, context: Context) -> Context:
    calls = visit.draft_decisions
    if not (calls and calls.has_any):
        return {}
    pending = len(DECISION_FILES[calls.platform].rows(calls))
    today = with_calls(context["today"], calls.entries, calls.results, pending)
    return {"meeting": _Meeting(visit), "today": today}


@routes.post("/call")
@requires_on_submission(Rights.can_draft_decision)
def call_one(chair_view: ChairView) -> ResponseReturnValue:
    with reading() as connection:
        submission = requested_submission(connection, chair_view)
        entries = [report.entry() for report in chair_view.reports(connection, [submission.id])]
        calls = DraftDecisions(connection, chair_view, entries, is_whole=False)
    label = _offered(calls, request.form.get("label"))
    made = DraftDecision(
        label=label,
        accepts=calls.labels.accepts.get(label),
        is_waiting=not label and "waiting" in request.args,
        comment=typed_text(submission),
        decision_seen=request.form.get("decision", entries[0].decision if entries else ""),
    )
    with writing() as connection:
        seen, for_comment = seen_version(), "comment" in request.args
        first = save_draft_decision(
            connection, chair_view, submission.id, made, seen, for_comment=for_comment
        )
    if first:
        call = first.label or ("Waiting" if first.is_waiting else "No call")
        return refuse_outdated(submission, first, "this call", f"{call}\n\n{first.comment}".strip())
    if request.args.get("from") == "export":
        return see_other("worksheet/upload", "held")
    if request.args.get("from") == "submission":
        return see_other("submission", id=submission.id)
    return _back_to("worksheet", f"at-{submission.id}")


@routes.post("/calls")
@requires(Viewer.can_draft_decisions)
def call_a_list(chair_view: ChairView) -> ResponseReturnValue:
    """Make the bulk call that the preview has shown."""
    with open_visit(chair_view) as visit:
        meeting = _Meeting(visit)
        label = _offered(meeting.calls, request.form.get("label"))
        if visit.unfinished_import or visit.outstanding.missing:
            flash(f"Nothing was saved. {visit.unfinished_import or _BEING_READ}")
            return _back_to("worksheet/preview", label=label)
        bulk = meeting.bulk_call(requested_view(visit, request.args) or abort(404), label)
    # A double click finds nothing left to do.
    if bulk.calls:
        with writing() as connection:
            is_as_seen = bulk.version == seen_version()
            if not (is_as_seen and bulk.save(connection, chair_view)):
                flash(_LIST_CHANGED)
                return _back_to("worksheet/preview", label=label)
        left_out = sum(map(len, bulk.left_out.values()))
        rest = f" Left out as not ready: {left_out:,}." if left_out else ""
        flash(f"Recorded {counted(len(bulk.calls), 'call')}.{rest}")
    # Once all else is called, the meeting goes on with what is to be discussed.
    if request.args.get("list") == WorksheetList.UNDISPUTED:
        return _back_to("worksheet", list="")
    return _back_to("worksheet")


@routes.post("/undo")
@requires(Viewer.can_draft_decisions)
def undo(chair_view: ChairView) -> ResponseReturnValue:
    with open_visit(chair_view) as visit:
        calls = visit.draft_decisions or abort(404)
    with writing() as connection:
        count = undo_bulk_call(connection, chair_view, calls, request.form["bulk_id"])
    if count:
        flash(f"Took back {counted(count, 'call')}.")
    return _back_to("worksheet")


@routes.post("/places")
@requires(Viewer.can_draft_decisions)
def places(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        first = set_places(connection, chair_view.venue, _typed_places(), seen_version())
    if first:
        message = "The places were changed after you had opened the page. Saving now replaces them."
        return unsaved_page(message, their_text=str(first), seen=first.version), 409
    return _back_to("worksheet")


@routes.route("/file", methods=["GET", "POST"])
@requires(Viewer.can_draft_decisions)
def file(chair_view: ChairView) -> ResponseReturnValue:
    """Download the calls. The export page's form also sends the spellings, which are remembered."""
    export_page = see_other("worksheet/upload")
    if request.method == "POST":
        spellings = zip(request.form.getlist("label"), request.form.getlist("spelt"), strict=False)
        with writing() as connection:
            save_spellings(connection, chair_view.venue, dict(spellings))
        if "for" not in request.form:
            return export_page
    with open_visit(chair_view) as visit:
        calls, outstanding = visit.draft_decisions or abort(404), visit.outstanding
    # The file must hold no call or comment that was not on the chair's screen.
    if request.method == "POST" and seen_version() != calls.upload_version:
        flash("No file was made, since the calls have changed. Check them, and download again.")
        return export_page
    # A report that is behind may lack a decision, which the file would then overwrite.
    if visit.unfinished_import or outstanding.missing or outstanding.outdated:
        flash(f"No file was made. {visit.unfinished_import or _BEING_READ}")
        return export_page
    # Where the input doesn't tell the platform, the address may.
    named = choice(Platform, request.values.get("for"))
    if named and calls.platform not in (None, named):
        abort(404)
    wanted = DECISION_FILES[calls.platform or named]
    return attachment(wanted.name, wanted.content(calls))


@routes.get("/programme.csv")
@requires(Viewer.can_draft_decisions)
def programme(chair_view: ChairView) -> ResponseReturnValue:
    with open_visit(chair_view) as visit:
        visit.refuse_incomplete_download()
        table = programme_table(visit.draft_decisions or abort(404))
    return attachment("programme.csv", table.encode())


def _count_awaited(visit: ServiceVisit) -> int:
    """Count the submissions that can't be placed against the line yet."""
    return visit.overview.awaited + sum(entry.placing is None for entry in visit.overview.ranked)


def _back_to(page: str, anchor: str = "", **more: str) -> ResponseReturnValue:
    """Send the browser to a page about the list, with its filters, from which the form came."""
    view = {name: request.args.getlist(name) for name in ("pool", "list", "page", "state")}
    return see_other(page, anchor, **{**view, **QueueFilter(request.args).args, **more})


def _offered(calls: DraftDecisions, label: str | None) -> str:
    """Return the label that a form sent, or refuse it if it is neither on offer nor empty."""
    if label is None or (label and label not in calls.labels.accepts):
        abort(400, "That is not one of this venue's decisions. Go back and choose another.")
    return label


def _typed_places() -> Places:
    def count(text: str) -> int:
        refusal = f"“{text[:20]}” is no number of places. Give a whole number from 1."
        return read_count(text) or abort(400, refusal)

    def counts(names: str, numbers: str) -> dict[str, int]:
        typed = zip(request.form.getlist(names), request.form.getlist(numbers), strict=False)
        return {name: count(text) for name, text in typed if text.strip()}

    by_track, typed = counts("track", "places"), request.form.get("overall", "").strip()
    overall, total = count(typed) if typed else None, sum(by_track.values())
    if by_track and overall not in (None, total):
        abort(
            400,
            f"The tracks' places add up to {total:,}, and not to the {overall:,} overall. "
            "Make them agree, or empty either the overall number or those of the tracks.",
        )
    return Places(by_track or overall, counts("tier", "tier_places"))
