"""A venue's own choices, as given with `--config`. Everything has a default."""

import tomllib
from datetime import date, datetime, time, timedelta, timezone
from pathlib import Path
from typing import Literal, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from .acceptance import Quota
from .errors import InputError
from .records import Deadlines

DEFAULT_ACCEPT_RATE = 0.3


class StrictModel(BaseModel):
    """Settings that refuse unknown keys, so that a misspelt one is not silently ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class FormConfig(StrictModel):
    """Overrides for a review form. Fields go by name, or by number ("Q10") in CMT."""

    rating: str | None = None
    """None lets the reader find it, and "" says that the form has none. Likewise the next two."""
    rating_after: str | None = None
    confidence: str | None = None
    aspects: tuple[str, ...] | None = None
    prose: tuple[str, ...] | None = None
    confidential: tuple[str, ...] = ()
    for_authors: tuple[str, ...] = ()
    """Questions that the authors read, where neither the export nor their wording says so."""
    ethics: tuple[str, ...] | None = None
    scale: tuple[FiniteFloat, ...] | None = None
    higher_is_better: bool | None = None
    words: dict[str, FiniteFloat] = {}
    """The values of a scale that has only words."""

    @field_validator("scale")
    @classmethod
    def _has_two_values(cls, scale: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if scale is not None and len(set(scale)) < 2:
            raise ValueError("list every rating on offer, as in [1, 3, 6, 8]")
        return scale


class DigestConfig(StrictModel):
    """When the service mails each chair what has changed."""

    at: tuple[time, ...] = (time(8),)
    """Times of day on the venue's clock. With none, no digests go out."""
    time_zone: ZoneInfo = ZoneInfo("UTC")
    channel: Literal["smtp", "openreview"] = "smtp"


_ANYWHERE_ON_EARTH = timezone(timedelta(hours=-12))


def end_of_day(day: date) -> datetime:
    """Return the moment at which this day has ended everywhere, as a bare deadline does."""
    return datetime.combine(day, time(23, 59), _ANYWHERE_ON_EARTH)


class DeadlineConfig(StrictModel):
    """When each stage ends, for submissions whose source doesn't say."""

    reviews: AwareDatetime | None = None
    rebuttal: AwareDatetime | None = None
    discussion: AwareDatetime | None = None
    meta_reviews: AwareDatetime | None = None
    decisions: AwareDatetime | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _takes_a_day(cls, value: object) -> object:
        return end_of_day(value) if type(value) is date else value

    def as_record(self) -> Deadlines:
        return Deadlines(**dict(self))


class VenueConfig(StrictModel):
    name: str | None = None
    accept_rate: float = Field(default=DEFAULT_ACCEPT_RATE, gt=0, lt=1)
    places: Quota = None
    """How many can be accepted, overall or by track. Where given, it outranks `accept_rate`."""
    line: FiniteFloat | None = None
    """The mean rating that a submission needs. Where given, it outranks both of these."""
    partial: bool = False
    """Only a part of the venue is here, such as one area chair's. That can't show where the line
    is, so there is no line and no chance of acceptance without `line`, and never any leniency."""
    show_acceptance: bool = True
    min_reviews: int | None = Field(default=None, ge=1)
    """Fewer than this is "too few". By default 3, or the venue's usual number if that is less."""
    rebuttal: Literal["auto", "open", "closed"] = "auto"
    rebuttal_start: AwareDatetime | None = None
    """Cuts every review's history here, and not at the first author response."""
    decisions_released: bool = False
    """Whether area chairs may see decisions from exports, which don't say who may read them."""
    show_names: bool = False
    """Keep reviewers' names and addresses, and show them to whom the platform does."""
    scorecards: bool = False
    """Show program chairs how each reviewer has done across their submissions."""
    delay_days: int = Field(default=4, ge=0, le=60)
    """How much longer someone has who announced a delay."""
    deadlines: DeadlineConfig = DeadlineConfig()
    digest: DigestConfig = DigestConfig()
    form: FormConfig = FormConfig()
    tracks: dict[str, FormConfig] = {}
    decisions: dict[str, Literal["accept", "reject", "desk reject", "withdrawn", "undecided"]] = {}

    @property
    def all_forms(self) -> tuple[FormConfig, ...]:
        """The form's settings for the whole venue, and those for each track."""
        return self.form, *self.tracks.values()

    @field_validator("places", mode="wrap")
    @classmethod
    def _is_a_count(cls, value: object, check: ValidatorFunctionWrapHandler) -> object:
        try:
            return check(value)
        except ValidationError:
            raise ValueError("give a whole number from 1, or a table of them by track") from None


Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        # Settings that were copied from a web page bring no-break spaces, which TOML refuses.
        text = path.read_text(encoding="utf-8-sig").replace("\xa0", " ")
        return model.model_validate(tomllib.loads(text))
    except OSError as error:
        raise InputError(path, error.strerror or "can't be read", "Check the path.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(path, f"not valid TOML: {error}", "Mend it and save as UTF-8.") from error
    except ValidationError as error:
        raise explain_invalid(path, error) from error


def explain_invalid(source: str | Path, error: ValidationError) -> InputError:
    first = error.errors()[0]
    cause = "unknown setting" if first["type"] == "extra_forbidden" else first["msg"]
    place = ".".join(map(str, first["loc"]))
    return InputError(source, cause, "See docs/configuration.md for the settings.", place)


def load_config(path: Path | None, accept_rate: float | None = None) -> VenueConfig:
    """Read a venue's config file. An `accept_rate` given here replaces its rate and places."""
    config = read_toml(path, VenueConfig) if path else VenueConfig()
    if accept_rate is None:
        return config
    if not 0 < accept_rate < 1:
        raise InputError("accept rate", f"{accept_rate} is no share", "Give one such as 0.25.")
    return config.model_copy(update={"accept_rate": accept_rate, "places": None})
