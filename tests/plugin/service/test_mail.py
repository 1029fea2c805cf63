from email.header import decode_header, make_header

import pytest
from support.mailbox import Mailbox, body

from chairside.core.errors import ChairsideError
from chairside.core.permissions import Chair, ChairRole
from chairside.core.settings import Settings, load_settings
from chairside.plugin.service.mail import Mail, send_mail

PASSWORD = "pässwörd für 邮件"


def send(name="Pat", subject="News", opt_out=None):
    chair = Chair(email="pat@example.org", role=ChairRole.PROGRAM_CHAIR, name=name)
    mail = Mail(id="1", subject=subject, text="Hello", html="<p>Hello</p>", opt_out=opt_out)
    send_mail(load_settings(), chair, mail)


def shown(message, header):
    raw = dict(message.raw_items())[header].replace("\r\n", "")
    return str(make_header(decode_header(raw)))


@pytest.mark.parametrize(
    "text",
    [
        "=?utf-8?q?Conf=0D=0ABcc=3A_x=40example=2Eorg?=",
        "=?utf-8?b?Q29uZgpYLUFkZGVkOiAx?=",
        "Zoë =?utf-8?q?a=0A=0Ab?= " + "and a long name " * 9 + "too",
        "Conf\r\nX-Added: 1",
        "Conf\u2028X-Added: 1\x0b2",
        "Plain words " * 12 + "too",
    ],
)
def test_a_name_stays_text_in_every_header(text, mailbox, monkeypatch):
    line = " ".join(text.split())
    send()
    monkeypatch.setenv("CHAIRSIDE_MAIL_FROM", f'"{line}" <chairside@example.org>')
    send(name=text, subject=text)
    ordinary, message = mailbox.messages
    assert (message.keys(), body(message)) == (ordinary.keys(), "Hello\n")
    assert shown(message, "Subject") == line
    assert shown(message, "To") == f"{line} <pat@example.org>"
    assert shown(message, "From").replace('"', "") == f"{line} <chairside@example.org>"
    assert mailbox.recipients == ["pat@example.org"] * 2


def test_a_name_with_punctuation_is_one_recipient(mailbox):
    send(name='Example, Pat "<x@example.org>"')
    (address,) = mailbox.messages[0]["To"].addresses
    assert address.display_name == 'Example, Pat "<x@example.org>"'


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_one_click_is_offered_for_an_https_link_alone(scheme, mailbox):
    link = f"{scheme}://chairside.example.org/{'a' * 200}"
    send(opt_out=link)
    (message,) = mailbox.messages
    assert dict(message.raw_items())["List-Unsubscribe"] == f"<{link}>"
    assert ("List-Unsubscribe-Post" in message) == (scheme == "https")


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize(
    ("mechanism", "password"), [("PLAIN", PASSWORD), ("LOGIN", PASSWORD), ("PLAIN", "ascii")]
)
def test_any_password_logs_in_over_tls(security, mechanism, password, tmp_path, monkeypatch):
    with Mailbox.secured(security, mechanism, password, tmp_path) as mailbox:
        for name, value in mailbox.variables.items():
            monkeypatch.setenv(name, value)
        send()
        monkeypatch.setenv("CHAIRSIDE_SMTP_PASSWORD", "wröng")
        with pytest.raises(ChairsideError, match="SMTPAuthenticationError 535"):
            send()
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(ChairsideError, match="SSLCertVerificationError"):
            send()
    assert len(mailbox.messages) == 1


def test_the_port_follows_the_security_unless_it_is_set():
    assert Settings().smtp_port == 587
    assert Settings(smtp_security="tls").smtp_port == 465
    assert Settings(smtp_security="tls", smtp_port=587).smtp_port == 587
