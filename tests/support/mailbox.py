"""An SMTP server on loopback that keeps what it is sent."""

from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from .servers import free_port


class Mailbox:
    def __init__(self):
        self.messages = []
        self.refusals = 0
        """So many of the next mails are refused."""
        self._controller = Controller(self, "127.0.0.1", free_port(), ready_timeout=60)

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
            "CHAIRSIDE_SMTP_SECURITY": "none",
            "CHAIRSIDE_MAIL_FROM": "Chairside <chairside@example.org>",
        }

    def to(self, address):
        return [m for m in self.messages if m["To"].addresses[0].addr_spec == address]

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            self.refusals -= 1
            return "451 Try again later"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def body(message, kind="plain"):
    return message.get_body((kind,)).get_content().replace("\r\n", "\n")
