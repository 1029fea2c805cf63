"""A chair's digest: what they must do next, and what has changed since their last one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, delete, select

from ...analytics import phrasing
from ...analytics.pages.templating import render
from ...analytics.pages.today import Today
from ...analytics.phrasing import counted, number
from ...analytics.triage.ranking import Urgency, tier
from ...core import codec
from ...core.config import DigestConfig
from ...core.db.rows import from_row, save_row, save_rows
from ...core.db.schema import digest_opt_outs, last_digests, sent_digests
from ...core.records import Status
from ...core.report import Flag, QueueEntry
from .chair_view import ChairQueue, ChairView, venue_title
from .mail import Mail
from .notes_and_questions import question_news
from .urls import ServiceUrls, page_path, venue_slug

TIMER = "digest"
_MOST_LISTED = 25
_DIGESTS_KEPT = 14
_STATUS_NEWS = {
    Status.ACTIVE: "Back in review.",
    Status.WITHDRAWN: "Withdrawn.",
    Status.DESK_REJECTED: "Desk-rejected.",
}


@dataclass(frozen=True, slots=True)
class EntrySnapshot:
    """The part of a queue entry whose change is news."""

    ratings: tuple[float, ...] = ()
    reviews: int = 0
    decision: str = ""
    status: Status = Status.ACTIVE
    flags: dict[str, str] = field(default_factory=dict)
    """Each reason with its evidence."""
    wordings: dict[str, str] = field(default_factory=dict)
    """A digest of each review's text, by its id, from which an edit is noticed."""
    asks: tuple[str, ...] = ()
    """The keys of the news about chairs' questions."""

    @classmethod
    def of(cls, entry: QueueEntry, questions: tuple[str, ...] = ()) -> "EntrySnapshot":
        flags = {flag.reasons[0].value: flag.evidence for flag in entry.flags}
        return cls(
            entry.ratings,
            entry.reviews,
            entry.decision,
            entry.status,
            flags,
            entry.wordings,
            questions,
        )


@dataclass(frozen=True, slots=True)
class LastDigest:
    """How things stood in a chair's last digest. It is stored only once that has been sent."""

    standings: dict[str, EntrySnapshot] = field(default_factory=dict)
    digests: int = 0
    """How many the chair has had."""
    steps: dict[str, int] = field(default_factory=dict)
    """The count of each thing that was to be done, by its name."""


@dataclass(frozen=True, slots=True)
class _Sent:
    """A digest that has gone out. Its news is worked out anew, from what the chair may see now."""

    earlier: dict[str, EntrySnapshot]
    """How each submission with news had stood before, in the digest's order."""


@dataclass(frozen=True, slots=True)
class DigestItem:
    entry: QueueEntry
    before: EntrySnapshot
    changes: list[str]
    flags: list[Flag]
    """Those that are new, or whose evidence is."""
    is_personal: bool = False
    """A colleague has put a question to this chair, or has answered theirs."""

    @property
    def name(self) -> str:
        label = self.entry.submission_id if self.entry.number is None else f"#{self.entry.number}"
        return f"{label} {self.entry.title}".strip()

    @property
    def is_urgent(self) -> bool:
        return tier(self.entry) is Urgency.FIRST


@dataclass(frozen=True, slots=True, kw_only=True)
class Digest:
    venue: str
    title: str
    chair_id: str
    items: list[DigestItem]
    """Most urgent first. Empty where the only news is that more has to be done."""
    told: LastDigest
    today: Today | None = None
    """Its addresses are paths, without the service's own."""

    @property
    def listed(self) -> list[DigestItem]:
        return self.items[:_MOST_LISTED]

    @property
    def unlisted(self) -> int:
        return len(self.items) - len(self.listed)

    @property
    def path(self) -> str:
        """The page that has all its news, once it has been sent."""
        return page_path(venue_slug(self.venue), "digest", number=self.told.digests)

    @property
    def headline(self) -> str:
        if not self.items:
            return "more to chase"
        urgent = sum(item.is_urgent for item in self.items)
        news = f"news on {counted(len(self.items), 'submission')}"
        return f"{news}, {urgent:,} to look at first" if urgent else news

    @property
    def subject(self) -> str:
        return " ".join(f"{self.title}: {self.headline}".split())

    @property
    def lead(self) -> str:
        since = "Since your last digest" if self.told.digests > 1 else "Your first digest"
        return f"{since}: {self.headline}."

    def as_mail(self, addresses: ServiceUrls) -> Mail:
        opt_out = addresses.opt_out(self.venue, self.chair_id)
        context = {"digest": self, "addresses": addresses, "opt_out": opt_out}
        return Mail(
            id=codec.digest(opt_out.encode() + codec.encode(self.told)),
            subject=self.subject,
            text=render("mail/digest.txt", **context),
            html=render("mail/digest.html", **context),
            opt_out=opt_out,
        )

    def as_openreview_message(self, addresses: ServiceUrls) -> tuple[str, str]:
        """Return a subject and a text that only point to the digest's page.

        Every program chair can look up the venue's messages, also one who is not on the roster and
        whose conflicts are unknown. So it holds nothing of any submission, and no opt-out link.
        """
        title, link = " ".join(self.title.split()), addresses.base + self.path
        name = phrasing.escape_markdown(title)
        text = f"There is news for you as a chair of {name}. Read it at <{link}>."
        return f"{title}: your digest", f"{text}\n\nYou can turn these messages off there."


def build_digest(connection: Connection, chair_view: ChairView, queue: ChairQueue) -> Digest | None:
    """Return the digest that this chair would get now, or None if there is nothing to tell."""
    told = last_digest(connection, chair_view)
    questions = question_news(connection, chair_view)
    news = _news(queue.ranked, told.standings, questions)
    today = chair_view.today(queue)
    steps = {step.name: step.count for step in today.steps}
    # A deadline passes without any note being posted, and that is news too.
    if not news and all(count <= told.steps.get(name, 0) for name, count in steps.items()):
        return None
    # What was told of a report that is being made anew must not be told again as news.
    standings = {id: told.standings[id] for id in sorted(queue.awaited & told.standings.keys())}
    standings |= {
        e.submission_id: EntrySnapshot.of(e, (*questions.get(e.submission_id, ()),))
        for e in queue.ranked
    }
    return Digest(
        venue=chair_view.venue,
        title=venue_title(connection, chair_view.venue),
        chair_id=chair_view.chair.id,
        items=sorted(news, key=lambda item: not item.is_personal),
        told=LastDigest(standings, told.digests + 1, steps),
        today=today,
    )


def record_sent(connection: Connection, digest: Digest) -> None:
    """Note what the chair has been told, and keep the digest for its page."""
    key, number = {"venue": digest.venue, "chair_id": digest.chair_id}, digest.told.digests
    save_row(connection, last_digests, digest.told, **key)
    earlier = {item.entry.submission_id: item.before for item in digest.items}
    save_row(connection, sent_digests, _Sent(earlier), number=number, **key)
    connection.execute(delete(sent_digests).filter_by(number=number - _DIGESTS_KEPT, **key))


def news_of_sent_digest(
    connection: Connection, chair_view: ChairView, queue: ChairQueue, number: int
) -> list[DigestItem] | None:
    """Return all the news of a digest, brought up to date. None if the digest is no longer kept."""
    if not 0 < number <= last_digest(connection, chair_view).digests:
        return None
    key = {"venue": chair_view.venue, "chair_id": chair_view.chair.id, "number": number}
    if (row := connection.execute(select(sent_digests).filter_by(**key)).first()) is None:
        return None
    earlier = from_row(_Sent, row).earlier
    entries = {e.submission_id: e for e in queue.ranked}
    visible = (entries[id] for id in earlier if id in entries)
    return _news(visible, earlier, question_news(connection, chair_view))


def last_digest(connection: Connection, chair_view: ChairView) -> LastDigest:
    query = select(last_digests).filter_by(venue=chair_view.venue, chair_id=chair_view.chair.id)
    row = connection.execute(query).first()
    return from_row(LastDigest, row) if row else LastDigest()


def opted_out(connection: Connection, venue: str) -> set[str]:
    """Return the ids of the chairs who want no digests from this venue."""
    return set(connection.scalars(select(digest_opt_outs.c.chair_id).filter_by(venue=venue)))


def set_digests_wanted(connection: Connection, venue: str, chair_id: str, wanted: bool) -> None:
    key = {"venue": venue, "chair_id": chair_id}
    if wanted:
        connection.execute(delete(digest_opt_outs).filter_by(**key))
    else:
        save_rows(connection, digest_opt_outs, [key])


def next_digest_time(config: DigestConfig, after: datetime) -> datetime | None:
    today = after.astimezone(config.time_zone).date()
    moments = (
        datetime.combine(today + timedelta(days=days), at, config.time_zone).astimezone(UTC)
        for days in (0, 1, 2)
        for at in config.at
    )
    return min((moment for moment in moments if moment > after), default=None)


def _news(
    entries: Iterable[QueueEntry],
    earlier: Mapping[str, EntrySnapshot],
    questions: Mapping[str, dict[str, str]],
) -> list[DigestItem]:
    """Compare the entries with their earlier state, and return an item for each that has news."""
    items = (
        _item(e, earlier.get(e.submission_id, EntrySnapshot()), questions.get(e.submission_id, {}))
        for e in entries
    )
    return [item for item in items if item.changes or item.flags]


def _item(entry: QueueEntry, before: EntrySnapshot, questions: dict[str, str]) -> DigestItem:
    changes = [sentence for key, sentence in questions.items() if key not in before.asks]
    is_personal = bool(changes)
    # Going by ids notices a review that another has replaced. The counts serve where none are kept.
    gone = before.wordings.keys() - entry.wordings.keys() if entry.wordings else ()
    removed = max(len(gone), before.reviews - entry.reviews)
    if added := entry.reviews - before.reviews + removed:
        changes.append(f"{counted(added, 'new review')}.")
    if removed:
        changes.append(f"{counted(removed, 'review')} removed.")
    if edited := [id for id, now in entry.wordings.items() if before.wordings.get(id, now) != now]:
        writers = dict(zip(entry.wordings, entry.reviewers, strict=True))
        names = phrasing.listed(writers[id] or "A reviewer" for id in edited)
        changes.append(f"{names} edited their {'review' if len(edited) == 1 else 'reviews'}.")
    if entry.ratings != before.ratings:
        earlier = f" (were {_ratings(before.ratings)})" if before.ratings else ""
        changes.append(f"Ratings: {_ratings(entry.ratings)}{earlier}.")
    if entry.decision != before.decision:
        changes.append(f"Decision: {entry.decision or 'no longer shown'}.")
    if entry.status != before.status:
        changes.append(_STATUS_NEWS[entry.status])
    flags = [flag for flag in entry.flags if before.flags.get(flag.reasons[0]) != flag.evidence]
    return DigestItem(entry, before, changes, flags, is_personal)


def _ratings(ratings: tuple[float, ...]) -> str:
    return ", ".join(map(number, ratings)) or "none"
