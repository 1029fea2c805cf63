"""The attention queue and each submission's page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from ...core.acceptance import AcceptanceLine
from ...core.predictions import TextRating
from ...core.records import Comment, Role
from ...core.report import Report
from ...core.scales import Scale
from ...core.venue import Paper, Thread
from ...model.text.sentences import are_read_whole, first_part
from ..phrasing import number
from ..triage.audit_flags import BREACHES, audit_findings_of, submission_name
from ..triage.ranking import Urgency, count_reasons, tier
from .cases import explains_ethics
from .concerns import ConcernView
from .exports import SignalColumn, signal_columns
from .filters import QueueView, choices_for
from .review_text import (
    FlagPlaces,
    edits_since_rebuttal,
    quoted,
    quoted_finding,
    quoted_whole,
    rendered_sections,
)
from .summary import describe_line, describe_scale, summarize
from .today import today_for
from .visit import Args, Context, NotReadyError, Visit


@dataclass(frozen=True, slots=True, kw_only=True)
class QueueColumns:
    """Which of the queue's optional columns have anything to show."""

    has_tracks: bool
    has_area_chairs: bool
    has_acceptance: bool
    has_crossing: bool
    has_decisions: bool
    signals: Sequence[SignalColumn]


def queue_page(visit: Visit, args: Args) -> Context:
    ranked = visit.overview.ranked
    tracks, area_chairs = choices_for("track", ranked), choices_for("area_chair", ranked)
    columns = QueueColumns(
        has_tracks=len(tracks) > 1,
        has_area_chairs=len(area_chairs) > 1,
        has_acceptance=any(entry.p_accept is not None and entry.is_open for entry in ranked),
        has_crossing=any(entry.open_crossing for entry in ranked),
        has_decisions=any(entry.decision for entry in ranked),
        signals=signal_columns(ranked),
    )
    return {
        "overview": visit.overview,
        "rows": ranked,
        "view": QueueView(ranked, args),
        "columns": columns,
        "signals": columns.signals,
        "tier": tier,
        "tier_counts": Counter(map(tier, ranked)),
        "Urgency": Urgency,
        "reasons": count_reasons(ranked),
        "tracks": tracks,
        "subject_areas": choices_for("subject_area", ranked),
        "area_chairs": area_chairs,
        "review_count": sum(entry.reviews for entry in ranked),
        "today": today_for(visit.overview, visit.role, visit.viewer.pseudonyms),
        "notes": (),
        "problems": (),
    }


def submission_page(visit: Visit, args: Args) -> Context:
    for context in visit.from_reports(submission_context, [args["id"]]).values():
        return context
    raise NotReadyError("This submission's report is being made. Reload the page in a minute.")


def submission_context(report: Report) -> Context:
    return {
        "report": report,
        "summary": summarize(report),
        "scale_description": describe_scale(report),
        "line_description": describe_line(report),
        "concerns": ConcernView(report),
        "discussion": Discussion(report.paper),
        "edits": {thread.id: edits_since_rebuttal(thread) for thread in report.paper.threads},
        "explains_ethics": explains_ethics,
        "writer_of": writer_of,
        "aspects": _aspects(report),
        "rating_plot": rating_plot,
        "rendered_sections": rendered_sections,
        "flag_places": FlagPlaces(report),
        "quoted": quoted,
        "quoted_whole": quoted_whole,
        "quoted_finding": quoted_finding,
        "first_part": first_part,
        "are_read_whole": are_read_whole,
        "audit_findings_of": audit_findings_of,
        "submission_name": submission_name,
        "breaches": BREACHES,
    }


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
    """All comments on a submission, each once, in the order in which they were posted."""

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
        """Whether there is more to list than the authors' responses under the reviews."""
        return any(p.thread is None or p.comment.role is not Role.AUTHOR for p in self.posts)

    def post(self, comment: Comment) -> Post:
        return self._posts[comment.id]

    def parent(self, comment: Comment) -> Post | None:
        return self._posts.get(comment.parent_id or "")


def writer_of(comment: Comment) -> str:
    """Name who wrote a comment: a reviewer or chair by their signature, others by their role."""
    is_on_the_panel = comment.role in (Role.REVIEWER, Role.CHAIR)
    return comment.signature if is_on_the_panel and comment.signature else _WRITERS[comment.role]


_MARGIN, _LENGTH = 14, 312
_MOST_TICKS = 11


def rating_plot(
    scale: Scale, thread: Thread, implied: TextRating | None, line: AcceptanceLine | None
) -> Markup:
    """Draw one review on the venue's scale. Shapes carry the meaning, so it reads in grey too."""
    shapes, fold = [_axis(scale)], "" if implied and implied.flagged else " estimate"
    if implied:
        low, high = _x(scale, implied.low), _x(scale, implied.high)
        shapes.append(f'<path class="interval{fold}" d="M{low} 14H{high}"/>')
    if line:
        shapes.append(f'<path class="line" d="M{_x(scale, line.mean)} 0V27"/>')
    if thread.change and (earlier := thread.rating_before) is not None:
        shapes.append(f'<circle class="earlier" cx="{_x(scale, earlier)}" cy="14" r="6.5"/>')
    if (given := thread.review.rating) is not None:
        shapes.append(f'<circle class="given" cx="{_x(scale, given)}" cy="14" r="7.5"/>')
    if implied:
        middle = _x(scale, implied.expected)
        shapes.append(f'<path class="implied{fold}" d="M{middle} 8l6 6-6 6-6-6z"/>')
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


def _aspects(report: Report) -> list[str]:
    """List the form's other scores that any of the reviews has, in the form's order."""
    reviews = (thread.review for thread in report.paper.threads)
    return list(dict.fromkeys(name for r in reviews for name in (*r.aspects, *r.aspect_words)))
