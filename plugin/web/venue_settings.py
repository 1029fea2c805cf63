"""A venue's settings page, with its backup and its purge."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from flask import Blueprint, abort, flash, redirect, request, send_file
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from sqlalchemy import Connection

from ...analytics.pages.visit import Context
from ...core.acceptance import read_count
from ...core.config import VenueConfig, end_of_day
from ...core.db import jobs
from ...core.db.backups import make_backup
from ...core.db.installation_owners import owner_ids
from ...core.db.venues import load_setup, load_submissions, purge_venue, venue_names
from ...core.errors import ChairsideError, InputError
from ...core.permissions import Viewer
from ...core.scales import Scale
from ...core.temp_folders import scratch_folder
from ..importers.batch import Outcome, outcome_of
from ..ingest.config_changes import configure, with_changes
from ..ingest.upload_preview import read_scale_text, scale_text
from ..service.chair_view import ChairView, venue_title
from ..service.mail import has_smtp
from .guards import requires
from .installation import installation, reading, writing
from .pages import ServiceVisit, adds_to, open_visit, refuse_form
from .responses import see_other
from .sessions import possible_visitors, venues_seen_whole, viewers_of
from .uploads import MEANINGS

routes = Blueprint("settings", __name__, url_prefix="/venues/<slug>/settings")

_YES_OR_NO = {"true": "Yes", "false": "No"}


@dataclass(frozen=True, slots=True)
class Setting:
    """One field of the page."""

    path: tuple[str, ...]
    """Its place in the venue's settings, such as ("digest", "at")."""
    label: str
    effect: str
    """What changing it will do."""
    value: str
    read: Callable[[str], object] = lambda text: text or None
    """Turns what was typed into the setting's value. Raises ValueError if it can't."""
    choices: dict[str, str] | None = None
    example: str = ""

    @property
    def key(self) -> str:
        return ".".join(self.path)


@adds_to("settings")
def current_settings(visit: ServiceVisit, context: Context) -> Context:
    connection = visit.connection
    return {
        "groups": _groups(visit),
        "time_zone": visit.config.digest.time_zone.key,
        "viewer": visit.viewer,
        "can_back_up": _may_have_backup(connection),
        "has_failures": bool(visit.outstanding.failed or visit.outstanding.is_stopped),
        "typed": {},
        "refusal": "",
    }


@routes.post("")
@requires(Viewer.can_manage_venue)
def save(chair_view: ChairView) -> ResponseReturnValue:
    """Save the fields that the chair has changed, so that a colleague's other changes stay."""
    sent = list(zip(*map(request.form.getlist, ("key", "value", "was")), strict=False))
    typed = {key: value.strip() for key, value, was in sent if value.strip() != was}
    with open_visit(chair_view) as visit:
        settings = [one for group in _groups(visit).values() for one in group if one.key in typed]
    try:
        given = VenueConfig()
        for setting in settings:
            given = _with(given, setting, typed[setting.key])
    except InputError as error:
        return refuse_form(chair_view, "settings", error, typed=typed)
    with writing() as connection:
        configured = configure(connection, chair_view.venue, given)
    if configured.has_erased:
        installation().store.compact()
    changes = [f"{one.label}: {_in_words(one, typed[one.key])}." for one in settings]
    flash(f"Saved. {' '.join(changes)}"[:1500] if changes else "Nothing was changed.")
    return see_other("settings")


@routes.post("/retry")
@requires(Viewer.can_manage_venue)
def retry(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        jobs.retry(connection, chair_view.venue)
    flash("The work that had failed will be tried again.")
    return see_other("settings")


@routes.post("/backup")
@requires(Viewer.can_manage_venue)
def back_up(chair_view: ChairView) -> ResponseReturnValue:
    """Send a backup, without the operator's settings file and the passwords in it."""
    with reading() as connection:
        if not _may_have_backup(connection) or _has_conflict_among_deleted(connection):
            abort(404)
    with scratch_folder(installation().settings.path("")) as folder:
        try:
            make_backup(installation().settings, path := folder / "backup.zip", with_settings=False)
        except ChairsideError:
            abort(503, "No backup could be made. Ask whoever runs this service to check it.")
        # The open file outlives its folder, and is closed once it has been sent.
        name = f"chairside-{datetime.now(UTC):%Y-%m-%d}.zip"
        return send_file(path.open("rb"), as_attachment=True, download_name=name)


@routes.post("/purge")
@requires(Viewer.can_manage_venue)
def purge(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        venue = chair_view.venue
        if request.form.get("confirmation", "").split() != venue_title(connection, venue).split():
            flash("Nothing was deleted, since that is not the venue's name.")
            return see_other("settings")
        purge_venue(connection, venue)
    installation().uploads.discard_all_of(venue)
    installation().store.compact()
    return redirect("/", 303)


def _may_have_backup(connection: Connection) -> bool:
    """A backup holds every venue, and the key with which anyone's link can be signed."""
    owners, venues = owner_ids(connection), venue_names(connection)
    return all(
        (id in owners or not owners) and venues_seen_whole(connection, id).issuperset(venues)
        for id in possible_visitors()
    )


def _has_conflict_among_deleted(connection: Connection) -> bool:
    """Pages leave deleted submissions out, but a backup has them."""
    return not all(
        viewer.can_view_everything(load_submissions(connection, venue, with_deleted=True).values())
        for id in possible_visitors()
        for venue, viewer in viewers_of(connection, id).items()
    )


def _with(config: VenueConfig, setting: Setting, text: str) -> VenueConfig:
    try:
        if setting.choices and text not in setting.choices:
            raise ValueError
        change: Any = setting.read(text)
        for name in reversed(setting.path):
            change = {name: change}
        return with_changes(config, change)
    except (ValidationError, ValueError, OverflowError) as error:
        cure = f"Write it as in {setting.example}." if setting.example else "Choose from the list."
        raise InputError(setting.label, f'"{text}" can\'t be used', cure) from error


def _in_words(setting: Setting, text: str) -> str:
    return (setting.choices or {}).get(text, text) or "not set"


def _groups(visit: ServiceVisit) -> dict[str, list[Setting]]:
    """Return the page's fields under their headings."""
    facts, config = load_setup(visit.connection, visit.venue)
    effect = "It heads every page and mail. Links stay as they are."
    groups = {
        "Venue": [Setting(("name",), "Name", effect, visit.venue_name)],
        "Deadlines": _deadlines(config),
        "Acceptance": _acceptance(config),
        "Who sees what": _visibility(config),
        "Digests": _digests(config),
        "Ratings and decisions": [*_scale(facts.scale), *_decisions(visit)],
    }
    return {heading: settings for heading, settings in groups.items() if settings}


def _deadlines(config: VenueConfig) -> list[Setting]:
    zone = config.digest.time_zone

    def read(text: str) -> str | None:
        if not text:
            return None
        if ":" not in text:
            return end_of_day(date.fromisoformat(text)).isoformat()
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).isoformat()

    stages = {
        "reviews": ("Reviews due", "After it, missing reviews are late and are listed to chase."),
        "rebuttal": ("Rebuttal ends", "After it, the venue moves on to the discussion."),
        "discussion": ("Discussion ends", "After it, reviewers who have not replied are late."),
        "meta_reviews": ("Meta-reviews due", "After it, missing meta-reviews are late."),
        "decisions": ("Decisions due", "The page Today shows it as the last deadline."),
    }
    shown = {
        stage: f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"
        for stage, moment in config.deadlines
        if moment
    }
    example = "2030-03-25 or 2030-03-25 18:00"
    return [
        Setting(("deadlines", stage), label, effect, shown.get(stage, ""), read, example=example)
        for stage, (label, effect) in stages.items()
    ]


def _acceptance(config: VenueConfig) -> list[Setting]:
    line = Setting(
        ("line",),
        "Acceptance line",
        "The mean rating that a paper needs, if you know it. It outranks any other estimate.",
        "" if config.line is None else f"{config.line:g}",
        lambda text: float(text) if text else None,
        example="5.5",
    )
    if config.partial:
        return [line]
    places = Setting(
        ("places",),
        "Places",
        "Moves the acceptance line to where that many papers are above it. Places by track are "
        "set under Decisions, and a number here replaces them.",
        str(config.places) if isinstance(config.places, int) else "",
        lambda text: (read_count(text) or 0) if text else None,
        example="120",
    )
    rate = Setting(
        ("accept_rate",),
        "Share accepted, in percent",
        "Without places, moves the acceptance line to where that share of papers is above it.",
        f"{config.accept_rate * 100:g}",
        lambda text: float(text.removesuffix("%")) / 100,
        example="25",
    )
    reviews = Setting(
        ("min_reviews",),
        "Reviews needed",
        "Papers with fewer are flagged. If empty it is 3, or the venue's usual number if less.",
        str(config.min_reviews or ""),
        lambda text: int(text) if text else None,
        example="3",
    )
    return [places, rate, line, reviews]


def _visibility(config: VenueConfig) -> list[Setting]:
    switches = {
        "show_names": (
            "Show reviewers' names",
            "“Yes” keeps the names in the next export, and shows them to the chairs whom the "
            "platform does. “No” deletes the stored names for good.",
        ),
        "decisions_released": (
            "Area chairs see decisions",
            "Exports don't say who may read a decision, so choose “Yes” once you have released "
            "them. OpenReview decides by itself.",
        ),
        "show_acceptance": (
            "Show chances of acceptance",
            "“No” takes them off every page and download, once the reports are made again.",
        ),
        "scorecards": (
            "Reviewer scorecards",
            "“Yes” gives program chairs a page on how each reviewer has done.",
        ),
    }
    return [
        Setting((key,), *texts, str(getattr(config, key)).lower(), "true".__eq__, _YES_OR_NO)
        for key, texts in switches.items()
        if not (config.partial and key in ("decisions_released", "scorecards"))
    ]


def _digests(config: VenueConfig) -> list[Setting]:
    def read_times(text: str) -> list[str]:
        parts = text.replace(",", " ").split()
        return [time.fromisoformat(part.zfill(5)).isoformat() for part in parts]

    def read_zone(text: str) -> str:
        try:
            return ZoneInfo(text).key
        except (KeyError, OSError) as error:
            raise ValueError(text) from error

    effect = "Each chair with news gets a mail at these times. If empty, nobody gets one."
    if not has_smtp(installation().settings) and config.digest.channel == "smtp":
        effect += " This service has no mail server yet, so none is sent."
    times = ", ".join(f"{at:%H:%M}" for at in config.digest.at)
    zone = config.digest.time_zone.key
    of_zone = "The clock of the digests, and of the deadlines on this page."
    return [
        Setting(
            ("digest", "at"), "Times of day", effect, times, read_times, example="08:00, 17:00"
        ),
        Setting(("digest", "time_zone"), "Time zone", of_zone, zone, read_zone, None, "Asia/Tokyo"),
    ]


def _scale(scale: Scale | None) -> list[Setting]:
    if scale is None or scale.worded:
        return []
    return [
        Setting(
            ("form", "scale"),
            "Rating scale",
            "Makes all reports again. A rating that is off the scale counts as none.",
            scale_text(scale),
            read_scale_text,
            example="1 to 10",
        ),
        Setting(
            ("form", "higher_is_better"),
            "Best end",
            "Makes all reports again, with the ranking turned round if need be.",
            str(scale.higher_is_better).lower(),
            "true".__eq__,
            {"true": "Highest is best", "false": "Lowest is best"},
        ),
    ]


def _decisions(visit: ServiceVisit) -> list[Setting]:
    entries = visit.overview.ranked
    accepted = {entry.decision: entry.accepted for entry in entries if entry.decision}
    effect = "Changes what the stored decisions with this label count as, and so the line."
    settings = []
    for label in sorted(accepted):
        outcome = outcome_of(label, visit.config.decisions)
        if outcome is Outcome.UNKNOWN or accepted[label] not in (None, outcome.accepted):
            sides = {True: Outcome.ACCEPT, False: Outcome.REJECT, None: Outcome.UNDECIDED}
            outcome = sides[accepted[label]]
        path = ("decisions", label)
        settings.append(Setting(path, f"“{label}” means", effect, outcome.value, choices=MEANINGS))
    return settings
