"""The mail that signs a chair in."""

import secrets

from ...analytics.pages.templating import render
from ...core.permissions import Chair
from .mail import Mail
from .urls import MAILED_LINK_LIFE, ServiceUrls


def sign_in_mail(chair: Chair, addresses: ServiceUrls) -> Mail:
    link = addresses.sign_in(chair.id, MAILED_LINK_LIFE)
    minutes = int(MAILED_LINK_LIFE.total_seconds() / 60)
    return Mail(
        id=secrets.token_hex(16),
        subject="Your link to Chairside",
        text=render("mail/sign_in.txt", link=link, minutes=minutes),
        html=render("mail/sign_in.html", link=link, minutes=minutes),
    )
