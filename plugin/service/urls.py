"""The service's URLs, for use outside a request: in mail, forum notes and commands."""

import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from itsdangerous import BadData, URLSafeSerializer
from sqlalchemy import Connection

from ...analytics.pages.visit import with_query
from ...core.codec import digest
from ...core.db.key_value import INSTALLATION, KeyValueTable
from ...core.settings import Settings

MAILED_LINK_LIFE = timedelta(minutes=30)
INVITATION_LIFE = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class SignIn:
    chair_id: str
    nonce: str
    expires: datetime
    shown_to: tuple[str, ...] = ()
    """The ids of other chairs who have seen the link, and so may be the ones who use it."""


@dataclass(frozen=True, slots=True)
class ServedUrl:
    """Where the web process that started last can be reached."""

    url: str


SERVED = KeyValueTable("served", ServedUrl)
"""It belongs to the installation, and tells the processes that have no `public_url` set."""


def address_of(listener: socket.socket, settings: Settings) -> str:
    """Return the public URL if it is set, and else the one at which this machine reaches us."""
    if settings.has_public_url:
        return settings.public_url
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def venue_slug(venue: str) -> str:
    """Return the venue's part of a URL. Its id has slashes, which would make paths ambiguous."""
    return digest(venue)[:12]


def page_path(slug: str, name: str, anchor: str = "", **args: object) -> str:
    """Return the path of a venue's page, file or form. A name with a leading slash is a path."""
    if not name.startswith("/"):
        name = f"/venues/{slug}/{'' if name == 'queue' else name}"
    return with_query(name, anchor, args)


class ServiceUrls:
    def __init__(self, settings: Settings, served: ServedUrl | None = None) -> None:
        url = served.url if served and not settings.has_public_url else settings.public_url
        self.base = url.rstrip("/")
        self._sign_in = URLSafeSerializer(settings.key(), salt="sign-in")
        self._claim = URLSafeSerializer(settings.key(), salt="claim")
        self._opt_out = URLSafeSerializer(settings.key(), salt="opt-out")

    @classmethod
    def load(cls, connection: Connection, settings: Settings) -> "ServiceUrls":
        """Return the URLs under the public address, or else that of the latest web process."""
        return cls(settings, SERVED.get(connection, INSTALLATION))

    @property
    def is_local(self) -> bool:
        return urlsplit(self.base).hostname in ("127.0.0.1", "localhost", "::1")

    @property
    def webhook(self) -> str:
        return f"{self.base}/webhooks/openreview"

    def page(self, venue: str, name: str, anchor: str = "", **args: object) -> str:
        return self.base + page_path(venue_slug(venue), name, anchor, **args)

    def queue(self, venue: str) -> str:
        return self.page(venue, "queue")

    def submission(self, venue: str, submission_id: str) -> str:
        return self.page(venue, "submission", id=submission_id)

    def sign_in(self, chair_id: str, life: timedelta, shown_to: Sequence[str] = ()) -> str:
        return f"{self.base}/sign-in/{_token(self._sign_in, chair_id, life, *shown_to)}"

    def read_sign_in(self, token: str) -> SignIn | None:
        return _read_token(self._sign_in, token)

    def claim(self) -> str:
        """Return a link that makes its holder the owner of an empty installation."""
        return f"{self.base}/claim/{_token(self._claim, '', INVITATION_LIFE)}"

    def read_claim(self, token: str) -> SignIn | None:
        return _read_token(self._claim, token)

    def opt_out(self, venue: str, chair_id: str) -> str:
        return f"{self.base}/opt-out/{self._opt_out.dumps([venue, chair_id])}"

    def read_opt_out(self, token: str) -> tuple[str, str] | None:
        """Return the venue and the chair's id in an opt-out token, or None if it is forged."""
        try:
            venue, chair_id = self._opt_out.loads(token)
        except BadData:
            return None
        return venue, chair_id


def _token(signer: URLSafeSerializer, chair_id: str, life: timedelta, *shown_to: str) -> str:
    expires = int((datetime.now(UTC) + life).timestamp())
    return signer.dumps([chair_id, secrets.token_hex(8), expires, *shown_to])


def _read_token(signer: URLSafeSerializer, token: str) -> SignIn | None:
    """Decode a link's token, or return None if it is forged or has expired."""
    try:
        chair_id, nonce, seconds, *shown_to = signer.loads(token)
    except BadData:
        return None
    expires = datetime.fromtimestamp(seconds, UTC)
    link = SignIn(chair_id, nonce, expires, tuple(shown_to))
    return link if expires > datetime.now(UTC) else None
