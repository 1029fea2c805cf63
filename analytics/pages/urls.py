"""The URLs of the progress pages, in a folder of files or in the service."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from ..progress.tasks import ChaseList, Grouping


@dataclass(frozen=True, slots=True, kw_only=True)
class ProgressUrls:
    queue: str
    area_chairs: str
    area_chair: Callable[[str], str]
    """By their pseudonym."""
    chase: Callable[[ChaseList, Grouping], str]
    table: Callable[[str], str]
    """A CSV file, by its name without the suffix."""
    worksheet: str | None = None
    """None for a chair who has none."""

    def in_queue(self, **filters: str) -> str:
        return f"{self.queue}?{urlencode(filters)}#filters"

    def chase_list(self, kind: ChaseList) -> str:
        return self.chase(kind, Grouping.PERSON)
