"""Renders the attention queue and each submission's page."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from markupsafe import Markup

from ...core.acceptance import AcceptanceLine
from ...core.predictions import TextRating
from ...core.recall import DecodedCache
from ...core.records import Comment, Role
from ...core.report import QueueEntry, Report
from ...core.scales import Scale
from ...core.venue import Paper, Thread
from ...model.text.sentences import are_read_whole, first_part
from ..phrasing import number
from ..triage.audit_flags import BREACHES, audit_findings_of, submission_name
from ..triage.ranking import Tier, count_reasons, tier
from .brief_quotes import BriefView, quoted_answer, quoted_reaction
from .exports import SignalColumn, signal_columns
from .review_text import quoted, quoted_finding, rendered_sections
from .summary import describe_line, describe_scale, summarize
from .templating import environment, render

# The queue's rows as HTML. Drawing 20,000 takes seconds, so the service keeps them.

DrawnRow = tuple[Markup, Markup]
"""What comes before the row's priority, and what comes after it."""

_DRAWN: DecodedCache[DrawnRow] = DecodedCache()
_WORTH_KEEPING = 1_000


@dataclass(frozen=True, slots=True, kw_only=True)
class QueueColumns:
    has_tracks: bool
    has_area_chairs: bool
    has_acceptance: bool
    has_crossing: bool
    has_decisions: bool
    signals: Sequence[SignalColumn]


def draw_rows(
    ranked: Sequence[QueueEntry], columns: QueueColumns, address_of: Callable[[str], str]
) -> list[DrawnRow]:
    macros = vars(environment().get_template("reports/queue_row.html").module)
    entries = {entry.submission_id: entry for entry in ranked}

    def draw(ids: list[str]) -> dict[str, DrawnRow]:
        return {id: draw_row(entries[id]) for id in ids}

    def draw_row(entry: QueueEntry) -> DrawnRow:
        own_tier, address = tier(entry), address_of(entry.submission_id)
        # Jinja's own joins would take a quarter of the time.
        reasons = " ".join([flag.reason for flag in entry.flags])
        ratings = ", ".join(map(number, sorted(entry.ratings)))
        chairs = entry.workflow.area_chairs + entry.workflow.senior_area_chairs
        people = " ".join([chair.name for chair in chairs])
        return (
            macros["opening"](entry, own_tier, reasons, people),
            macros["cells"](entry, own_tier, address, ratings, columns),
        )

    if len(ranked) < _WORTH_KEEPING:
        return list(map(draw_row, ranked))
    # One address stands for them all, since they differ only in the submission's id.
    scope = repr(columns), address_of(min(entries))
    cache_keys = {id: (entry,) for id, entry in entries.items()}
    return list(_DRAWN.values(scope, cache_keys, draw).values())


def numbered(rows: Sequence[DrawnRow], first: int) -> Markup:
    return Markup(
        "".join(
            f'{opening}<td class="rank" data-value="{priority}">{priority}</td>{cells}'
            for priority, (opening, cells) in enumerate(rows, start=first)
        )
    )


_WRITERS = {
    Role.AUTHOR: "Authors",
    Role.REVIEWER: "A reviewer",
    Role.CHAIR: "A chair",
    Role.PUBLIC: "Public comment",
}


@dataclass(frozen=True, slots=True)
class Post:
    comment: Comment
    anchor: str
    thread: Thread | None
    """The review under which it stands in full. None for one on the submission itself."""


class Discussion:
    def __init__(self, paper: Paper) -> None:
        placed: dict[str, tuple[Comment, Thread | None]] = {}
        for thread in paper.threads:
            for comment in (*thread.direct_responses, *thread.discussion):
                placed.setdefault(comment.id, (comment, thread))
        for comment in (*paper.general_responses, *paper.other_comments):
            placed.setdefault(comment.id, (comment, None))
        in_order = sorted(placed.values(), key=lambda pair: (pair[0].posted, pair[0].id))
        self._posts = {
            comment.id: Post(comment, f"comment-{number}", thread)
            for number, (comment, thread) in enumerate(in_order, start=1)
        }
        self.posts = list(self._posts.values())

    @property
    def is_worth_listing(self) -> bool:
        """One response under each review, and nothing else, has no order to show."""
        return any(p.thread is None or p.comment.role is not Role.AUTHOR for p in self.posts)

    def post(self, comment: Comment) -> Post:
        return self._posts[comment.id]

    def parent(self, comment: Comment) -> Post | None:
        return self._posts.get(comment.parent_id or "")


def writer_of(comment: Comment) -> str:
    """Authors and members of the public who sign by name have a reviewer's kind of alias."""
    is_on_the_panel = comment.role in (Role.REVIEWER, Role.CHAIR)
    return comment.signature if is_on_the_panel and comment.signature else _WRITERS[comment.role]


# One review on the venue's scale. Shapes carry the meaning, so the plot reads the same in grey.
#
# It holds only numbers, and as a template it took a sixth of the time of a page that is made again.

_MARGIN, _LENGTH = 14, 312
_MOST_TICKS = 11


def rating_plot(
    scale: Scale, thread: Thread, implied: TextRating | None, line: AcceptanceLine | None
) -> Markup:
    shapes = [_axis(scale)]
    if implied:
        low, high = _x(scale, implied.low), _x(scale, implied.high)
        shapes.append(f'<path class="interval" d="M{low} 14H{high}"/>')
    if line:
        shapes.append(f'<path class="line" d="M{_x(scale, line.mean)} 0V27"/>')
    if thread.change and (earlier := thread.rating_before) is not None:
        shapes.append(f'<circle class="earlier" cx="{_x(scale, earlier)}" cy="14" r="6.5"/>')
    if (given := thread.review.rating) is not None:
        shapes.append(f'<circle class="given" cx="{_x(scale, given)}" cy="14" r="7.5"/>')
    if implied:
        shapes.append(f'<path class="implied" d="M{_x(scale, implied.expected)} 8l6 6-6 6-6-6z"/>')
    frame = 'class="rating-plot" viewBox="0 0 340 40" aria-hidden="true"'
    return Markup(f"<svg {frame}>\n{''.join(shapes)}</svg>\n")


@lru_cache(maxsize=16)
def _axis(scale: Scale) -> str:
    values = scale.values if len(scale.values) <= _MOST_TICKS else (scale.low, scale.high)
    ticks = (f'<text x="{_x(scale, value)}" y="37">{number(value)}</text>' for value in values)
    return f'<path class="axis" d="M{_MARGIN} 14H{_MARGIN + _LENGTH}"/>\n{"".join(ticks)}'


def _x(scale: Scale, value: float) -> float:
    low = scale.low
    return round(_MARGIN + _LENGTH * (min(max(value, low), scale.high) - low) / scale.span, 1)


@dataclass(frozen=True, slots=True)
class PageUrls:
    """Where things are, as seen from the page being rendered."""

    assets: str
    queue: str
    submission: Callable[[str], str]
    pages: Mapping[str, str] = field(default_factory=dict)
    """The venue's other pages that this reader has, by their names in the navigation bar."""


def render_queue(
    venue_name: str,
    ranked: Sequence[QueueEntry],
    urls: PageUrls,
    *,
    notes: Sequence[str] = (),
    problems: Sequence[str] = (),
    downloads: Mapping[str, str] | None = None,
    template: str = "reports/queue.html",
    **extra: object,
) -> str:
    """Every count on the page comes from `ranked`, so it shows nothing that was left out of it.

    `downloads` are the addresses of the tables, by their file names.
    """
    tiers = [tier(entry) for entry in ranked]
    tracks, area_chairs = sorted({entry.track for entry in ranked} - {""}), _area_chairs(ranked)
    columns = QueueColumns(
        has_tracks=len(tracks) > 1,
        has_area_chairs=len(area_chairs) > 1,
        has_acceptance=any(entry.p_accept is not None for entry in ranked),
        has_crossing=any(entry.open_crossing for entry in ranked),
        has_decisions=any(entry.decision for entry in ranked),
        signals=signal_columns(ranked),
    )
    return render(
        template,
        venue_name=venue_name,
        rows=ranked,
        drawn_rows=draw_rows(ranked, columns, urls.submission),
        numbered=numbered,
        columns=columns,
        tier_counts=Counter(tiers),
        Tier=Tier,
        reasons=count_reasons(ranked),
        tracks=tracks,
        area_chairs=area_chairs,
        review_count=sum(entry.reviews for entry in ranked),
        signals=columns.signals,
        notes=notes,
        problems=problems,
        downloads=downloads or {},
        urls=urls,
        **extra,
    )


def render_submission(
    report: Report,
    urls: PageUrls,
    *,
    template: str = "reports/submission.html",
    **extra: object,
) -> str:
    return render(
        template,
        report=report,
        summary=summarize(report),
        scale_description=describe_scale(report),
        line_description=describe_line(report),
        brief_view=BriefView(report),
        discussion=Discussion(report.paper),
        writer_of=writer_of,
        aspects=_aspects(report),
        rating_plot=rating_plot,
        rendered_sections=rendered_sections,
        quoted=quoted,
        quoted_answer=quoted_answer,
        quoted_reaction=quoted_reaction,
        quoted_finding=quoted_finding,
        first_part=first_part,
        are_read_whole=are_read_whole,
        audit_findings_of=audit_findings_of,
        submission_name=submission_name,
        breaches=BREACHES,
        urls=urls,
        **extra,
    )


def _area_chairs(entries: Sequence[QueueEntry]) -> list[str]:
    chairs = (chair for entry in entries for chair in entry.workflow.area_chairs)
    names = {chair.name for chair in chairs if chair.name and not chair.is_secondary}
    return sorted(names, key=str.casefold)


def _aspects(report: Report) -> list[str]:
    """The form's other scores that any of the reviews has, in the form's order."""
    reviews = (thread.review for thread in report.paper.threads)
    return list(dict.fromkeys(name for r in reviews for name in (*r.aspects, *r.aspect_words)))
