"""Which submissions a decision meeting should discuss, in what order, and why.

Nothing here goes by a flag's weight or by an estimate of acceptance. The order is one of business,
and says nothing of what should be decided.
"""

from enum import IntEnum
from statistics import fmean
from typing import NamedTuple

from ...core.acceptance import AcceptanceLine
from ...core.report import Flag, QueueEntry, Reason, WorksheetFacts
from ...core.workflow import Side
from ..phrasing import counted, listed, number

_AGAINST_THE_PAPER = (Reason.POLICY_VIOLATION, Reason.ETHICS_FLAG)
_AGAINST_A_RATING = (
    Reason.WRONG_PAPER,
    Reason.COPIED,
    Reason.DECLINED,
    Reason.PROMISE_NOT_KEPT,
    Reason.RATING_OFF_SCALE,
    Reason.CHATBOT_RESIDUE,
    Reason.REPORTED,
)
# These only say where a submission lies against the line, which the worksheet says itself.
_RESTATED = frozenset({Reason.BORDERLINE, Reason.MAY_CROSS, Reason.UNUSUAL_PANEL})
# A rating that is this share of the scale away from the line makes a champion or an opponent.
_TAKES_A_SIDE = 0.2
# Ratings that differ by this share of the scale are a reason for doubt.
_FAR_APART = 0.5
# The share of the scale by which one reviewer might well have rated otherwise.
_SECOND_THOUGHTS = 0.25


class AgendaTopic(IntEnum):
    """Why a submission is on the agenda, in the order of the meeting.

    Whatever can free or take a place comes before the tied submissions.
    """

    FINDING = 1
    DISPUTE = 2
    VOTES = 3
    TIED_RECOMMENDED = 4
    TIED_CHAMPIONED = 5
    TIED_LUKEWARM = 6
    TIED_ADVISED_AGAINST = 7
    NEAR_IN_DOUBT = 8
    NEAR = 9

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    AgendaTopic.FINDING: "A finding to settle first",
    AgendaTopic.DISPUTE: "The recommendation and the ratings disagree",
    AgendaTopic.VOTES: "The final votes and the ratings disagree",
    AgendaTopic.TIED_RECOMMENDED: "Tied, and recommended for acceptance",
    AgendaTopic.TIED_CHAMPIONED: "Tied, with a champion",
    AgendaTopic.TIED_LUKEWARM: "Tied, with no champion",
    AgendaTopic.TIED_ADVISED_AGAINST: "Tied, and recommended for rejection",
    AgendaTopic.NEAR_IN_DOUBT: "Near the line, and the ratings may mislead",
    AgendaTopic.NEAR: "Near the line, with no recommendation",
}


class RatedEntry(NamedTuple):
    """A rated submission, with the acceptance line of its pool."""

    entry: QueueEntry
    placing: WorksheetFacts
    line: AcceptanceLine
    mean: float
    side: Side
    is_near: bool
    """It lies in the borderline band."""

    @property
    def is_clear(self) -> bool:
        """Whether it is outside the band, and one reviewer's change couldn't reach the line."""
        gap = abs(self.past_the_line(self.mean)) * len(self.entry.ratings)
        return not self.is_near and round(gap, 4) > _SECOND_THOUGHTS

    @property
    def where(self) -> str:
        if self.side is Side.TIED:
            return "on the line"
        return f"{self.side} the line" if self.is_clear else f"just {self.side} the line"

    @property
    def worst_to_best(self) -> list[float]:
        return sorted(self.entry.ratings, reverse=self.line.direction < 0)

    def merit(self) -> tuple[float, ...]:
        """Return a sort key that puts the better rated first. Each further figure breaks ties."""
        panel, ratings = self.placing.panel, self.worst_to_best
        surest = self.placing.surest_ratings or ratings
        calibrated = round(panel.calibrated_mean if panel and panel.lean else self.mean, 1)
        figures = (
            round(self.mean, 6),
            calibrated,
            ratings[-1],
            sum(surest) / len(surest),
            ratings[0],
        )
        return (*(-self.line.direction * figure for figure in figures), -len(ratings))

    def past_the_line(self, rating: float) -> float:
        """Return how far a rating exceeds the line, as a share of the scale. Short is negative."""
        return round(self.line.direction * (rating - self.line.mean) / self.placing.span, 6)


def unsettled_flags(entry: QueueEntry) -> tuple[Flag, ...]:
    """Return the open flags, and those that only a chair whom the reader oversees has handled."""
    return (*entry.flags, *entry.handled_below)


def shown_flags(entry: QueueEntry) -> list[Flag]:
    """Return the flags that the worksheet shows, in the order of `Reason`."""
    flags = (flag for flag in unsettled_flags(entry) if flag.reason not in _RESTATED)
    return sorted(flags, key=lambda flag: list(Reason).index(flag.reason))


def agenda_item_of(rated: RatedEntry) -> tuple[AgendaTopic, str] | None:
    """Return the first topic that applies, with its reason. None if there is nothing to discuss."""
    business = _business_without_votes(rated)
    accept, reject = rated.placing.final_votes
    if not accept and not reject:
        return business
    votes = f"The final votes are {accept} to accept and {reject} to reject."
    # The ratings are from before the rebuttal, so they hold only if most of the votes agree.
    votes_agree = accept > reject if rated.side is Side.ABOVE else reject > accept
    if not votes_agree and (business is None or business[0] is AgendaTopic.NEAR):
        return AgendaTopic.VOTES, f"It is {rated.where}. {votes}"
    return business and (business[0], f"{business[1]} {votes}")


def _business_without_votes(rated: RatedEntry) -> tuple[AgendaTopic, str] | None:
    if why := _finding(rated):
        return AgendaTopic.FINDING, why
    is_recommended = rated.placing.is_recommended
    if rated.side is Side.TIED:
        return _in_the_tie(rated)
    if is_recommended is not None and is_recommended != (rated.side is Side.ABOVE):
        advice = "acceptance" if is_recommended else "rejection"
        return AgendaTopic.DISPUTE, f"It is {rated.where}, and the meta-review recommends {advice}."
    if not rated.is_near:
        return None
    if doubts := _doubts(rated):
        return AgendaTopic.NEAR_IN_DOUBT, f"It is {rated.where}, but {listed(doubts)}."
    if is_recommended is None:
        gap = number(abs(rated.mean - rated.line.mean))
        return AgendaTopic.NEAR, f"It is only {gap} {rated.side} the line."
    return None


def _finding(rated: RatedEntry) -> str:
    """Describe a flag that could change the submission's outcome. Empty if there is none."""
    flags = {flag.reason: flag.text for flag in unsettled_flags(rated.entry)}
    found = [flags[reason] for reason in _AGAINST_THE_PAPER if reason in flags]
    if found and (rated.side is not Side.BELOW or rated.is_near):
        return f"It is {rated.where}. {found[0]}"
    found = [flags[reason] for reason in _AGAINST_A_RATING if reason in flags]
    if found and (rated.is_near or _hangs_on_one_rating(rated)):
        return f"It is {rated.where}, and one rating could change that. {found[0]}"
    return ""


def _hangs_on_one_rating(rated: RatedEntry) -> bool:
    """Tell whether it would leave its side of the line without its most extreme rating."""
    ratings = rated.worst_to_best
    rest = ratings[:-1] if rated.side is Side.ABOVE else ratings[1:]
    return not rest or rated.line.side_of(fmean(rest)) is not rated.side


def _in_the_tie(rated: RatedEntry) -> tuple[AgendaTopic, str]:
    ratings = rated.worst_to_best
    best, worst = number(ratings[-1]), number(ratings[0])
    has_champion = rated.past_the_line(ratings[-1]) >= _TAKES_A_SIDE
    has_opponent = rated.past_the_line(ratings[0]) <= -_TAKES_A_SIDE
    why = {
        (True, True): f"It has a champion, at {best}, and an opponent, at {worst}.",
        (True, False): f"It has a champion, at {best}, and no firm opponent.",
        (False, True): f"It has an opponent, at {worst}, and no rating better than {best}.",
        (False, False): "No rating is far from the line.",
    }[has_champion, has_opponent]
    if (surest := rated.placing.surest_ratings) and best != worst:
        who = "reviewer" if len(surest) == 1 else "reviewers"
        why += f" The most confident {who} gave {listed(map(number, surest))}."
    if (is_recommended := rated.placing.is_recommended) is None:
        return (AgendaTopic.TIED_CHAMPIONED if has_champion else AgendaTopic.TIED_LUKEWARM), why
    return (
        AgendaTopic.TIED_RECOMMENDED if is_recommended else AgendaTopic.TIED_ADVISED_AGAINST
    ), why


def _doubts(rated: RatedEntry) -> list[str]:
    """List the reasons not to trust the side on which the mean rating puts it."""
    doubts, panel, ratings = [], rated.placing.panel, rated.worst_to_best
    if panel and panel.lean and rated.line.side_of(panel.calibrated_mean) is not rated.side:
        calibrated = number(panel.calibrated_mean, 1)
        doubts.append(f"its reviewers are {panel.lean}, and average ones would give {calibrated}")
    if abs(ratings[-1] - ratings[0]) >= _FAR_APART * rated.placing.span:
        doubts.append(f"its ratings run from {number(ratings[0])} to {number(ratings[-1])}")
    reasons = {flag.reason for flag in rated.entry.flags}
    if Reason.TOO_FEW_REVIEWS in reasons:
        doubts.append(f"it has only {counted(rated.entry.reviews, 'review')}")
    if Reason.MISMATCH in reasons:
        doubts.append("a rating is at odds with its text")
    return doubts
