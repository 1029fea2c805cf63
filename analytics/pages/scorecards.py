"""The reviewers' scorecards, as pages and as `reviewers.csv`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from ..progress.scorecards import (
    REVIEWS_TO_TELL,
    MedianReview,
    PanelWork,
    ReviewerStanding,
    Scorecard,
    Timing,
    panel_work_of,
    scorecards_of,
)
from ..triage.reviewer_bias import Leniency, leniencies_among
from .exports import ExportTable, Row
from .visit import Args, Context, ListPage, Visit, choice, page_number

CARDS_A_PAGE = 100


class ReviewerList(StrEnum):
    THANKS = "thanks"
    LOOK = "look"
    ALL = "all"

    @property
    def label(self) -> str:
        return {"thanks": "Candidates for thanks", "look": "To look into", "all": "Everyone"}[self]


class Scorecards:
    """Every reviewer's card, counted from `panels` alone, so that hidden papers leave no trace."""

    def __init__(self, panels: Sequence[PanelWork | None], now: datetime | None) -> None:
        self.is_awaited = None in panels
        """Some reports were made before the venue turned scorecards on."""
        # In the order of the submissions' numbers, the cards rank nobody.
        self._panels = sorted(filter(None, panels), key=lambda p: (p.number or 0, p.submission_id))
        self.usual = MedianReview.among(self._panels)
        self.cards = scorecards_of(self._panels, self.usual, now)
        self.standings = {card.id: card.standing() for card in self.cards}
        thanks, look = (
            [card for card in self.cards if self.standings[card.id] is standing]
            for standing in (ReviewerStanding.THANKS, ReviewerStanding.LOOK)
        )
        self.reviewer_lists = {
            ReviewerList.THANKS: sorted(
                thanks, key=lambda card: (-sum(card.grades), -card.full_reviews)
            ),
            ReviewerList.LOOK: sorted(look, key=_gravest_first),
            ReviewerList.ALL: self.cards,
        }

    @property
    def too_few(self) -> int:
        return list(self.standings.values()).count(ReviewerStanding.TOO_FEW)

    @cached_property
    def leniencies(self) -> dict[str, Leniency]:
        """Each reviewer's leniency, on the scale on which they have rated most."""
        ratings: dict[str, list[tuple[str, str, str, float]]] = defaultdict(list)
        variances = {}
        for panel in self._panels:
            if panel.variances:
                variances[panel.scale_id] = panel.variances
                ratings[panel.scale_id] += [
                    (panel.submission_id, panel.track, one.reviewer_id, panel.direction * rating)
                    for one in panel.reviews
                    if one.facts and (rating := one.facts.rating) is not None
                ]
        best: dict[str, Leniency] = {}
        for scale_id in filter(ratings.get, variances):
            for id, one in leniencies_among(ratings[scale_id], variances[scale_id]).items():
                if id not in best or one.reviews > best[id].reviews:
                    best[id] = one
        return best

    def list_page(self, reviewer_list: ReviewerList, number: int) -> ListPage[Scorecard]:
        return ListPage(self.reviewer_lists[reviewer_list], number, CARDS_A_PAGE)

    def first_reviewer_list(self) -> ReviewerList:
        return next(filter(self.reviewer_lists.get, ReviewerList), ReviewerList.ALL)


def scorecards_page(visit: Visit, args: Args) -> Context:
    scorecards = visit.once(_scorecards_in)
    reviewer_list = choice(ReviewerList, args.get("list")) or scorecards.first_reviewer_list()
    return {
        "scorecards": scorecards,
        "reviewer_list": reviewer_list,
        "list_page": scorecards.list_page(reviewer_list, page_number(args)),
        "show_names": visit.config.show_names,
        "reviews_to_tell": REVIEWS_TO_TELL,
        "ReviewerList": ReviewerList,
        "Standing": ReviewerStanding,
        "Timing": Timing,
    }


def scorecards_variants(visit: Visit) -> Iterator[Args]:
    scorecards = visit.once(_scorecards_in)
    for reviewer_list in ReviewerList if scorecards.cards else ():
        for number in range(1, scorecards.list_page(reviewer_list, 1).last + 1):
            yield {"list": reviewer_list, "page": str(number)}


def scorecards_download(visit: Visit) -> ExportTable:
    return scorecards_table(visit.once(_scorecards_in), show_names=visit.config.show_names)


def _scorecards_in(visit: Visit) -> Scorecards:
    return Scorecards(list(visit.each_report(panel_work_of)), visit.now)


def _gravest_first(card: Scorecard) -> tuple[int, int]:
    return -card.grave_findings(), -sum(card.patterns().values())


COLUMNS = (
    *("reviewer", "email", "list", "submissions", "reviews"),
    *("on_time", "late", "overdue", "excused", "full_reviews", "responses", "replies"),
    *("graded_above", "graded_as_expected", "graded_below", "findings"),
    *("leniency", "leniency_low", "leniency_high"),
)


def scorecards_table(scorecards: Scorecards, *, show_names: bool) -> ExportTable:
    rows = [_row(card, scorecards, show_names) for card in scorecards.cards]
    return ExportTable("reviewers", COLUMNS, rows)


def _row(card: Scorecard, scorecards: Scorecards, show_names: bool) -> Row:
    first, grades = card.assignments[0], card.grades
    label = f"{first.review.signature or 'A reviewer'} on {first.panel.submission_id}"
    row: Row = dict.fromkeys(COLUMNS) | {
        "reviewer": (show_names and card.name) or label,
        "email": card.email if show_names else None,
        "list": scorecards.standings[card.id],
        "submissions": ";".join(assignment.panel.submission_id for assignment in card.assignments),
        "reviews": len(card.reviews),
        "full_reviews": card.full_reviews if scorecards.usual.words else None,
        "responses": len(card.replies),
        "replies": sum(card.replies),
        "graded_above": grades.count(1),
        "graded_as_expected": grades.count(0),
        "graded_below": grades.count(-1),
        "findings": ";".join(finding for facts in card.reviews for finding in facts.findings),
    }
    if card.timed(Timing.UNTIMED) < len(card.assignments):
        row["on_time"], row["late"] = card.timed(Timing.ON_TIME), card.timed(Timing.LATE)
        row["overdue"], row["excused"] = card.timed(Timing.MISSING), card.timed(Timing.EXCUSED)
    leniency = scorecards.leniencies.get(card.id)
    if leniency and leniency.reviews >= REVIEWS_TO_TELL:
        for column, errors in (("leniency", 0), ("leniency_low", -1.96), ("leniency_high", 1.96)):
            row[column] = round(leniency.offset + errors * leniency.error, 2)
    return row
