"""Signs and verifies webhook deliveries: the operator's for any venue, a venue's for itself."""

import base64
import hmac
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError

from ..core.db.database import Store
from ..core.db.key_value import KeyValueTable
from ..core.db.venues import venue_names
from ..core.errors import InputError
from ..core.settings import Settings


@dataclass(frozen=True, slots=True)
class _Salt:
    """The stored half of a venue's secret. Without the installation's key it can't sign."""

    value: str


_SALTS = KeyValueTable("webhook_salt", _Salt)


@dataclass(frozen=True, slots=True)
class Sender:
    venue: str | None
    """None for the operator."""

    def may_write(self, venue: str) -> bool:
        return self.venue in (None, venue)


def venue_secret(connection: Connection, venue: str, key: bytes, renew: bool = False) -> str:
    """Return the secret that signs this venue's deliveries. Renewing it ends the old one."""
    salt = None if renew else _SALTS.get(connection, venue)
    if salt is None:
        _SALTS.put(connection, venue, salt := _Salt(secrets.token_hex(16)))
    return _secret(salt, key)


def signed_headers(secret: str, body: bytes) -> dict[str, str]:
    message_id, now = f"msg_{secrets.token_hex(12)}", datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": _signers(secret)[0].sign(message_id, now, body),
    }


class Verifier:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._store, self._key = store, settings.key()
        secret = settings.webhook_secret
        self._operator = _signers(secret.get_secret_value()) if secret else []

    def sender(self, body: bytes, headers: Mapping[str, str]) -> Sender | None:
        """Return who signed, or None if the signature is missing, wrong or five minutes old."""
        if any(_is_signed(signer, body, headers) for signer in self._operator):
            return Sender(None)
        with self._store.reading() as connection:
            salts = _SALTS.by_venue(connection, venue_names(connection))
        for venue, salt in salts.items():
            if _is_signed(Webhook(_secret(salt, self._key)), body, headers):
                return Sender(venue)
        return None


def _secret(salt: _Salt, key: bytes) -> str:
    secret = hmac.digest(key, f"webhook:{salt.value}".encode(), "sha256")
    return f"whsec_{base64.b64encode(secret).decode()}"


def _signers(secret: str) -> list[Webhook]:
    """Return a signer for each way to read a secret: as base64, or as the key itself."""
    signers = []
    with suppress(ValueError, EmptyWebhookSecretError):
        signers.append(Webhook(secret))
    if secret and not secret.startswith("whsec_"):
        signers.append(Webhook(secret.encode()))
    if not signers:
        cure = 'Make one with: echo "whsec_$(openssl rand -base64 32)"'
        raise InputError("CHAIRSIDE_WEBHOOK_SECRET", "no base64 follows whsec_", cure)
    return signers


def _is_signed(signer: Webhook, body: bytes, headers: Mapping[str, str]) -> bool:
    try:
        signer.verify(body, dict(headers), json_parse=False)
    except WebhookVerificationError:
        return False
    return True
