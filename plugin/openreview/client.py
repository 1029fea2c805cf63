"""Calls OpenReview's API, with time-outs and one shared token, and within its rate limits."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Self, TypeVar

import pyotp
import requests
from openreview import OpenReviewException
from openreview.api import Invitation, OpenReviewClient
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from sqlalchemy import Connection

from ...core.codec import digest
from ...core.db.database import Store
from ...core.db.key_value import INSTALLATION, KeyValueTable
from ...core.errors import ChairsideError, LockoutError, TryLaterError
from ...core.settings import Settings
from .names import VenueNames
from .notes.fields import read_decision_labels
from .notes.note import Json, dig

Result = TypeVar("Result")

# The account's owner may be at work on the web site, and other workers have requests under way.
_SHARE_LEFT_UNUSED = 0.2
_LONGEST_SLEEP = timedelta(seconds=2)
_USUAL_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(hours=2)

PAGE_SIZE = 1000
TIMEOUT_SECONDS = (10, 120)
"""To connect, and between two parts of an answer."""
_TOKEN_LIFE = timedelta(hours=1)
_TOKEN_MARGIN = timedelta(minutes=5)
# An expired token is sometimes named as such, and sometimes treated as a guest's request.
_SIGNED_OUT = {"TokenExpiredError", "ChallengeRequiredError"}

# Logins are limited to a few a minute, so the threads of a worker must not all try at once.
_logging_in = threading.Lock()


@dataclass(frozen=True, slots=True, kw_only=True)
class Pause:
    """A time during which no process may call one route of the API."""

    route: str
    until: datetime
    is_lockout: bool
    """OpenReview has refused a request. Otherwise Chairside stopped short of the limit."""

    def __str__(self) -> str:
        until = f"until {self.until:%Y-%m-%d %H:%M:%S} UTC"
        if self.is_lockout:
            return f"OpenReview's rate limit has locked the account out of {self.route} {until}."
        return f"To stay within OpenReview's rate limit, {self.route} rests {until}."

    def as_error(self) -> TryLaterError:
        return (LockoutError if self.is_lockout else TryLaterError)(str(self), self.until)


_PAUSES = KeyValueTable("openreview_pause", Pause)


def current_pauses(connection: Connection) -> list[Pause]:
    """Return the pauses that are not over yet."""
    now, stored = datetime.now(UTC), _PAUSES.all(connection, INSTALLATION).values()
    return sorted((pause for pause in stored if pause.until > now), key=lambda pause: pause.route)


def lockout_end(connection: Connection) -> datetime | None:
    """Return when OpenReview will stop refusing the account, or None if it isn't refusing it."""
    ends = (pause.until for pause in current_pauses(connection) if pause.is_lockout)
    return max(ends, default=None)


def route_of(request: PreparedRequest) -> str:
    return f"{request.method} {request.path_url.partition('?')[0]}"


class RateLimitAdapter(HTTPAdapter):
    """Sends requests so that all of an installation's processes stay within the rate limits.

    OpenReview counts requests for each route, and every answer says how many are left. So the
    processes need not count together, and share only their pauses, through the store.
    """

    def __init__(self, store: Store, account: str) -> None:
        super().__init__()
        self._store, self._account = store, account

    def send(self, request: PreparedRequest, *args: Any, **options: Any) -> Response:
        self.wait_for_turn(request)
        options["timeout"] = TIMEOUT_SECONDS
        response = super().send(request, *args, **options)
        self.heed(response)
        return response

    def wait_for_turn(self, request: PreparedRequest) -> None:
        """Sleep through a pause that is nearly over. Raise `TryLaterError` for a longer one."""
        with self._store.reading() as connection:
            pause = _PAUSES.get(connection, INSTALLATION, self._key(request))
        if pause is None:
            return
        left = pause.until - datetime.now(UTC)
        if left > _LONGEST_SLEEP:
            raise pause.as_error()
        time.sleep(max(left.total_seconds(), 0))

    def heed(self, response: Response) -> None:
        """Start a pause if the answer calls for one. Raise `LockoutError` if it is a refusal."""
        is_lockout = response.status_code == 429
        if not is_lockout and not _is_near_limit(response):
            return
        until, key = _end_of_limit(response), self._key(response.request)
        pause = Pause(route=route_of(response.request), until=until, is_lockout=is_lockout)
        with self._store.writing() as connection:
            # A slow answer from before a lockout must not cut it short.
            known = _PAUSES.get(connection, INSTALLATION, key)
            if is_lockout or not (known and known.is_lockout and known.until > datetime.now(UTC)):
                _PAUSES.put(connection, INSTALLATION, pause, key)
        if is_lockout:
            raise pause.as_error()

    def _key(self, request: PreparedRequest) -> str:
        address = (request.url or "").partition("?")[0]
        return digest(f"{self._account} {request.method} {address}")


def _is_near_limit(response: Response) -> bool:
    try:
        limit, left = (int(response.headers[f"x-ratelimit-{n}"]) for n in ("limit", "remaining"))
    except (KeyError, ValueError):
        return False
    return left <= limit * _SHARE_LEFT_UNUSED


def _end_of_limit(response: Response) -> datetime:
    """Return when the rate limit resets. Of the three sources here, the last present counts."""
    now, wait = datetime.now(UTC), _USUAL_PAUSE
    with suppress(KeyError, ValueError, OverflowError):
        reset = float(response.headers["x-ratelimit-reset"])
        # The header has no standard. It is a Unix time, or the seconds that are left.
        wait = timedelta(seconds=reset - now.timestamp() if reset > now.timestamp() / 2 else reset)
    if not response.ok:
        with suppress(KeyError, TypeError, ValueError):
            wait = datetime.fromisoformat(response.json()["details"]["resetTime"]) - now
    with suppress(KeyError, ValueError, OverflowError):
        wait = timedelta(seconds=float(response.headers["Retry-After"]))
    return now + min(max(wait, timedelta(seconds=1)), _LONGEST_PAUSE)


class OpenReviewError(ChairsideError):
    """A failed request. `status` and `name` are those of OpenReview's answer, if it gave one."""

    def __init__(self, message: str, status: int | None = None, name: str = "") -> None:
        super().__init__(message)
        self.status, self.name = status, name


@dataclass(frozen=True, slots=True)
class _Token:
    value: str = field(repr=False)
    expires: datetime


_TOKENS = KeyValueTable("openreview_token", _Token)


@dataclass(frozen=True, slots=True)
class Login:
    """An account that a person has typed in. Neither its password nor its token is stored."""

    username: str
    password: str = field(repr=False)
    ask_code: Callable[[str], str] = field(default=lambda prompt: "", repr=False)
    """Given a prompt, returns the code of the second factor, or "" if the person has none."""
    can_wait_for_mail: bool = False
    """`ask_code` asks the person there and then, so OpenReview may first mail them a code."""


def has_account(settings: Settings) -> bool:
    """Tell whether the service has an OpenReview account of its own."""
    return bool(settings.openreview_username and settings.openreview_password)


class Client:
    """Calls OpenReview with `login`, or else as the account in the settings.

    Its methods raise `TryLaterError` at a rate limit, and `OpenReviewError` for any other fault.
    """

    def __init__(self, settings: Settings, store: Store, login: Login | None = None) -> None:
        if login is None and not has_account(settings):
            raise ChairsideError(
                "There is no OpenReview account. "
                "Set CHAIRSIDE_OPENREVIEW_USERNAME and CHAIRSIDE_OPENREVIEW_PASSWORD."
            )
        self._settings, self._store, self._login = settings, store, login
        self._url = settings.openreview_url.rstrip("/")
        self._name = login.username.strip() if login else settings.openreview_username or ""
        self._account = digest(f"{self._url} {self._name}")
        self._token: _Token | None = None
        self._announce_wait: Callable[[TryLaterError], object] | None = None
        try:
            # Without some token it would log in by itself if $OPENREVIEW_USERNAME is set.
            self._api = OpenReviewClient(baseurl=self._url, token="none")
        except OpenReviewException as error:
            raise ChairsideError(f"CHAIRSIDE_OPENREVIEW_URL: {error}") from error
        # Its own adapters wait for ever, sleep out rate limits, and repeat a POST after a 5xx.
        for prefix in list(self._api.session.adapters):
            self._api.session.mount(prefix, RateLimitAdapter(store, self._account))
        self._api.session.hooks["response"].append(_raise_for_status)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._api.session.close()

    def wait_out_limits(self, announce: Callable[[TryLaterError], object]) -> None:
        """From now on, sleep through rate limits instead of raising. Each wait is announced."""
        self._announce_wait = announce

    def call(self, request: Callable[[OpenReviewClient], Result]) -> Result:
        """Run a method of openreview-py. Log in first, and again if the token is refused."""
        while True:
            try:
                return self._call_with_token(request)
            except TryLaterError as limit:
                if self._announce_wait is None:
                    raise
                self._announce_wait(limit)
                time.sleep(max((limit.until - datetime.now(UTC)).total_seconds(), 0))

    @property
    def username(self) -> str:
        """The account's profile id or address, which OpenReview takes as a reader."""
        return self._name if self._name.startswith("~") else self._name.lower()

    def check_password(self) -> None:
        """Log in, even though a shared token may still be good."""
        with self._network_faults():
            self._token = self._log_in()

    def get(self, path: str, query: Mapping[str, object], *, v1: bool = False) -> Json:
        """Fetch raw JSON. The library's classes drop fields, and its methods lack filters."""
        # The two APIs share their tokens.
        v1_url = self._settings.openreview_v1_url or self._url.replace("//api2.", "//api.")
        url = (v1_url.rstrip("/") if v1 else self._url) + path
        params = {name: "true" if value is True else value for name, value in query.items()}
        answer: Json = self.call(
            lambda api: api.session.get(url, params=params, headers=api.headers).json()
        )
        return answer

    def find(self, collection: str, id: str, **options: object) -> Json | None:
        """Fetch one of the "groups" or "invitations". Return None if it is absent or hidden."""
        try:
            return next(iter(self.get(f"/{collection}", {"id": id, **options})[collection]), None)
        except OpenReviewError as error:
            if error.status in (403, 404) and error.name not in _SIGNED_OUT:
                return None
            raise

    def pages(
        self,
        query: Mapping[str, object],
        after: str | None,
        size: int,
        *,
        v1: bool = False,
        collection: str = "notes",
    ) -> Iterator[list[Json]]:
        """Yield pages of items in the order of their ids, starting after the id `after`."""
        while True:
            paging = {"sort": "id", "limit": size, "after": after}
            if not (items := self.get(f"/{collection}", {**query, **paging}, v1=v1)[collection]):
                return
            yield items
            after = items[-1]["id"]

    def read_names(self, venue: str) -> VenueNames | None:
        """Fetch the venue's names for its roles and stages. A venue on API v1 gives None."""
        if (group := self.find("groups", venue)) is None:
            cure = "Check the id, which follows ?id= in the address of the venue's page."
            raise OpenReviewError(f"OpenReview shows no venue {venue!r}. {cure}")
        if not group.get("domain"):
            return None
        names = VenueNames.of(group)
        if not dig(group, "content", "decision_name", "value"):
            return names
        stage = self.find("invitations", names.invitation(*names.stages["decisions"]))
        return replace(names, decisions=read_decision_labels(group, stage or {}))

    def has_chair_rights(self, names: VenueNames) -> bool:
        """Tell whether the account is a program chair, as only those can read this invitation."""
        return self.find("invitations", names.meta_invitation) is not None

    def require_chair_rights(self, names: VenueNames) -> None:
        if not self.has_chair_rights(names):
            cure = f"Add it to the group {names.program_chairs}."
            raise OpenReviewError(f"The account lacks a program chair's rights. {cure}")

    def edit_invitation(self, names: VenueNames, change: Invitation, **options: bool) -> None:
        only = {"readers": [names.id], "writers": [names.id], "signatures": [names.id]} | options
        self.call(
            lambda api: api.post_invitation_edit(names.meta_invitation, invitation=change, **only)
        )

    def _call_with_token(self, request: Callable[[OpenReviewClient], Result]) -> Result:
        with self._network_faults():
            self._authorise(refused=None)
            try:
                return request(self._api)
            except OpenReviewError as error:
                if error.status != 401 and error.name not in _SIGNED_OUT:
                    raise
            self._authorise(refused=self._token)
            return request(self._api)

    @contextmanager
    def _network_faults(self) -> Iterator[None]:
        try:
            yield
        except requests.RequestException as error:
            cause = f"OpenReview at {self._url} gave no usable answer ({type(error).__name__})."
            raise OpenReviewError(f"{cause} Check the network and the address.") from error

    def _authorise(self, refused: _Token | None) -> None:
        """Put a good token into the headers: the one in hand, the shared one, or a new one."""

        def is_good(token: _Token | None) -> bool:
            return token is not None and token != refused and token.expires > datetime.now(UTC)

        if not is_good(self._token):
            with _logging_in:
                with self._store.reading() as connection:
                    shared = _TOKENS.get(connection, INSTALLATION, self._account)
                # A typed password must be checked, even if the service has a token for that name.
                self._token = shared if is_good(shared) and not self._login else self._log_in()
        assert self._token
        self._api.headers["Authorization"] = f"Bearer {self._token.value}"

    def _log_in(self) -> _Token:
        """Log in. The token of the service's own account is shared through the store.

        The library's own login would ask for a second factor at the terminal.
        """
        stored = self._settings.openreview_password
        password = self._login.password if self._login else stored and stored.get_secret_value()
        life = int(_TOKEN_LIFE.total_seconds())
        answer = self._post_as_guest("/login", id=self._name, password=password, expiresIn=life)
        if answer.get("mfaPending"):
            methods, pending = answer["mfaMethods"], answer["mfaPendingToken"]
            if self._login:
                method, code = self._typed_code(self._login, methods, pending)
            else:
                method, code = "totp", self._generated_code(methods)
            answer = self._post_as_guest(
                "/mfa/verify", mfaPendingToken=pending, method=method, code=code
            )
        token = _Token(answer["token"], datetime.now(UTC) + _TOKEN_LIFE - _TOKEN_MARGIN)
        if self._login is None:
            with self._store.writing() as connection:
                _TOKENS.put(connection, INSTALLATION, token, self._account)
        return token

    def _typed_code(self, login: Login, methods: list[str], pending: str) -> tuple[str, str]:
        """Ask the person for their second factor. Return its method and its code."""
        if "totp" in methods:
            method, prompt = "totp", "The code from your authenticator app"
        elif "emailOtp" in methods and login.can_wait_for_mail:
            method, prompt = "emailOtp", "The code that OpenReview has just mailed you"
            self._post_as_guest("/mfa/challenge", mfaPendingToken=pending, method=method)
        else:
            raise OpenReviewError(
                "The OpenReview account needs a second factor that can't be given here. "
                "Add an authenticator app to the account on OpenReview, and give its code."
            )
        if not (code := login.ask_code(prompt).replace(" ", "")):
            raise OpenReviewError(f"OpenReview needs a second factor. {prompt} is missing.")
        return method, code

    def _generated_code(self, methods: list[str]) -> str:
        """Compute the second factor of the service's own account from its key."""
        variable, secret = "CHAIRSIDE_OPENREVIEW_TOTP_SECRET", self._settings.openreview_totp_secret
        if "totp" not in methods:
            raise OpenReviewError(
                "The OpenReview account needs a second factor by mail or passkey, which a service "
                f"can't give. Add an authenticator app to the account, and set {variable}."
            )
        if secret is None:
            cure = f"Set {variable} to the key of its authenticator app."
            raise OpenReviewError(f"The OpenReview account needs a second factor. {cure}")
        try:
            return pyotp.TOTP(secret.get_secret_value().replace(" ", "")).now()
        except ValueError:
            raise OpenReviewError(f"{variable} is not an authenticator app's key.") from None

    def _post_as_guest(self, path: str, **body: object) -> Json:
        self._api.headers.pop("Authorization", None)
        try:
            response = self._api.session.post(
                self._url + path, json=body, headers=self._api.headers
            )
        except OpenReviewError as error:
            # Without its status, a refused login can't pass for an item that is absent or hidden.
            raise OpenReviewError(str(error)) from error
        return dict(response.json())


def _raise_for_status(response: requests.Response, **_options: object) -> None:
    if response.ok:
        return
    body: Json = {}
    with suppress(ValueError, TypeError):
        body = dict(response.json())
    route = route_of(response.request)
    name, message = str(body.get("name", "")), str(body.get("message", response.reason))
    summary = f"OpenReview answered {route} with {response.status_code}: {message[:200]}"
    raise OpenReviewError(summary, response.status_code, name)
