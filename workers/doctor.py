"""Checks each part that the service depends on. It changes nothing and sends nothing."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal

from sqlalchemy.exc import DatabaseError

from ..core.db import jobs
from ..core.db.accounts import load_roster
from ..core.db.backups import find_damage
from ..core.db.venues import stored_config, venue_names
from ..core.errors import ChairsideError, TryLaterError
from ..core.logs import reason_for
from ..core.settings import Settings
from ..plugin.broker import create_celery
from ..plugin.ingest.hidden_data import describe_withheld
from ..plugin.ingest.upgrade import open_upgraded_store
from ..plugin.openreview.client import current_pauses, has_account
from ..plugin.openreview.names import CONNECTED
from ..plugin.openreview.posting import POSTING, program_chairs
from ..plugin.service.connecting import read_live_names
from ..plugin.service.mail import has_smtp, smtp_session
from ..plugin.webhooks import Verifier
from .jobs.context import Context

_LONGEST_WAIT = timedelta(minutes=10)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    part: str
    verdict: Literal["ok", "note", "fault"]
    text: str


class _Caution(ChairsideError):
    """A check found something worth knowing, but the service can run."""


def examine(settings: Settings) -> Iterator[Diagnosis]:
    """Check the store, then each other part of the installation, and then each venue."""
    with ExitStack() as stack:
        try:
            store = stack.enter_context(open_upgraded_store(settings))
            damage = find_damage(store.engine)
        except ChairsideError as error:
            yield Diagnosis("database", "fault", str(error))
            return
        except DatabaseError as error:
            damage = str(error.orig)
        if damage:
            cure = "Move it away, and run `chairside restore` with a backup."
            yield Diagnosis("database", "fault", f"The store is damaged: {damage}. {cure}")
            return
        context = Context(settings, store)
        yield Diagnosis("database", "ok", store.engine.url.render_as_string(hide_password=True))
        for part, check in _CHECKS.items():
            yield _run(part, partial(check, context))
        with store.reading() as connection:
            venues = venue_names(connection)
        for venue in venues:
            yield _run(f"{venue}: roster", partial(_roster, context, venue))
            yield _run(f"{venue}: permissions", partial(_permissions, context, venue))
            with store.reading() as connection:
                withheld = describe_withheld(connection, venue)
            if withheld:
                yield Diagnosis(f"{venue}: reviews", "note", withheld)


def _run(part: str, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(part, "ok", check())
    except _Caution as note:
        return Diagnosis(part, "note", str(note))
    except TryLaterError as limit:
        return Diagnosis(part, "note", f"Not checked. {limit}")
    except Exception as error:
        return Diagnosis(part, "fault", reason_for(error))


def _broker(context: Context) -> str:
    if context.settings.broker_url is None:
        return "embedded, for one machine"
    try:
        with create_celery(context.settings).connection_for_write() as connection:
            connection.connect()
            return str(connection.as_uri())
    except Exception as error:
        cause = f"It can't be reached ({type(error).__name__})."
        raise ChairsideError(f"{cause} Check CHAIRSIDE_BROKER_URL.") from error


def _workers(context: Context) -> str:
    with context.store.reading() as connection:
        backlog = jobs.backlog(connection)
    if set_aside := sum(row.set_aside for row in backlog):
        raise ChairsideError(
            f"Jobs set aside: {set_aside:,}. `chairside status` gives the reasons."
        )
    if any(row.oldest and datetime.now(UTC) - row.oldest > _LONGEST_WAIT for row in backlog):
        raise _Caution(
            "Jobs have waited over ten minutes. Are the workers and the scheduler running?"
        )
    return "no job is overdue"


def _secrets(context: Context) -> str:
    Verifier(context.settings, context.store)
    return "usable"


def _address(context: Context) -> str:
    base = context.addresses.base
    if context.addresses.is_local:
        raise _Caution(f"Links to {base} work only on this machine. Set CHAIRSIDE_PUBLIC_URL.")
    if not base.startswith("https:"):
        raise ChairsideError(f"{base} would carry reviews unencrypted. Put it behind HTTPS.")
    return base


def _models(context: Context) -> str:
    # Imported late, so that a broken PyTorch is one finding among the others.
    from ..model.devices import choose_device, describe_device

    device = choose_device(context.settings.device)
    context.reporter.load_models()
    return f"{context.settings.model}, on the device {describe_device(device)}"


def _mail(context: Context) -> str:
    if not context.settings.smtp_host:
        raise _Caution("There is no SMTP server, so sign-in links come from `chairside link`.")
    with smtp_session(context.settings) as server:
        server.noop()
    return f"{context.settings.smtp_host} answers"


def _account(context: Context) -> str:
    if not has_account(context.settings):
        raise _Caution("There is no account, so venues come in only by webhook, upload or import.")
    with context.openreview() as client:
        client.check_password()
    return f"logged in at {context.settings.openreview_url}"


def _rate_limits(context: Context) -> str:
    with context.store.reading() as connection:
        pauses = current_pauses(connection)
    text = " ".join(map(str, pauses))
    if any(pause.is_lockout for pause in pauses):
        cure = "Work resumes then. If someone else uses the account, give Chairside its own."
        raise ChairsideError(f"{text} {cure}")
    if pauses:
        raise _Caution(text)
    return "none is in force"


def _roster(context: Context, venue: str) -> str:
    with context.store.reading() as connection:
        chairs, config = len(load_roster(connection, venue)), stored_config(connection, venue)
    if not chairs:
        raise _Caution("It is empty, so nobody can sign in. Run `chairside venue roster`.")
    if config.digest.at and config.digest.channel == "smtp" and not has_smtp(context.settings):
        raise _Caution("Its chairs get no digests, since there is no SMTP server.")
    return f"chairs: {chairs:,}"


def _permissions(context: Context, venue: str) -> str:
    with context.store.reading() as connection:
        is_connected, is_posting = CONNECTED.get(connection, venue), POSTING.get(connection, venue)
    if not is_connected:
        return "none needed: it is not connected to OpenReview"
    with context.openreview() as client:
        names = read_live_names(client, venue)
        program_chairs(client, names)
        client.require_chair_rights(names)
        if is_posting and client.find("invitations", names.report_invitation) is None:
            raise ChairsideError(
                "The reports' invitation is gone. Run `chairside posting on` again."
            )
    return "those of a program chair"


_CHECKS = {
    "broker": _broker,
    "workers": _workers,
    "secrets": _secrets,
    "address": _address,
    "models": _models,
    "mail": _mail,
    "OpenReview": _account,
    "rate limits": _rate_limits,
}
