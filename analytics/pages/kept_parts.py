"""Takes the long, rendered texts of a submission's page over from its last version.

They cost most of a page's time, and unlike its figures they don't move with the venue's fit. They
are kept in the page itself, so that no further copy of the reviews is left anywhere.
"""

import zlib
from collections.abc import Callable
from functools import cache
from itertools import chain

import orjson
from markupsafe import Markup

from ...core.codec import code_revision, digest
from ...core.report import Report
from .review_text import marks_of
from .templating import TEMPLATES

# Users' text is escaped, so it can't hold a comment like this, or like those around a part.
_GAP = Markup("<!--kept-->")


class KeptParts:
    """In a template: `{% call kept("name") %}...{% endcall %}`, but not one inside another.

    That leaves a gap, so that a long part is not copied by each macro around it.
    """

    def __init__(self, report: Report, last_page: bytes) -> None:
        self._cache_key = digest(_basis(report) + _revision())[:16]
        self._last_page, self._read_up_to = last_page, 0
        self._parts: list[bytes] = []

    def __call__(self, *name: object, caller: Callable[[], str]) -> Markup:
        label = "-".join(map(str, (self._cache_key, *name))).encode()
        start, end = b"<!--%s " % label, b"<!--/%s-->" % label
        self._parts.append(start + (self._between(start, end) or _signed(caller().encode())) + end)
        return _GAP

    def filled_in(self, page: str) -> bytes:
        first, *rest = page.encode().split(_GAP.encode())
        return b"".join(chain([first], *zip(self._parts, rest, strict=True)))

    def _between(self, start: bytes, end: bytes) -> bytes | None:
        """None too where someone has edited the page since."""
        page = self._last_page
        if (first := page.find(start, self._read_up_to)) < 0 or (last := page.find(end, first)) < 0:
            return None
        found, self._read_up_to = page[first + len(start) : last], last
        return found if found == _signed(found.partition(b"-->")[2]) else None


def made_anew(*name: object, caller: Callable[[], str]) -> str:
    """Stands for `KeptParts` where pages are not kept."""
    return caller()


def _basis(report: Report) -> bytes:
    """All that a kept part may depend on. The models' own numbers vary in their last bits."""
    findings = [
        (
            found.prediction and found.prediction.unreadable,
            *marks_of(found.prediction),
            found.coverage and found.coverage.pairs,
        )
        for found in report.findings.values()
    ]
    basis = report.paper, report.brief, findings, report.rebuttal_open
    return orjson.dumps(basis, option=orjson.OPT_SERIALIZE_NUMPY)


def _signed(part: bytes) -> bytes:
    return b"%08x-->%s" % (zlib.crc32(part), part)


@cache
def _revision() -> bytes:
    templates = b"".join(path.read_bytes() for path in sorted(TEMPLATES.rglob("*.html")))
    return (code_revision() + digest(templates)).encode()
