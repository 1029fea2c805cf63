"""The fields of the settings page: what each shows, and how what is typed there is read."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from ...core.acceptance import read_count
from ...core.config import VenueConfig, end_of_day
from ...core.db.venues import load_setup
from ...core.errors import InputError
from ...core.scales import Scale
from ..importers.decisions import DecisionMeaning, meaning_of
from ..ingest.config_changes import with_changes
from ..ingest.upload_preview import read_scale_text, scale_text
from ..service.mail import has_smtp
from .installation import installation
from .pages import ServiceVisit
from .uploads import MEANINGS

_YES_OR_NO = {"true": "Yes", "false": "No"}


@dataclass(frozen=True, slots=True)
class SettingField:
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


def with_typed_value(config: VenueConfig, setting: SettingField, text: str) -> VenueConfig:
    """Return the settings with what was typed into this field, or raise InputError."""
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


def in_words(setting: SettingField, text: str) -> str:
    return (setting.choices or {}).get(text, text) or "not set"


def setting_groups(visit: ServiceVisit) -> dict[str, list[SettingField]]:
    """Return the page's fields under their headings."""
    facts, config = load_setup(visit.connection, visit.venue)
    effect = "It heads every page and mail. Links stay as they are."
    groups = {
        "Venue": [SettingField(("name",), "Name", effect, visit.venue_name)],
        "Deadlines": _deadlines(config),
        "Acceptance": _acceptance(config),
        "Who sees what": _visibility(config),
        "Digests": _digests(config),
        "Ratings and decisions": [*_scale(facts.scale), *_decisions(visit)],
    }
    return {heading: settings for heading, settings in groups.items() if settings}


def _deadlines(config: VenueConfig) -> list[SettingField]:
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
        SettingField(
            ("deadlines", stage), label, effect, shown.get(stage, ""), read, example=example
        )
        for stage, (label, effect) in stages.items()
    ]


def _acceptance(config: VenueConfig) -> list[SettingField]:
    line = SettingField(
        ("line",),
        "Acceptance line",
        "The mean rating that a paper needs, if you know it. It overrides any other estimate.",
        "" if config.line is None else f"{config.line:g}",
        lambda text: float(text) if text else None,
        example="5.5",
    )
    if config.partial:
        return [line]
    places = SettingField(
        ("places",),
        "Places",
        "Moves the acceptance line to where that many papers are above it. Places by track are "
        "set under Decisions, and a number here replaces them.",
        str(config.places) if isinstance(config.places, int) else "",
        lambda text: (read_count(text) or 0) if text else None,
        example="120",
    )
    rate = SettingField(
        ("accept_rate",),
        "Share accepted, in percent",
        "Without places, moves the acceptance line to where that share of papers is above it.",
        f"{config.accept_rate * 100:g}",
        lambda text: float(text.removesuffix("%")) / 100,
        example="25",
    )
    reviews = SettingField(
        ("min_reviews",),
        "Reviews needed",
        "Papers with fewer are flagged. If empty it is 3, or the venue's usual number if less.",
        str(config.min_reviews or ""),
        lambda text: int(text) if text else None,
        example="3",
    )
    return [places, rate, line, reviews]


def _visibility(config: VenueConfig) -> list[SettingField]:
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
        SettingField((key,), *texts, str(getattr(config, key)).lower(), "true".__eq__, _YES_OR_NO)
        for key, texts in switches.items()
        if not (config.partial and key in ("decisions_released", "scorecards"))
    ]


def _digests(config: VenueConfig) -> list[SettingField]:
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
        SettingField(
            ("digest", "at"), "Times of day", effect, times, read_times, example="08:00, 17:00"
        ),
        SettingField(
            ("digest", "time_zone"), "Time zone", of_zone, zone, read_zone, None, "Asia/Tokyo"
        ),
    ]


def _scale(scale: Scale | None) -> list[SettingField]:
    if scale is None or scale.worded:
        return []
    return [
        SettingField(
            ("form", "scale"),
            "Rating scale",
            "Makes all reports again. A rating that is off the scale counts as none.",
            scale_text(scale),
            read_scale_text,
            example="1 to 10",
        ),
        SettingField(
            ("form", "higher_is_better"),
            "Best end",
            "Makes all reports again, with the ranking turned round if need be.",
            str(scale.higher_is_better).lower(),
            "true".__eq__,
            {"true": "Highest is best", "false": "Lowest is best"},
        ),
    ]


def _decisions(visit: ServiceVisit) -> list[SettingField]:
    entries = visit.overview.ranked
    accepted = {entry.decision: entry.accepted for entry in entries if entry.decision}
    effect = "Changes what the stored decisions with this label count as, and so the line."
    settings = []
    for label in sorted(accepted):
        meaning = meaning_of(label, visit.config.decisions)
        if meaning is DecisionMeaning.UNKNOWN or accepted[label] not in (None, meaning.accepted):
            sides = {
                True: DecisionMeaning.ACCEPT,
                False: DecisionMeaning.REJECT,
                None: DecisionMeaning.UNDECIDED,
            }
            meaning = sides[accepted[label]]
        path = ("decisions", label)
        settings.append(
            SettingField(path, f"“{label}” means", effect, meaning.value, choices=MEANINGS)
        )
    return settings
