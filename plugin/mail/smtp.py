"""Sends mail through the installation's SMTP server."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, parseaddr

from ...core.access import Chair
from ...core.errors import ChairsideError
from ...core.settings import Settings

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True, slots=True, kw_only=True)
class Mail:
    id: str
    """The same whenever this very mail is sent again, so that a mailbox can drop the repeat."""
    subject: str
    text: str
    html: str
    opt_out: str | None = None


def has_smtp(settings: Settings) -> bool:
    return bool(settings.smtp_host and settings.mail_from)


def send_mail(settings: Settings, chair: Chair, mail: Mail) -> None:
    with smtp_session(settings) as server:
        server.send_message(_message(settings, chair, mail))


@contextmanager
def smtp_session(settings: Settings) -> Iterator[smtplib.SMTP]:
    if not settings.smtp_host or not has_smtp(settings):
        raise ChairsideError("Mail is not set up. Set CHAIRSIDE_SMTP_HOST and CHAIRSIDE_MAIL_FROM.")
    host, port = settings.smtp_host, settings.smtp_port
    server: smtplib.SMTP | None = None
    try:
        tls = ssl.create_default_context()
        if settings.smtp_security == "tls":
            server = smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_SECONDS, context=tls)
        else:
            server = smtplib.SMTP(host, port, timeout=_TIMEOUT_SECONDS)
        if settings.smtp_security == "starttls":
            server.starttls(context=tls)
        if settings.smtp_username and settings.smtp_password:
            server.login(settings.smtp_username, settings.smtp_password.get_secret_value())
        yield server
    except OSError as error:
        # The server's own words are left out, since they often repeat the address.
        code = f" {error.smtp_code}" if isinstance(error, smtplib.SMTPResponseException) else ""
        cause = f"Mail through {host}:{port} failed ({type(error).__name__}{code})."
        raise ChairsideError(
            f"{cause} Check the CHAIRSIDE_SMTP_* settings and the roster."
        ) from error
    finally:
        if server:
            # A rude goodbye must not make an accepted mail look failed, or it would go out twice.
            with suppress(OSError):
                server.quit()
            server.close()


def _message(settings: Settings, chair: Chair, mail: Mail) -> EmailMessage:
    message = EmailMessage()
    domain = parseaddr(settings.mail_from or "")[1].rpartition("@")[2]
    message["From"] = settings.mail_from
    message["To"] = Address(chair.name, *chair.email.rsplit("@", 1))
    message["Subject"] = mail.subject
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{mail.id}@{domain}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(mail.text, cte="quoted-printable")
    message.add_alternative(mail.html, subtype="html", cte="quoted-printable")
    if mail.opt_out:
        # Folding would turn the long link into encoded words, which mail programs don't follow.
        message.policy = message.policy.clone(max_line_length=998)
        message["List-Unsubscribe"] = f"<{mail.opt_out}>"
        message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    return message
