"""Names and addresses become keyed pseudonyms as they are read, and are never stored."""

import hmac
import unicodedata
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Pseudonyms:
    """Call it with a profile id, an address or a name. Letter case and spacing don't matter."""

    key: bytes = field(repr=False)

    def __call__(self, identity: str) -> str:
        plain = " ".join(unicodedata.normalize("NFKC", identity).casefold().split())
        return hmac.digest(self.key, b"person:" + plain.encode(), "sha256")[:10].hex()
