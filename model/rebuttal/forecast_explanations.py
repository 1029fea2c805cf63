"""Puts the main reasons for a forecast into words."""

from collections.abc import Mapping
from math import exp
from statistics import fmean

import numpy as np

from ...core.predictions import Move
from ...core.predictions_arrays import Floats
from .cases import ForecastCase
from .features import GROUPS, NAMES, Stage
from .forecast_forecaster import Moments

_MOST = 2
# In log odds: less than this changes a chance by under a fifth of itself.
_NOTICEABLE = 0.18
_FEW_ABOVE = 0.15
# The three scorers' joint push has no reading that a chair could check, so it goes unnamed.
_NAMED = {group: names for group, names in GROUPS.items() if group != "style"}
_MEMBERS = np.array([[name in names for name in NAMES] for names in _NAMED.values()], float)

# A sentence for each group, and its words for a first feature that is below and above the usual.
_CONTRASTS = {
    "text": ("The review's text is {} than its rating", "harsher", "kinder"),
    "peer_text": ("The other reviews' texts are {} than their ratings", "harsher", "kinder"),
    "offer": ("The review {} of changing the score", "does not speak", "speaks"),
    "review_length": ("The review is {} than usual", "shorter", "longer"),
    "review_time": ("The review came in {} than most", "earlier", "later"),
    "confidence": ("The reviewer is {} confident than most", "less", "more"),
    "peer_confidence": ("The other reviewers are {} confident than most", "less", "more"),
    "revisions": ("The response says {} about changes already made", "little", "much"),
    "quoted_offer": ("The response quotes {} to change the score", "no offer", "an offer"),
    "response_time": ("The response came {} than most", "earlier", "later"),
    "similarity": ("The response's words are {} the review's", "far from", "close to"),
}


def explain(
    case: ForecastCase,
    stage: Stage,
    features: Floats,
    pushes: Floats,
    moments: Moments,
    change: Move,
) -> tuple[str, ...]:
    """`pushes` is what each feature adds to the log odds of `change`."""
    named = dict(zip(NAMES, features.tolist(), strict=True))
    by_group = dict(zip(_NAMED, (_MEMBERS @ pushes).tolist(), strict=True))
    noun, direction = ("a rise", 1) if change is Move.INCREASE else ("a fall", -1)
    if not _ratings_show(named, by_group["ratings"] * direction):
        del by_group["ratings"]
    reasons = [
        f"{_fact(group, case, named, moments)}, which makes {noun} "
        f"{'more' if push > 0 else 'less'} likely."
        for group, push in sorted(by_group.items(), key=lambda pair: -abs(pair[1]))[:_MOST]
        if abs(push) >= _NOTICEABLE
    ]
    if stage is Stage.UNANSWERED:
        reasons.insert(0, "The authors did not respond, and then few reviewers move.")
    if case.scale.to_unit(case.own.rating) >= 1:
        best = "The rating is already the best on the scale."
        reasons = [best, *reasons] if change is Move.DECREASE else [best]
    return tuple(reasons[:_MOST]) or ("No single reason stands out.",)


def _ratings_show(named: Mapping[str, float], upward_push: float) -> bool:
    """Whether a reader would draw the same lesson. The model also weighs subtler things."""
    is_high = exp(named["log_share_above"]) < _FEW_ABOVE
    return named["peer_gap"] * upward_push > 0 or (is_high and upward_push < 0)


def _fact(group: str, case: ForecastCase, named: Mapping[str, float], moments: Moments) -> str:
    match group:
        case "ratings":
            return _ratings(case, exp(named["log_share_above"]))
        case "length" if named["only_general"]:
            return "The authors wrote only to all reviewers at once"
        case "length":
            words = case.response.words if case.response else 0
            size = "shorter" if named["length"] < 0 else "longer"
            return f"The response, at {words:,} words, is {size} than usual"
    sentence, below, above = _CONTRASTS[group]
    first = GROUPS[group][0]
    return sentence.format(above if named[first] > moments.get(first, (0, 1))[0] else below)


def _ratings(case: ForecastCase, share_above: float) -> str:
    own = f"This reviewer gave {case.own.rating:g}"
    if share_above < _FEW_ABOVE and case.scale.to_unit(case.own.rating) < 1:
        own += " (few ratings here are better)"
    if not case.peers:
        return own
    others = "the others averaged" if len(case.peers) > 1 else "the other"
    return f"{own} and {others} {round(fmean(peer.rating for peer in case.peers), 1):g}"
