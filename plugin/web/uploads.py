"""Routes by which a venue is added, or brought up to date, from files or from OpenReview."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from flask import Blueprint, abort, make_response, redirect, request, session
from flask.typing import ResponseReturnValue

from ...analytics.pages.visit import Context
from ...core.config import VenueConfig
from ...core.db.venues import is_stored
from ...core.errors import ChairsideError, InputError
from ...core.permissions import Chair, Viewer
from ..importers.decisions import DecisionMeaning
from ..importers.files.sources import check_venue_name
from ..ingest.removals import Extent
from ..ingest.upload_preview import FormAnswers, QuestionRole, UploadPreview, corrected, scale_text
from ..ingest.uploads import Upload
from ..openreview.client import Login, has_account
from ..service.chair_view import ChairView
from ..service.roster import read_chair
from ..service.urls import page_path, venue_slug
from .forms import save_file, without_folders
from .guards import outside_venues, requires, takes_files
from .installation import installation, reading
from .pages import ServiceVisit, adds_to, refuse_form
from .responses import plain_page
from .sessions import chaired_venues, signed_in_owner, viewers_of

routes = Blueprint("uploads", __name__)

ROLES = {
    QuestionRole.RATING: "Overall rating",
    QuestionRole.RATING_AFTER: "Rating after the rebuttal",
    QuestionRole.CONFIDENCE: "Confidence",
    QuestionRole.ASPECT: "Score of one aspect",
    QuestionRole.PROSE: "Review text",
    QuestionRole.ETHICS: "Ethics flag: only ticks are kept",
    QuestionRole.OTHER: "Not analysed",
    QuestionRole.CONFIDENTIAL: "Confidential: never stored",
}
MEANINGS = {
    DecisionMeaning.ACCEPT.value: "Accepted",
    DecisionMeaning.REJECT.value: "Rejected",
    DecisionMeaning.DESK_REJECT.value: "Desk-rejected",
    DecisionMeaning.WITHDRAWN.value: "Withdrawn",
    DecisionMeaning.UNDECIDED.value: "Not decided yet",
}
_IN_THE_BROWSER = {
    "with --before": "as the earlier export",
    "use --before": "give it as the earlier export",
    "with --assignments": "as the table of assignments",
    "import it again with --whole": "send it again as the whole venue",
    "add it to for_authors under [form] in a file for --config": "change its use above",
}
_FOR_THE_TERMINAL = re.compile(r"--[a-z]|`|config file|under \[|in \[|CHAIRSIDE_")


@routes.route("/new-venue", methods=["GET", "POST"])
@takes_files
@outside_venues
def add_venue() -> ResponseReturnValue:
    with reading() as connection:
        owner = signed_in_owner(connection) or abort(404)
        venue = _typed_venue()
        is_taken = venue.isprintable() and is_stored(connection, venue)
    if request.method != "POST":
        return plain_page("setup/new_venue.html", typed={}, refusal="")
    try:
        check_venue_name("The venue", venue)
        if is_taken:
            cure = "Its program chairs can add exports under Settings."
            raise InputError(venue, "there is such a venue already", cure)
        return _start(_with_typed_aliases(owner), venue, is_new=True)
    except ChairsideError as error:
        return plain_page("setup/new_venue.html", typed=request.form, refusal=str(error)), 400


@adds_to("exports")
def source_of_the_venue(visit: ServiceVisit, context: Context) -> Context:
    return {
        "is_connected": visit.is_connected,
        # Only OpenReview's ids of venues have slashes.
        "can_fetch": "/" in visit.venue,
        "has_conflicts": visit.chair_view.has_conflicts(visit.connection),
        "viewer": visit.viewer,
        "typed": {},
        "refusal": "",
    }


@routes.post("/venues/<slug>/exports")
@takes_files
@requires(Viewer.can_manage_venue)
def add_export(chair_view: ChairView) -> ResponseReturnValue:
    try:
        return _start(chair_view.chair, chair_view.venue, is_new=False)
    except ChairsideError as error:
        return refuse_form(chair_view, "exports", error)


@routes.get("/uploads/<id>")
@outside_venues
def show(id: str) -> ResponseReturnValue:
    upload = _own_upload(id)
    if upload.is_busy:
        response = make_response(_page("progress.html", upload))
        response.headers["Refresh"] = "1"
        return response
    if upload.changes:
        return _page("changes.html", upload, changes=upload.changes)
    if upload.needs_profile_id:
        return _page("profile_id.html", upload)
    if upload.preview is None:
        return _page("refused.html", upload)
    return _confirmation(upload, {})


@routes.post("/uploads/<id>")
@takes_files
@outside_venues
def answer(id: str) -> ResponseReturnValue:
    upload, action = _own_upload(id), request.form.get("action")
    if action == "discard":
        installation().uploads.discard(upload)
        return redirect(_start_page(upload), 303)
    if upload.needs_profile_id and not upload.is_busy:
        try:
            upload.chair = _with_typed_aliases(upload.chair)
        except InputError as error:
            upload.refusal = str(error)
        else:
            installation().uploads.read(upload)
    elif upload.preview and not (upload.is_busy or upload.changes):
        try:
            config = _corrected_config(upload, upload.preview)
        except InputError as error:
            upload.refusal = str(error)
            return _confirmation(upload, request.form), 400
        keep, follow = action == "keep", "follow" in request.form
        installation().uploads.correct(upload, config, keep=keep, follow=follow)
    return redirect(request.path, 303)


def _with_typed_aliases(chair: Chair) -> Chair:
    fields = {"email": chair.email, "role": chair.role, "aliases": request.form.get("own", "")}
    return replace(chair, aliases=chair.aliases + read_chair("About you", fields, None).aliases)


def _typed_venue() -> str:
    """Return the new venue's name, or its id on OpenReview, which may be given as a link."""
    text = request.form.get("venue", "").strip()
    link = re.fullmatch(r"https?://\S+[?&]id=([^&#]+)\S*", text)
    return link[1].replace("%2F", "/").removesuffix("/Area_Chairs") if link else text


def _start(chair: Chair, venue: str, *, is_new: bool) -> ResponseReturnValue:
    """Begin to read what the form has sent, and send the browser to the progress bar."""
    form, login = request.form, None
    files = {name: [f for f in sent if f.filename] for name, sent in request.files.lists()}
    if "password" in form:
        code = "".join(form.get("code", "").split())
        login = Login(form.get("username", "").strip(), form["password"], lambda prompt: code)
        if not (login.username and login.password):
            raise ChairsideError("Give the address and the password of your OpenReview account.")
    elif not (files.get("files") or (files.get("assignments") and not is_new)):
        raise ChairsideError("Choose the exported files, or drop them on the box.")
    upload = installation().uploads.begin(chair, venue, is_new=is_new)

    def saved(name: str) -> list[Path]:
        return [save_file(file, upload.folder) for file in files.get(name, ())]

    upload.paths = saved("files")
    upload.before = next(iter(saved("before")), None)
    upload.assignments = next(iter(saved("assignments")), None)
    upload.extent = next((one for one in Extent if one == form.get("extent")), None)
    upload.own_conflicts = form.get("conflicts", "")
    installation().uploads.read(upload, login)
    return redirect(f"/uploads/{upload.id}", 303)


def _own_upload(id: str) -> Upload:
    """Return the upload if it is this chair's, and they still have the right that it needs."""
    with reading() as connection:
        venues = chaired_venues(connection)
        upload = installation().uploads.find(id, session["chair"])
        if upload is None:
            abort(410, "This upload is over, and its files are deleted.")
        viewer = viewers_of(connection, upload.chair.id).get(upload.venue)
        may_manage = upload.venue in venues and viewer is not None and viewer.can_manage_venue()
        return (
            upload if (signed_in_owner(connection) if upload.is_new else may_manage) else abort(404)
        )


def _corrected_config(upload: Upload, preview: UploadPreview) -> VenueConfig:
    form = request.form
    labels = enumerate(preview.decisions)
    meanings = {label: form.get(f"decision-{index}", "") for index, label in labels}
    if unclear := [label for label, meaning in meanings.items() if meaning not in MEANINGS]:
        raise InputError(f'The decision "{unclear[0]}"', "what does it mean", "Choose below.")
    try:
        answers = [
            FormAnswers(
                roles=[QuestionRole(form[f"role-{n}-{i}"]) for i in range(len(one.questions))],
                scale=form.get(f"scale-{n}", "").strip(),
                higher_is_better={"high": True, "low": False}.get(form.get(f"best-{n}", "")),
                words=[form[f"word-{n}-{i}"] for i in range(len(one.words))],
                has_no_rating=f"unrated-{n}" in form,
            )
            for n, one in enumerate(preview.forms)
        ]
    except (KeyError, ValueError):
        abort(409, "That page was out of date. Go back and reload it.")
    return corrected(upload.config, preview, answers, meanings)


def _confirmation(upload: Upload, typed: Mapping[str, str]) -> str:
    return _page(
        "confirm.html",
        upload,
        understood=upload.preview,
        typed=typed,
        roles=ROLES,
        meanings=MEANINGS,
        scale_text=scale_text,
        can_follow=upload.can_follow and has_account(installation().settings),
    )


def _page(template: str, upload: Upload, **context: object) -> str:
    def for_chair(message: str) -> str:
        """Reword a message that was written for the command line."""
        message = without_folders(message, upload.folder)
        for option, words in _IN_THE_BROWSER.items():
            message = message.replace(option, words)
        first, *others = re.split(r"(?<=[.?]) (?=[A-Z`])", message)
        return " ".join([first, *(one for one in others if not _FOR_THE_TERMINAL.search(one))])

    def in_venue(name: str, **args: object) -> str:
        return page_path(venue_slug(upload.venue), name, "", **args)

    return plain_page(
        f"setup/{template}",
        upload=upload,
        refusal=for_chair(upload.refusal),
        start_page=_start_page(upload),
        for_chair=for_chair,
        in_venue=in_venue,
        **context,
    )


def _start_page(upload: Upload) -> str:
    return "/new-venue" if upload.is_new else page_path(venue_slug(upload.venue), "exports")
