"""The decisions that program chairs can choose from, and which of them an area chair means."""

from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection, select

from ...analytics.decisions.pools import DecisionResult, result_of
from ...core.acceptance import Tier, tier_of
from ...core.config import VenueConfig
from ...core.db import schema
from ...core.db.rows import save_rows
from ...core.records import Platform, Status
from ...core.report import QueueEntry
from ..importers.decisions import DecisionMeaning, meaning_of, recommends_acceptance
from ..importers.files.cells import plain_words
from ..openreview.names import CONNECTED
from .places import load_tier_places
from .stored_reports import DecisionSummary

_MOST_LABELS_FOUND = 8


class DecisionLabels:
    """The labels on offer to one program chair. They depend only on what that chair may see."""

    def __init__(
        self,
        connection: Connection,
        venue: str,
        config: VenueConfig,
        platform: Platform | None,
        submissions: Counter[DecisionSummary],
    ) -> None:
        spellings = connection.execute(select(schema.label_spellings).filter_by(venue=venue))
        self._spellings: dict[str, str] = {row.label: row.spelling for row in spellings}
        self.tier_places = load_tier_places(connection, venue)
        names = CONNECTED.get(connection, venue)
        on_form = names.decisions if names else {}
        self._meanings = on_form | config.decisions
        self.has_form = bool(on_form)
        """The platform has told us its labels, and would refuse any other."""

        labels = _known_labels(self._meanings, submissions)
        if not self.has_form:
            recommendations = {submission.recommendation for submission in submissions}
            for_acceptance = (one for one in recommendations if recommends_acceptance(one, config))
            tiers = {*map(tier_of, for_acceptance), *filter(None, map(tier_of, self.tier_places))}
            labels |= _missing_labels(labels, tiers, platform)
        drafted = {one.call: one.call_accepts for one in submissions if one.call}
        labels = drafted | labels
        # Once it is uploaded, a respelt label comes back as the platform's decision.
        respelt = {self.spelling(label) for label in labels if self.spelling(label) != label}
        offered = labels.keys() - (respelt - drafted.keys()) - {""}
        self.accepts = {
            label: labels[label] for label in sorted(offered, key=lambda one: _rank(one, labels))
        }
        """Each label on offer, with whether it accepts."""

    def spelling(self, label: str) -> str:
        """Return the label as it is uploaded."""
        return self._spellings.get(label) or one_line(label)

    def result(self, label: str, accepts: bool | None) -> DecisionResult:
        """Return the result of a call. Either the label or its spelling may name the tier."""
        spelling = self.spelling(label)
        return result_of(label if tier_of(label) and not tier_of(spelling) else spelling, accepts)

    def is_decided(self, entry: QueueEntry) -> bool:
        """Tell whether the platform has a decision. "Proceed to Phase 2" is none."""
        if entry.accepted is not None or not entry.decision:
            return entry.accepted is not None
        return meaning_of(entry.decision, self._meanings) is not DecisionMeaning.UNDECIDED

    def following(self, recommendation: str, accepts: bool | None) -> str:
        """Return the label that a recommendation asks for, or "" unless exactly one fits."""
        words = set(plain_words(recommendation).split())
        own_words = {
            label: set(plain_words(self.spelling(label)).split())
            for label, side in self.accepts.items()
            if side is accepts
        }
        if same := [label for label, own in own_words.items() if own == words]:
            return same[0]
        if accepts is None:
            return ""
        fitting = self._in_tier(tier_of(recommendation)) if accepts else list(own_words)
        if len(fitting) > 1:
            # "Accept to Findings" names "Accept (Findings)", and "Weak reject" names "Reject".
            named = [label for label in fitting if own_words[label] <= words]
            fitting = [a for a in named if not any(own_words[a] < own_words[b] for b in named)]
        return fitting[0] if len(fitting) == 1 else ""

    def _in_tier(self, tier: Tier | None) -> list[str]:
        """Return the accepting labels of a tier. A plain acceptance and a poster count as one."""
        tiers = {
            label: tier_of(self.result(label, True).tier)
            for label, accepts in self.accepts.items()
            if accepts
        }
        if own := [label for label in tiers if tiers[label] is tier]:
            return own
        # A platform whose decisions have no tiers can't keep the recommended one.
        if tier in (None, Tier.POSTER) or not any(tiers.values()):
            return [label for label in tiers if tiers[label] in (None, Tier.POSTER)]
        return []


def save_spellings(connection: Connection, venue: str, spellings: Mapping[str, str]) -> None:
    """Remember how the platform's form spells these labels."""
    rows = (
        {"venue": venue, "label": label, "spelling": one_line(text) or label}
        for label, text in sorted(spellings.items())
    )
    save_rows(connection, schema.label_spellings, rows)


def one_line(text: str) -> str:
    return " ".join(text.split())


def _known_labels(
    meanings: Mapping[str, str], submissions: Counter[DecisionSummary]
) -> dict[str, bool | None]:
    """Return the labels of the venue's form and settings, and of its commonest decisions."""
    outcomes = {label: DecisionMeaning(meaning) for label, meaning in meanings.items()}
    labels = {label: o.accepted for label, o in outcomes.items() if o.status is Status.ACTIVE}
    found: Counter[tuple[str, bool | None]] = Counter()
    for one, count in submissions.items():
        if one.accepted is not None:
            found[one.decision, one.accepted] += count
    commonest = sorted(found, key=lambda pair: (-found[pair], pair))[:_MOST_LABELS_FOUND]
    return dict(commonest) | labels


def _missing_labels(
    known: Mapping[str, bool | None], tiers: set[Tier | None], platform: Platform | None
) -> dict[str, bool | None]:
    """Make up the labels without which nobody could reject, accept, or accept in these tiers."""
    accept, reject = (
        ("Accepted", "Rejected") if platform is Platform.HOTCRP else ("Accept", "Reject")
    )
    known_tiers = {tier_of(label) for label, accepts in known.items() if accepts}
    missing: dict[str, bool | None] = {
        f"{accept} ({tier.label})": True for tier in tiers - known_tiers if tier
    }
    has_plain = None in known_tiers or Tier.POSTER in known_tiers | tiers
    if not has_plain and (None in tiers or not known_tiers):
        missing[accept] = True
    if False not in known.values():
        missing[reject] = False
    return missing


def _rank(label: str, labels: Mapping[str, bool | None]) -> tuple[int, int, str]:
    """Return a sort key that puts the highest tier first, and rejections last."""
    return (True, None, False).index(labels[label]), (*Tier, None).index(tier_of(label)), label
