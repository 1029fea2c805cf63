"""Sends mail through the installation's SMTP server, and writes the sign-in mail."""

import secrets
import smtplib
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import formataddr, formatdate, parseaddr

from ...analytics.pages.templating import render
from ...core.errors import ChairsideError, OutageError
from ...core.permissions import Chair
from ...core.settings import Settings
from .urls import INVITATION_LIFE, MAILED_LINK_LIFE, ServiceUrls

NO_MAIL_SERVER = "Mail is not set up. Set CHAIRSIDE_SMTP_HOST and CHAIRSIDE_MAIL_FROM."

_TIMEOUT_SECONDS = 30
_SMTP_CONTINUE, _SMTP_LOGGED_IN, _SMTP_PERMANENT_ERROR = 334, 235, 500
# Refolding a header would decode the encoded words in it, and break up a long link.
_POLICY = policy.SMTP.clone(refold_source="none")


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
        sender = parseaddr(settings.mail_from or "")[1]
        server.send_message(_message(settings, chair, mail), sender, [chair.email])


@contextmanager
def smtp_session(settings: Settings) -> Iterator[smtplib.SMTP]:
    """Connect and log in. A failure that may pass by itself is raised as OutageError."""
    if not settings.smtp_host or not has_smtp(settings):
        raise ChairsideError(NO_MAIL_SERVER)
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
            _log_in(server, settings.smtp_username, settings.smtp_password.get_secret_value())
        yield server
    except OSError as error:
        # The server's own words are left out, since they often repeat the address.
        code = f" {error.smtp_code}" if isinstance(error, smtplib.SMTPResponseException) else ""
        cause = f"Mail through {host}:{port} failed ({type(error).__name__}{code})."
        kind = ChairsideError if _is_refusal(error) else OutageError
        raise kind(f"{cause} Check the CHAIRSIDE_SMTP_* settings and the roster.") from error
    finally:
        if server:
            # A rude goodbye must not make an accepted mail look failed, or it would go out twice.
            with suppress(OSError):
                server.quit()
            server.close()


def _is_refusal(error: OSError) -> bool:
    """Tell whether trying again is useless. Repeating a wrong password could lock the account."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return any(code >= _SMTP_PERMANENT_ERROR for code, _ in error.recipients.values())
    return (
        isinstance(error, smtplib.SMTPResponseException)
        and error.smtp_code >= _SMTP_PERMANENT_ERROR
    )


def _log_in(server: smtplib.SMTP, username: str, password: str) -> None:
    if (username + password).isascii():
        server.login(username, password)
        return
    # smtplib can send only ASCII, although servers take UTF-8 (RFC 4616).
    server.ehlo_or_helo_if_needed()
    if "PLAIN" in server.esmtp_features.get("auth", "").upper().split():
        mechanism, answers = "PLAIN", [f"\0{username}\0{password}"]
    else:
        mechanism, answers = "LOGIN", [username, password]
    code, reply = server.docmd("AUTH", mechanism)
    while code == _SMTP_CONTINUE and answers:
        answer = answers.pop(0).encode(errors="surrogateescape")
        code, reply = server.docmd(b64encode(answer).decode())
    if code != _SMTP_LOGGED_IN:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _message(settings: Settings, chair: Chair, mail: Mail) -> EmailMessage:
    name, sender = parseaddr(settings.mail_from or "")
    headers = {
        "From": _mailbox(name, sender),
        "To": _mailbox(chair.name, chair.email),
        "Subject": _header_text(mail.subject).encode(),
        "Date": formatdate(usegmt=True),
        "Message-ID": f"<{mail.id}@{sender.rpartition('@')[2]}>",
        "Auto-Submitted": "auto-generated",
    }
    if mail.opt_out:
        headers["List-Unsubscribe"] = f"<{mail.opt_out}>"
        # RFC 8058 allows stopping mail by one click only over HTTPS.
        if mail.opt_out.startswith("https:"):
            headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    message = EmailMessage(_POLICY)
    for header, value in headers.items():
        # Assigning would decode what looks like an encoded word, and that can hold a line break.
        message.set_raw(header, value)
    message.set_content(mail.text, cte="quoted-printable")
    message.add_alternative(mail.html, subtype="html", cte="quoted-printable")
    return message


def _mailbox(name: str, address: str) -> str:
    if not address.isprintable():
        raise ChairsideError("A mail address holds a control character. Check the roster.")
    if _is_plain(name) and address.isascii():
        return formataddr((name, address))
    return f"{Header(_one_line(name), 'utf-8').encode()} <{address}>"


def _header_text(text: str) -> Header:
    line = _one_line(text)
    return Header(line, "us-ascii" if _is_plain(line) else "utf-8", header_name="Subject")


def _is_plain(text: str) -> bool:
    """Tell whether a mail program shows this text as it stands, so that it needs no encoding."""
    return text.isascii() and text.isprintable() and "=?" not in text


def _one_line(text: str) -> str:
    return " ".join(text.split())


def sign_in_mail(chair: Chair, addresses: ServiceUrls) -> Mail:
    link = addresses.sign_in(chair.id, MAILED_LINK_LIFE)
    minutes = int(MAILED_LINK_LIFE.total_seconds() / 60)
    return _from_templates("sign_in", "Your link to Chairside", link=link, minutes=minutes)


def invitation_mail(chair: Chair, venue_name: str, addresses: ServiceUrls) -> Mail:
    return _from_templates(
        "invitation",
        f"{venue_name}: your invitation to Chairside",
        link=addresses.sign_in(chair.id, INVITATION_LIFE),
        days=INVITATION_LIFE.days,
        venue_name=venue_name,
        start=addresses.base,
    )


def _from_templates(name: str, subject: str, **context: object) -> Mail:
    text, html = (render(f"mail/{name}.{suffix}", **context) for suffix in ("txt", "html"))
    return Mail(id=secrets.token_hex(16), subject=subject, text=text, html=html)
