"""The steps that chairs take in a case, and where pages show them."""

from datetime import UTC, datetime

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.visit import Context, choice
from ...core.db.rows import lock, save_row
from ...core.db.schema import case_steps
from ...core.permissions import Rights
from ...core.report import FlagKind, FlagStatus
from ..service.cases import CaseStep, load_steps, visible_steps
from ..service.chair_view import ChairView
from .forms import typed_name
from .guards import requires_on_submission
from .installation import writing
from .pages import ServiceVisit, adds_to
from .responses import see_other

routes = Blueprint("cases", __name__, url_prefix="/venues/<slug>")

_CHANGED = "This case has changed since the page was loaded. Go back and reload it."


@adds_to("submission")
def steps_on_submission(visit: ServiceVisit, context: Context) -> Context:
    report = context["report"]
    id = report.paper.id
    steps = load_steps(visit.connection, visit.venue, id).get(id, [])
    audience = visit.chair_view.audiences(visit.connection, [id])[id]
    return {"case_steps": visible_steps(steps, report.flags, audience)}


@adds_to("cases")
def steps_on_listed_cases(visit: ServiceVisit, context: Context) -> Context:
    steps, cases = load_steps(visit.connection, visit.venue), context["list_page"].items
    audiences = visit.chair_view.audiences(visit.connection, {e.submission_id for e, _ in cases})
    visible = {}
    for entry, _ in cases:
        id, flags = entry.submission_id, (*entry.flags, *entry.cleared_cases)
        visible[id] = visible_steps(steps.get(id, []), flags, audiences[id])
    return {"case_steps": visible}


@routes.post("/case")
@requires_on_submission(Rights.can_refer_case)
def take_step(chair_view: ChairView) -> ResponseReturnValue:
    id, status = request.args["id"], choice(FlagStatus, request.form.get("status"))
    if status is None or status is FlagStatus.WAITING:
        abort(400, "A case is open, referred, cleared or upheld.")
    referred_to = typed_name("Say to whom the case goes.") if status is FlagStatus.REFERRED else ""
    with writing() as connection:
        lock(connection, case_steps, chair_view.venue)
        report = chair_view.report(connection, id) or abort(409, _CHANGED)
        # A chair can only act on the evidence and the status that were on their screen.
        seen = tuple(map(request.form.get, ("reason", "evidence", "was")))
        cases = (flag for flag in report.flags if flag.reason.kind is FlagKind.CASE)
        flag = next((f for f in cases if (f.reason, f.evidence, f.status) == seen), None)
        if flag is None:
            abort(409, _CHANGED)
        is_closed = flag.status in (FlagStatus.CLEARED, FlagStatus.UPHELD)
        only_refers = status is FlagStatus.REFERRED and not is_closed
        if not only_refers and not chair_view.rights_on(connection, id).can_close_case():
            abort(403, "Only program chairs close a case, or open it again.")
        step = CaseStep(
            reason=flag.reason,
            status=status,
            referred_to=referred_to,
            by=chair_view.chair.display_name,
            at=datetime.now(UTC),
            audience=chair_view.audiences(connection, [id])[id],
            evidence=flag.evidence,
        )
        save_row(connection, case_steps, step, venue=chair_view.venue, submission_id=id)
    return see_other("submission", f"flag-{flag.reason}", id=id)
