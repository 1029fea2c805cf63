"""Each submission's deadlines. A stage sets them for all, and a paper's own invitation for one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from ...core.db.key_value import KeyValueTable
from ...core.records import Deadlines
from .client import PAGE_SIZE, Client, OpenReviewError
from .names import VenueNames
from .notes.note import Json, dig, time_of

_WALK_EVERY = timedelta(hours=12)


@dataclass(frozen=True, slots=True, kw_only=True)
class StageDates:
    """The deadlines of one stage, such as reviewing: the usual one, and the exceptions."""

    stage: str
    """The field of `Deadlines` that these are for."""
    usual: datetime | None = None
    is_for_all: bool = True
    """False for a track's stage. `own` then has all of its papers, and `usual` holds for none."""
    own: dict[str, datetime | None] = field(default_factory=dict)
    """Those that differ from it, by what follows "Submission" in the invitation's id."""
    newest_change: int = 0
    walked_at: datetime | None = None
    """When all the papers' invitations were last read. In between, only the newest changes are."""
    cursor: str | None = None
    """The last id that was read, while the papers' invitations are read page by page."""


DATES = KeyValueTable("openreview_dates", StageDates)
"""By the stage's name. Only finished readings, since half of one would miss extensions."""


def read_stage(
    client: Client, names: VenueNames, name: str, known: StageDates
) -> Iterator[StageDates]:
    """Fetch a stage's deadlines. Yield the progress after each page, and last the result."""
    query = _query(names, name) | {"limit": PAGE_SIZE}

    def page_of(**paging: object) -> list[Json]:
        return list(client.get("/invitations", query | paging)["invitations"])

    if known.cursor is None:
        if (parent := client.find("invitations", names.invitation(name))) is None:
            yield StageDates(stage=known.stage)
            return
        usual, now = _date(dig(parent, "edit", "invitation") or {}), datetime.now(UTC)
        is_for_all = not _selects_papers(parent)
        is_same = (usual, is_for_all) == (known.usual, known.is_for_all)
        if is_same and known.walked_at and now - known.walked_at < _WALK_EVERY:
            latest = page_of(sort="tmdate:desc")
            if _has_every_change(latest, known):
                yield _with_dates(known, latest, names)
                return
        known = StageDates(stage=known.stage, usual=usual, is_for_all=is_for_all, walked_at=now)
    while len(page := page_of(sort="id", after=known.cursor)) == PAGE_SIZE:
        yield (known := replace(_with_dates(known, page, names), cursor=page[-1]["id"]))
    yield replace(_with_dates(known, page, names), cursor=None)


def read_visible_dates(client: Client, names: VenueNames) -> dict[str, StageDates]:
    """Fetch the deadlines in the papers' invitations that an area chair can read, by stage name."""
    found = {}
    for stage, stage_names in names.stages.items():
        for name in stage_names:
            dates = StageDates(stage=stage, is_for_all=False)
            try:
                for page in client.pages(
                    _query(names, name), None, PAGE_SIZE, collection="invitations"
                ):
                    dates = _with_dates(dates, page, names)
            except OpenReviewError as error:
                if error.status not in (403, 404):
                    raise
            found[name] = dates
    return found


def _query(names: VenueNames, stage_name: str) -> dict[str, object]:
    """Return the query for the dates in the papers' own invitations of one stage."""
    stage, fields = names.invitation(stage_name), "id,duedate,expdate,tmdate"
    return {"invitation": stage, "domain": names.id, "expired": True, "select": fields}


def moved_papers(old: StageDates, new: StageDates) -> set[str]:
    """Return the numbers of the papers whose own deadline has changed."""
    return {_number(key) for key, _ in old.own.items() ^ new.own.items()}


class Calendar:
    """Looks up a paper's deadlines by its number."""

    def __init__(self, stages: Iterable[StageDates]) -> None:
        self._stages = [(stage, _by_number(stage)) for stage in stages]

    def deadlines_of(self, number: str) -> Deadlines:
        # Of several review stages the latest counts, so that nobody is chased early.
        dates: dict[str, datetime] = {}
        for stage, own in self._stages:
            for date in filter(None, own.get(number, [stage.usual] if stage.is_for_all else [])):
                dates[stage.stage] = max(date, dates.get(stage.stage, date))
        found = Deadlines(**dates)
        return found if _ends_the_discussion(found) else replace(found, discussion=None)


def _ends_the_discussion(dates: Deadlines) -> bool:
    """Tell whether the closing of comments marks the end of the discussion.

    It does not if it comes before the reviews are due, or after the meta-reviews or decisions.
    """
    if (end := dates.discussion) is None:
        return False
    before = filter(None, (dates.reviews, dates.rebuttal))
    after = filter(None, (dates.meta_reviews, dates.decisions))
    return max(before, default=end) <= end <= min(after, default=end)


def _by_number(stage: StageDates) -> dict[str, list[datetime | None]]:
    """Group the dates by paper. A paper has several if each review gets its own rebuttal."""
    dates = defaultdict(list)
    for key, date in stage.own.items():
        dates[_number(key)].append(date)
    return dates


def _number(key: str) -> str:
    return key.partition("/")[0]


def _selects_papers(parent: Json) -> bool:
    """Tell whether the stage is only for the papers with a certain answer, such as their track."""
    settings = parent.get("content")
    older_query = dig(settings, "source_submissions_query", "value")
    return bool(dig(settings, "source", "value", "content") or older_query)


def _date(invitation: Json) -> datetime | None:
    return time_of(invitation.get("duedate")) or time_of(invitation.get("expdate"))


def _has_every_change(latest: list[Json], known: StageDates) -> bool:
    return len(latest) < PAGE_SIZE or latest[-1].get("tmdate", 0) <= known.newest_change


def _with_dates(known: StageDates, invitations: list[Json], names: VenueNames) -> StageDates:
    """Return `known` with the dates of these papers' invitations added."""
    read = {one["id"].removeprefix(names.paper("")): _date(one) for one in invitations}
    own = {
        key: date
        for key, date in (known.own | read).items()
        if (date != known.usual or not known.is_for_all) and _number(key).isdecimal()
    }
    newest = max([known.newest_change, *(one.get("tmdate", 0) for one in invitations)])
    return replace(known, own=own, newest_change=newest)
