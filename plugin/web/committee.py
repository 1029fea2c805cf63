"""The committee's page: who is on the roster, changing that, and inviting them."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from flask import Blueprint, abort, flash, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.visit import Context, ListPage, page_number
from ...analytics.phrasing import counted
from ...core.codec import digest
from ...core.db.accounts import load_roster
from ...core.db.jobs import JobKind, failures, mark, retry
from ...core.db.venues import lock_config
from ...core.errors import ChairsideError, InputError
from ...core.permissions import Chair, ChairRole, Viewer
from ..service.chair_view import ChairView
from ..service.committee import Committee
from ..service.mail import has_smtp
from ..service.roster import read_chair
from ..service.urls import INVITATION_LIFE, ServiceUrls, venue_slug
from .forms import save_file, upload_folder
from .guards import requires, takes_files
from .installation import installation, writing
from .pages import ServiceVisit, adds_to, open_visit, refuse_form
from .responses import see_other
from .sessions import open_chair_view, possible_visitors, venues_seen_whole

routes = Blueprint("committee", __name__, url_prefix="/venues/<slug>/committee")

ROLES = {role: role.replace("_", " ").capitalize() for role in ChairRole}
_LISTS = ("aliases", "submissions", "conflicts", "area_chairs")
_CHAIRS_A_PAGE = 50


@adds_to("committee")
def roster(visit: ServiceVisit, context: Context) -> Context:
    committee = Committee(visit.connection, visit.chair_view, installation().pseudonyms)
    search = request.args.get("search", "").strip()
    chairs = [
        chair
        for chair in committee.chairs.values()
        if search.casefold() in f"{chair.name} {chair.email}".casefold()
    ]
    chairs.sort(key=lambda chair: (list(ChairRole).index(chair.role), chair.name, chair.email))
    list_page = ListPage(chairs, page_number(request.args), _CHAIRS_A_PAGE)
    failed = failures(visit.connection, visit.venue)
    return {
        "list_page": list_page,
        "search": search,
        "members": committee.members(list_page.items),
        "missing": committee.missing_from_platform(),
        "needs_profile_ids": committee.needs_profile_ids(),
        "unsent": {job.subject for job in failed if job.kind is JobKind.INVITE},
        "can_mail": has_smtp(installation().settings),
        **_common(visit, committee),
    }


@adds_to("committee/chair")
def one_line(visit: ServiceVisit, context: Context) -> Context:
    """Fill the form with the chair whom `?chair=` names. Without one, it adds a chair."""
    committee = Committee(visit.connection, visit.chair_view, installation().pseudonyms)
    id = request.args.get("chair")
    chair = (committee.chairs.get(id) or abort(404)) if id else None
    common = _common(visit, committee)
    return common | {
        "member": chair and committee.members([chair])[0],
        "typed": common["typed"] or (_as_fields(chair) if chair else {}),
        "seen": _version(chair) if chair else "",
        "may_edit_self": committee.may_edit_self,
    }


@routes.post("/chair")
@requires(Viewer.can_manage_committee)
def save_chair(chair_view: ChairView) -> ResponseReturnValue:
    def change(committee: Committee) -> str:
        listed, id = committee.chairs, request.args.get("chair", "")
        old = (listed.get(id) or abort(404)) if id else None
        if old and "remove" in request.form:
            committee.change([], replaced=id)
            return f"{old.email} is off the committee, and has lost access."
        if old and request.form.get("seen", _version(old)) != _version(old):
            lists = (f"{name}: {' '.join(getattr(old, name)) or 'none'}" for name in _LISTS)
            raise ChairsideError(
                "Not saved: another chair has changed this line since you opened it. Saving again "
                f"replaces theirs, which has the role {ROLES[old.role]}; {'; '.join(lists)}."
            )
        fields = {name: request.form.get(name, "") for name in ("email", "name", "role", *_LISTS)}
        chair = read_chair("This chair", fields, committee.known_names())
        if old and "inherits_conflicts" in request.form:
            chair = replace(chair, conflicts=(*chair.conflicts, *old.inherited_conflicts))
        if chair.id != id and chair.id in listed:
            raise InputError(chair.email, "they are on the committee already", "Edit their line.")
        if old and chair.id != id:
            # The platform may still know them by the address that they had.
            committee.change([replace(chair, aliases=(*chair.aliases, old.email))], replaced=id)
        else:
            committee.change([chair])
        return f"{chair.email} is saved."

    return _change(chair_view, change, "committee/chair")


@routes.post("/table")
@takes_files
@requires(Viewer.can_manage_committee)
def load_table(chair_view: ChairView) -> ResponseReturnValue:
    def change(committee: Committee) -> str:
        with upload_folder() as folder:
            if file := request.files.get("table"):
                path = save_file(file, folder)
            else:
                (path := folder / "The table").write_text(request.form.get("text", ""), "utf-8")
            chairs = committee.read_table(path)
        committee.change(chairs)
        return f"Saved {counted(len(chairs), 'chair')}. Nobody was invited yet."

    return _change(chair_view, change, "committee")


@routes.post("/platform")
@takes_files
@requires(Viewer.can_manage_committee)
def take_from_platform(chair_view: ChairView) -> ResponseReturnValue:
    def change(committee: Committee) -> str:
        chairs: dict[str, Chair] = {}
        listed, needs_ids = committee.chairs, committee.needs_profile_ids()
        for chair in committee.missing_from_platform():
            typed = request.form.get(f"detail-{chair.profile_id or chair.email}", "").strip()
            email, alias = chair.email or typed, chair.profile_id or typed
            if not email or (needs_ids and not alias):
                continue
            fields = {"email": email, "role": chair.role, "name": chair.name, "aliases": alias}
            new = read_chair(chair.name or email, fields, None)
            if new.id in listed or chairs.setdefault(new.id, new) is not new:
                raise InputError(email, "two people have this address", "Give each their own.")
        committee.change(list(chairs.values()))
        return f"Added {counted(len(chairs), 'chair')}. Nobody was invited yet."

    return _change(chair_view, change, "committee")


@routes.post("/invite")
@requires(Viewer.can_manage_committee)
def invite(chair_view: ChairView) -> ResponseReturnValue:
    """Invite the chair whom the form names, or else all the others."""
    with writing() as connection:
        listed = load_roster(connection, chair_view.venue)
        id = request.form.get("chair")
        others = [chair for chair in listed.values() if chair.id != chair_view.chair.id]
        chairs = [listed.get(id) or abort(404)] if id else others
        if can_mail := has_smtp(installation().settings):
            mark(connection, chair_view.venue, JobKind.INVITE, (chair.id for chair in chairs))
            for chair in chairs:
                retry(connection, chair_view.venue, JobKind.INVITE, chair.id)
    if can_mail:
        flash(f"An invitation is on its way to {counted(len(chairs), 'chair')}.")
        return see_other("committee")
    with open_visit(chair_view) as visit:
        connection = visit.connection
        addresses = ServiceUrls.load(connection, installation().settings)
        visitors = possible_visitors()
        seen_whole = venues_seen_whole(connection, chair_view.chair.id)
        links = {
            chair.id: addresses.sign_in(chair.id, INVITATION_LIFE, shown_to=visitors)
            for chair in chairs
            if chair_view.venue in seen_whole
        }
        context = {
            "chairs": chairs,
            "links": links,
            "days": INVITATION_LIFE.days,
            "is_local": addresses.is_local,
            "viewer": visit.viewer,
        }
        return visit.render("setup/links.html", context)


def _change(
    chair_view: ChairView, change: Callable[[Committee], str], page: str
) -> ResponseReturnValue:
    """Make a change to the roster. If it is refused, show its page again with what was typed."""
    try:
        with writing() as connection:
            lock_config(connection, chair_view.venue)
            # A colleague may have changed the editor's own line just before the lock was taken.
            editor = open_chair_view(connection, venue_slug(chair_view.venue))
            if not editor.viewer.can_manage_committee():
                abort(404)
            flash(change(Committee(connection, editor, installation().pseudonyms)))
    except ChairsideError as error:
        return refuse_form(chair_view, page, error)
    return see_other("committee")


def _common(visit: ServiceVisit, committee: Committee) -> Context:
    return {
        "roles": ROLES,
        "viewer": visit.viewer,
        "has_conflicts": not committee.may_edit_self,
        "typed": request.form,
        "refusal": "",
    }


def _version(chair: Chair) -> str:
    return digest(repr(chair))


def _as_fields(chair: Chair) -> Mapping[str, str]:
    fields = {name: " ".join(getattr(chair, name)) for name in _LISTS}
    if inherited := chair.inherited_conflicts:
        own = " ".join(entry for entry in chair.conflicts if entry not in inherited)
        fields |= {"conflicts": own, "inherits_conflicts": "on"}
    return {"email": chair.email, "name": chair.name, "role": chair.role, **fields}
