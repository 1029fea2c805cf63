"""The attention queue and the submission page."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ...core.report import QueueEntry, Report
from ...model.text.sentences_excerpts import are_read_whole, first_part
from ..triage.audit_flags import BREACHES, audit_findings_of, submission_name
from ..triage.ranking import Tier, count_reasons, tier
from .brief_quotes import BriefView, quoted_answer, quoted_reaction
from .exports_signal_columns import signal_columns
from .kept_parts import made_anew
from .reports_discussion import Discussion, writer_of
from .reports_queue_rows import QueueColumns, draw_rows, numbered
from .reports_rating_plot import rating_plot
from .review_text_review_text import quoted, quoted_finding, rendered_sections
from .summary import describe_line, describe_scale, summarize
from .templating import render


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
    kept: Callable[..., str] = made_anew,
    **extra: object,
) -> str:
    return render(
        template,
        report=report,
        kept=kept,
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
