"""Names and addresses become keyed pseudonyms as they are read, and are never stored."""

import hmac
import re
import unicodedata
from dataclasses import dataclass, field

# Still a profile id in shape, so that the note reader treats it as a person.
_MASKED = re.compile(r"~#([0-9a-f]{20})")


def masked(pseudonym: str) -> str:
    """Stands for a person in a stored or pulled note. Reading it gives the pseudonym back."""
    return f"~#{pseudonym}"


@dataclass(frozen=True, slots=True)
class Pseudonyms:
    """Call it with a profile id, an address or a name. Letter case and spacing don't matter."""

    key: bytes = field(repr=False)

    def __call__(self, identity: str) -> str:
        if known := _MASKED.fullmatch(identity):
            return known[1]
        plain = " ".join(unicodedata.normalize("NFKC", identity).casefold().split())
        return hmac.digest(self.key, b"person:" + plain.encode(), "sha256")[:10].hex()
