"""The service's URLs, for use outside a request: in mail, forum notes and commands."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode, urlsplit

from itsdangerous import BadData, URLSafeSerializer

from ...analytics.pages.urls import ProgressUrls
from ...core.codec import digest
from ...core.db.key_value import KeyValueTable
from ...core.settings import Settings

MAILED_LINK_LIFE = timedelta(minutes=30)


@dataclass(frozen=True, slots=True)
class SignIn:
    chair_id: str
    nonce: str
    expires: datetime


@dataclass(frozen=True, slots=True)
class ServedUrl:
    """Where the web process that started last can be reached."""

    url: str


SERVED = KeyValueTable("served", ServedUrl)
"""It belongs to the installation, and tells the processes that have no `public_url` set."""


def venue_slug(venue: str) -> str:
    """A venue's id has slashes, which would make paths ambiguous."""
    return digest(venue)[:12]


def queue_path(venue: str) -> str:
    return f"/venues/{venue_slug(venue)}/"


def progress_urls_under(queue: str, area_chair: str = "") -> ProgressUrls:
    """The pages of the cycle, from the queue's address. Chase lists may keep to one workload."""
    kept = {"area_chair": area_chair} if area_chair else {}
    return ProgressUrls(
        queue=queue,
        area_chairs=f"{queue}area-chairs",
        area_chair=lambda id: f"{queue}area-chair?{urlencode({'id': id})}",
        chase=lambda kind, by: f"{queue}chase?{urlencode({'list': kind, 'by': by, **kept})}",
        table=lambda name: f"{queue}{name}.csv",
        worksheet=f"{queue}worksheet",
    )


class ServiceUrls:
    def __init__(self, settings: Settings, served: ServedUrl | None = None) -> None:
        url = served.url if served and not settings.has_public_url else settings.public_url
        self.base = url.rstrip("/")
        self._sign_in = URLSafeSerializer(settings.key(), salt="sign-in")
        self._opt_out = URLSafeSerializer(settings.key(), salt="opt-out")

    @property
    def is_local(self) -> bool:
        return urlsplit(self.base).hostname in ("127.0.0.1", "localhost", "::1")

    @property
    def webhook(self) -> str:
        return f"{self.base}/webhooks/openreview"

    def queue(self, venue: str) -> str:
        return self.base + queue_path(venue)

    def submission(self, venue: str, submission_id: str) -> str:
        return f"{self.queue(venue)}submission?{urlencode({'id': submission_id})}"

    def sign_in(self, chair_id: str, life: timedelta) -> str:
        expires = int((datetime.now(UTC) + life).timestamp())
        return (
            f"{self.base}/sign-in/{self._sign_in.dumps([chair_id, secrets.token_hex(8), expires])}"
        )

    def read_sign_in(self, token: str) -> SignIn | None:
        """None if the token is forged or has expired."""
        try:
            chair_id, nonce, seconds = self._sign_in.loads(token)
        except BadData:
            return None
        expires = datetime.fromtimestamp(seconds, UTC)
        return SignIn(chair_id, nonce, expires) if expires > datetime.now(UTC) else None

    def opt_out(self, venue: str, chair_id: str) -> str:
        return f"{self.base}/opt-out/{self._opt_out.dumps([venue, chair_id])}"

    def read_opt_out(self, token: str) -> tuple[str, str] | None:
        """The venue and the chair's id."""
        try:
            venue, chair_id = self._opt_out.loads(token)
        except BadData:
            return None
        return venue, chair_id
