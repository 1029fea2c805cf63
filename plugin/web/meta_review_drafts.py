"""The draft of a meta-review beside the table of concerns, and the marks on that table."""

from flask import Blueprint, abort, jsonify, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.concerns import ConcernView
from ...analytics.pages.visit import Context, choice
from ...core.permissions import Rights
from ...core.report import Report
from ..service import meta_review_drafts as drafts
from ..service.chair_view import ChairView
from ..service.meta_review_drafts import DRAFTS, LONGEST_DRAFT, MetaReviewDraft, Verdict
from .forms import multiline_field, seen_version
from .guards import requires_on_submission
from .installation import reading, writing
from .pages import ServiceVisit, adds_to, open_visit
from .responses import see_other

routes = Blueprint("meta_review_drafts", __name__, url_prefix="/venues/<slug>")

_GONE = "This point has changed since the page was loaded. Reload the page."


@adds_to("submission")
def draft_and_marks(visit: ServiceVisit, context: Context) -> Context:
    connection, chair_view, report = visit.connection, visit.chair_view, context["report"]
    rights = chair_view.rights_on(connection, report.paper.id)
    marks = drafts.load_marks(connection, visit.venue, chair_view.chair.id, report)
    shared = drafts.shared_drafts(connection, chair_view, report.paper.id, rights)
    state = {
        "draft": DRAFTS.load(connection, chair_view, report.paper.id, chair_id=chair_view.chair.id),
        "marks": marks,
        "shared": [
            (draft, drafts.load_marks(connection, visit.venue, id, report))
            for id, draft in shared.items()
        ],
        "rights": rights,
        "verdicts": list(Verdict),
        "longest": LONGEST_DRAFT,
    }
    corrected = drafts.with_corrections(report, marks.by_point)
    return {"writing": state, "concerns": ConcernView(corrected)}


@routes.post("/meta-review")
@requires_on_submission(Rights.can_view_submission)
def save_draft(chair_view: ChairView) -> ResponseReturnValue:
    """Save the draft as it is typed. The page's script shows a refusal, and keeps the text."""
    id, text = request.args["id"], multiline_field("text")
    if len(text) > LONGEST_DRAFT:
        return jsonify(error=f"It is longer than {LONGEST_DRAFT:,} characters."), 400
    with writing() as connection:
        audience = (
            chair_view.rights_on(connection, id).audience if "shared" in request.form else None
        )
        draft, own = MetaReviewDraft(text=text, shared_with=audience), chair_view.chair.id
        first = DRAFTS.save(connection, chair_view, id, draft, seen_version(), chair_id=own)
    if first:
        error = "You changed this draft in another window."
        return jsonify(error=error, other_text=first.text, seen=first.version), 409
    return jsonify(seen=draft.version)


@routes.post("/concern-mark")
@requires_on_submission(Rights.can_view_submission)
def mark_concern(chair_view: ChairView) -> ResponseReturnValue:
    verdict, point = choice(Verdict, request.form.get("verdict")), request.form.get("point", "")
    report = _requested_report(chair_view)
    with writing() as connection:
        if not drafts.change_mark(connection, chair_view, report, point, verdict=verdict):
            return jsonify(error=_GONE), 409
    return jsonify({})


@routes.get("/concern-answer")
@requires_on_submission(Rights.can_view_submission)
def choose_answer(chair_view: ChairView) -> str:
    """Show the authors' response, for the chair to tick the paragraphs that answer one point."""
    report = _requested_report(chair_view)
    with open_visit(chair_view) as visit:
        marks = drafts.load_marks(visit.connection, visit.venue, chair_view.chair.id, report)
        view = ConcernView(drafts.with_corrections(report, marks.by_point))
        points = {view.key(point): point for point in view.table.points}
        point = points.get(request.args.get("point", "")) or abort(404)
        paragraphs = drafts.paragraphs_for(view.thread(point.quote))
        ticked = {
            key
            for key, quote in paragraphs.items()
            if any(
                a.id == quote.id and a.start < quote.end and quote.start < a.end
                for a in point.answer
            )
        }
        context = {"report": report, "concerns": view, "point": point}
        context |= {"paragraphs": paragraphs, "ticked": ticked}
        return visit.render("drafts/choose_answer.html", context)


@routes.post("/concern-answer")
@requires_on_submission(Rights.can_view_submission)
def correct_answer(chair_view: ChairView) -> ResponseReturnValue:
    point = request.args.get("point", "")
    answer = None if "reset" in request.form else tuple(request.form.getlist("paragraph"))
    report = _requested_report(chair_view)
    with writing() as connection:
        if not drafts.change_mark(connection, chair_view, report, point, answer=answer):
            abort(409, _GONE)
    return see_other("submission", f"point-{point}", id=report.paper.id)


def _requested_report(chair_view: ChairView) -> Report:
    """Load the report in a transaction of its own, so that no writer waits while it is decoded."""
    with reading() as connection:
        return chair_view.report(connection, request.args["id"]) or abort(409, _GONE)
