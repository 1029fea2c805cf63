"""Takes the long, rendered texts of a submission's page over from its last version.

They cost most of a page's time, and unlike its figures they don't move with the venue's fit. They
are kept in the page itself, so that no further copy of the reviews is left anywhere.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from markupsafe import Markup

from ...core.briefs import Brief
from ...core.codec import digest, encode
from ...core.readings import TextReading
from ...core.rebuttals import Coverage
from ...core.reports import Report
from ...core.revision import code_revision
from ...core.venue import Dossier
from ..templating import TEMPLATES

_CHECKSUM_LENGTH = 8


@dataclass(frozen=True, slots=True)
class _Basis:
    """All that a kept part may depend on."""

    dossier: Dossier
    brief: Brief
    readings: list[TextReading | None]
    coverage: list[Coverage | None]
    rebuttal_open: bool


class KeptParts:
    """In a template: `{% call kept("name") %}...{% endcall %}`."""

    def __init__(self, report: Report, last_page: str) -> None:
        found = report.findings.values()
        readings, coverage = [one.reading for one in found], [one.coverage for one in found]
        basis = _Basis(report.dossier, report.brief, readings, coverage, report.rebuttal_open)
        self._stamp = digest(encode(basis) + _revision())[:16]
        self._last_page = last_page

    def __call__(self, *name: object, caller: Callable[[], str]) -> Markup:
        # Users' text is escaped, so it can't hold a comment like these.
        label = "-".join(map(str, (self._stamp, *name)))
        start, end = f"<!--{label} ", f"<!--/{label}-->"
        part = self._between(start, end)
        if part is None:
            part = str(caller())
        return Markup(f"{start}{_checksum(part)}-->{part}{end}")

    def _between(self, start: str, end: str) -> str | None:
        """None too where someone has edited the page since."""
        page = self._last_page
        if (first := page.find(start)) < 0 or (last := page.find(end, first)) < 0:
            return None
        checksum, _, part = page[first + len(start) : last].partition("-->")
        return part if checksum == _checksum(part) else None


def made_anew(*name: object, caller: Callable[[], str]) -> str:
    """Stands for `KeptParts` where pages are not kept."""
    return caller()


def _checksum(part: str) -> str:
    return f"{zlib.crc32(part.encode()):0{_CHECKSUM_LENGTH}x}"


@cache
def _revision() -> bytes:
    templates = b"".join(path.read_bytes() for path in sorted(TEMPLATES.rglob("*.html")))
    return (code_revision() + digest(templates)).encode()
