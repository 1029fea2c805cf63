"""An SMTP server on loopback that keeps what it is sent."""

import ssl
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from .servers import free_port


class Mailbox:
    def __init__(self, **options):
        self.messages, self.recipients = [], []
        self._security = {"CHAIRSIDE_SMTP_SECURITY": "none"}
        self.refusals = 0
        """So many of the next mails are refused."""
        self._controller = Controller(self, "127.0.0.1", free_port(), ready_timeout=60, **options)

    @classmethod
    def secured(cls, security, mechanism, password, folder):
        """One that asks for a login, under a certificate that its `variables` make trusted."""
        authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        authority.cert_pem.write_to_path(folder / "authority.pem")

        def check(server, session, envelope, mechanism, offered):
            is_right = offered == (b"chairside", password.encode())
            return AuthResult(success=is_right, handled=False)

        # aiosmtpd counts only STARTTLS as TLS, so it can't insist on a login under the other kind.
        options = {
            "starttls": {"tls_context": tls, "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": tls, "auth_require_tls": False},
        }[security]
        others = {"PLAIN", "LOGIN"} - {mechanism}
        mailbox = cls(authenticator=check, auth_exclude_mechanism=others, **options)
        mailbox._security = {
            "CHAIRSIDE_SMTP_SECURITY": security,
            "CHAIRSIDE_SMTP_USERNAME": "chairside",
            "CHAIRSIDE_SMTP_PASSWORD": password,
            "SSL_CERT_FILE": str(folder / "authority.pem"),
        }
        return mailbox

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self._controller.stop()

    @property
    def variables(self):
        return {
            "CHAIRSIDE_SMTP_HOST": "127.0.0.1",
            "CHAIRSIDE_SMTP_PORT": str(self._controller.port),
            **self._security,
            "CHAIRSIDE_MAIL_FROM": "Chairside <chairside@example.org>",
        }

    def to(self, address):
        return [m for m in self.messages if m["To"].addresses[0].addr_spec == address]

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            self.refusals -= 1
            return "451 Try again later"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        self.recipients += envelope.rcpt_tos
        return "250 OK"


def body(message, kind="plain"):
    return message.get_body((kind,)).get_content().replace("\r\n", "\n")
