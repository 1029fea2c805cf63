"""Fits the text model to a venue, and finds the ratings that are at odds with their own text.

No decision is read. Submissions fall into folds by their ids, and each is rated by a fit to the
other folds. So neither a review's own rating nor its co-reviewers' affects its estimate.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite, sqrt
from statistics import fmean, median_low
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from ...core.acceptance import AcceptanceLine
from ...core.predictions import Acceptance, ReviewPart, TextPrediction, TextRating, Unreadable
from ...core.records import Review
from ...core.scales import Scale
from ...core.venue import Venue
from .ratings import (
    Adaptation,
    FormFit,
    RatingFit,
    Standardizer,
    SubScores,
    adapt,
    fit_form,
    fit_ratings,
    intercept_for,
    levels_of,
)

_MOST_QUOTED = 3
_FEWEST_WORDS, _MOST_WORDS = 6, 70
# A quoted sentence pushes at least this share as hard as the first.
_SHARE_OF_STRONGEST = 0.2

_PRAISE = re.compile(
    r"\b(?:well[- ]\w+|clear(?:ly)?|easy to|good|great|nice(?:ly)?|excellent|strong(?:ly)?|solid"
    r"|novel|original|interesting|important|significant|valuable|useful|convincing(?:ly)?"
    r"|compelling|thorough(?:ly)?|comprehensive|extensive|rigorous(?:ly)?|sound|elegant|impressive"
    r"|insightful|innovative|creative|timely|promising|effective|enjoy\w*|appreciate\w*|I like\w*"
    r"|accept\w*|no (?:\w+ )?(?:weakness|concern|flaw)\w*)\b",
    re.IGNORECASE,
)
_BLAME = re.compile(
    r"n['’]t\b|\b(?:not|no|never|neither|nor|cannot|only|too|little|lack\w*|miss(?:es|ing)|fail\w*"
    r"|un(?:clear|convinc|fair|support|justif|substantiat|realistic|defined|readable)\w*"
    r"|in(?:sufficient|adequate|complete|consisten|correct|accura|cremental)\w*|weak(?:ly|er|ens)?"
    r"|limited|poor\w*|marginal\w*|trivial|narrow|flaw\w*|wrong|errors?|confus\w+|vague\w*|hard"
    r"|difficult|questionable|doubt\w*|concern(?:ed|s)?|misleading|over(?:claim|stat)\w+|outdated"
    r"|merely|omit\w*|reject\w*|below)\b",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(
    r"\W*(?:in this \w+,? )?(?:th(?:e|is) (?:paper|work|manuscript|study|submission|authors?)"
    r"|they|it)(?: \w+ly| also| then)? (?:propos|present|introduc|stud|consider|describ|investigat"
    r"|develop|explor|examin|focus|aim)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"\A\W{0,3}\[\w{1,12}\]|https?://|\barxiv\b|\bproceedings\b|\bdoi\b", re.I)
# Without these marks a line is a heading, an item of a list or a piece of a formula.
_ENDS_A_STATEMENT = re.compile(r"""[.!]["'”’)\]*_]{0,3}\Z""")
_STARTS_A_SENTENCE = re.compile(r"[\W\d_]{0,10}[A-Z]")
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|do(?:es)?|did|seems?|lacks?|appears?|remains?|I)\b|n['’]t\b"
)
_TITLE = re.compile(r"[\W\d]{0,8}\*\*[^*]+\*\*\W{0,2}")


def judging_sentences(
    text: str, prediction: TextPrediction, favourable: bool
) -> tuple[tuple[int, int], ...]:
    """Return the spans of the sentences to quote for a text's rating, strongest first.

    Only whole sentences that judge the paper qualify, so there may be none. A line of the summary
    or a reference can move the score too, but it shows a chair nothing.
    """
    pushes = prediction.sentence_push * (1 if favourable else -1)
    parts = prediction.sentence_parts
    chosen: dict[str, int] = {}
    floor = 0.0
    for index in np.argsort(-pushes, kind="stable").tolist():
        if pushes[index] <= floor or len(chosen) == _MOST_QUOTED:
            break
        sentence = text[slice(*prediction.sentence_spans[index])]
        part = ReviewPart.OTHER if parts is None else ReviewPart(parts[index])
        if _is_statement(sentence) and _judges(sentence, part, favourable):
            chosen.setdefault(sentence, index)
            floor = floor or _SHARE_OF_STRONGEST * pushes[index]
    return tuple(
        (start, end) for start, end in prediction.sentence_spans[[*chosen.values()]].tolist()
    )


def _is_statement(sentence: str) -> bool:
    if not _FEWEST_WORDS <= len(sentence.split()) <= _MOST_WORDS or sentence[-1] in "?:,":
        return False
    if _REFERENCE.search(sentence) or not _STARTS_A_SENTENCE.match(sentence):
        return False
    is_closed = _ENDS_A_STATEMENT.search(sentence) and not _TITLE.fullmatch(sentence)
    return bool(is_closed or _VERB.search(sentence))


def _judges(sentence: str, part: ReviewPart, favourable: bool) -> bool:
    if part not in (
        ReviewPart.OTHER,
        ReviewPart.STRENGTHS if favourable else ReviewPart.WEAKNESSES,
    ):
        return False
    if part is ReviewPart.OTHER and _DESCRIPTION.match(sentence):
        return False
    if favourable:
        is_negated = part is ReviewPart.OTHER and _BLAME.search(sentence)
        return bool(_PRAISE.search(sentence)) and not is_negated
    return bool(_BLAME.search(sentence))


FLAG_LEVEL = 0.03
"""A rating is flagged only if one so far out is this unlikely, so at most about this share is."""
# Shares of the scale: between the whole form's estimate and the rating, and each one and the line.
_FROM_THE_RATING = 0.2
_FROM_THE_LINE = 0.01


def is_at_odds(
    rating: float, implied: TextRating, surprise: float, scale: Scale, line: AcceptanceLine | None
) -> bool:
    """Tell whether a rating contradicts its review in a way that could change a decision.

    The text mostly objects to the ends of the scale, where that doesn't matter: a 10 that reads
    like an 8 is still an accept. So the text, and any sub-scores, must lie across the acceptance
    line. `surprise` is the rating's mismatch with the text and the sub-scores together.
    """
    if line is None:
        middle = scale.from_unit(0.5)
        line = AcceptanceLine(middle, middle, middle, scale.direction)
    across = -scale.direction if line.is_reached_by(rating) else scale.direction
    estimates = implied.expected, implied.from_sub_scores, implied.form_rating
    known = [estimate for estimate in estimates if estimate is not None]
    whole = implied.expected if implied.form_rating is None else implied.form_rating
    return (
        surprise >= 1 - FLAG_LEVEL
        and abs(whole - rating) >= _FROM_THE_RATING * scale.span
        and all((e - line.mean) * across >= _FROM_THE_LINE * scale.span for e in known)
    )


def was_written_for(earlier: Review, review: Review) -> bool:
    """Tell whether the rating has changed since `earlier`, while the text is much the same.

    A text counts as rewritten once it has lost half of its earlier words. Where those are unknown,
    it is taken to have been kept, as nearly all are.
    """
    if earlier.rating is None or review.rating in (None, earlier.rating):
        return False
    old, new = Counter(earlier.text.split()), Counter(review.text.split())
    return 2 * (old & new).total() >= old.total()


_FOLDS = 10

# Log-odds of acceptance for each standard deviation. Logistic fits to the dev split of ICLR 2017-19
# give 1.95 for text and 4.3 with scores, rounded down here for the sake of other venues. Beside
# scores, text adds nothing measurable, and has just enough weight to order equal means.
_TEXT_ALONE = 1.9
_SCORES, _TEXT_BESIDE_SCORES = 3.7, 0.3
_USUAL_PAPER_SCORES = Standardizer(mean=-0.9, spread=1.9)
_USUAL_MEAN_RATINGS = Standardizer(mean=0.5, spread=0.16)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class VenueFit:
    """Turns the text model's scores into ratings and chances of acceptance at one venue."""

    scale: Scale
    reviews: int
    """How many reviews, with both a rating and a readable text, the fit rests on."""
    folds: tuple[RatingFit, ...]
    paper_scores: Standardizer
    mean_ratings: Standardizer
    usual_reviews: int
    text_intercept: float = 0
    scores_intercept: float = 0
    adaptations: tuple[Adaptation | None, ...] = (None,) * _FOLDS
    sub_scores: SubScores = field(default_factory=SubScores)
    forms: tuple[FormFit, ...] = ()
    """For each fold, like `folds` and `adaptations`. Empty where the form has no other scores."""

    def judge(
        self,
        review: Review,
        prediction: TextPrediction,
        line: AcceptanceLine | None,
        earlier: Review | None = None,
    ) -> TextRating | None:
        """Rate a review as `rate` does, and add the sentences to quote if it is flagged.

        Reviewers who change a rating seldom rewrite their text, and some change it to correct a
        typo. So a text that was written for the `earlier` rating is at odds only if neither fits.
        """
        found = self.rate(review.submission_id, prediction, review.rating, review.aspects, line)
        if found and earlier and was_written_for(earlier, review):
            aspects = earlier.aspects or review.aspects
            then = self.rate(review.submission_id, prediction, earlier.rating, aspects, line)
            assert then and then.mismatch is not None and found.mismatch is not None
            found = replace(
                found,
                mismatch=min(found.mismatch, then.mismatch),
                flagged=found.flagged and then.flagged,
                written_for=earlier.rating,
            )
        if found is None or not found.flagged or review.rating is None:
            return found
        is_kinder = (found.expected - review.rating) * self.scale.direction > 0
        return replace(found, evidence=judging_sentences(review.text, prediction, is_kinder))

    def rate(
        self,
        submission_id: str,
        prediction: TextPrediction,
        rating: float | None,
        aspects: Mapping[str, float] | None = None,
        line: AcceptanceLine | None = None,
    ) -> TextRating | None:
        """Estimate the rating that the text implies, and compare it with the real `rating`.

        Return None for an empty text or one that is not in English. A short text is never flagged.
        `line` only decides the flag, and defaults to the middle of the scale.
        """
        if prediction.unreadable in (Unreadable.EMPTY, Unreadable.NOT_ENGLISH):
            return None
        fold, scale = _fold(submission_id), self.scale
        fit, adaptation = self.folds[fold], self.adaptations[fold]
        score = adaptation.score(prediction) if adaptation else prediction.score
        expected, low, high = fit.estimate(score, scale)
        whole_fit, whole_score, from_sub_scores = fit, score, None
        if self.forms and (given := self.sub_scores.standings(aspects or {})) is not None:
            form = self.forms[fold]
            whole_fit, whole_score = form.with_text, form.score_with_text(score, given)
            from_sub_scores = form.alone.expected(form.score_alone(given), scale)
        found = TextRating(
            expected=expected,
            low=low,
            high=high,
            mismatch=None,
            flagged=False,
            form_rating=whole_fit.expected(whole_score, scale),
            from_sub_scores=from_sub_scores,
        )
        if rating is None:
            return found
        level = int(levels_of(rating, scale))
        surprise = whole_fit.mismatch(whole_score, level)
        return replace(
            found,
            mismatch=fit.mismatch(score, level),
            flagged=not prediction.unreadable and is_at_odds(rating, found, surprise, scale, line),
        )

    def acceptance(self, paper_score: float | None, ratings: Sequence[float]) -> Acceptance:
        """Return the chances of acceptance. `paper_score` is None or NaN if no text is readable."""
        text = self._text_odds(paper_score)
        from_text = None if text is None else float(expit(text + self.text_intercept))
        if not ratings:
            return Acceptance(from_text=from_text, from_text_and_scores=from_text)
        both = self._odds_with_scores(paper_score, ratings) + self.scores_intercept
        return Acceptance(from_text=from_text, from_text_and_scores=float(expit(both)))

    def _text_odds(self, paper_score: float | None) -> float | None:
        if paper_score is None or not isfinite(paper_score):
            return None
        return _TEXT_ALONE * self.paper_scores(paper_score)

    def _odds_with_scores(self, paper_score: float | None, ratings: Sequence[float]) -> float:
        scores = self.mean_ratings(self.scale.to_unit(fmean(ratings)))
        text = self._text_odds(paper_score)
        beside = scores if text is None else text / _TEXT_ALONE
        # A lone review tells less than a full panel, whichever way it points.
        weight = min(1, sqrt(len(ratings) / self.usual_reviews))
        return weight * (_SCORES * scores + _TEXT_BESIDE_SCORES * beside)


def fit_venue(
    venue: Venue,
    predictions: Mapping[str, TextPrediction],
    paper_scores: Mapping[str, float],
    left_out: Collection[str] = (),
) -> VenueFit:
    """Fit the text model's scores and the chances of acceptance to a venue with one scale.

    `predictions` go by review id and `paper_scores` by submission id. The submissions in `left_out`
    don't count towards the chances of acceptance.
    """
    # In a fixed order, so that not even rounding depends on the order of the input.
    reviews = sorted((thread.review for thread in venue.threads()), key=lambda review: review.id)
    examples: list[list[_RatedText]] = [[] for _ in range(_FOLDS)]
    for review in reviews:
        prediction = predictions.get(review.id)
        if prediction and not prediction.unreadable and review.rating is not None:
            example = _RatedText(prediction, review.rating, review.aspects)
            examples[_fold(review.submission_id)].append(example)
    sub_scores = SubScores.of([review.aspects for review in reviews], venue.scale.direction)
    with threadpool_limits(1, "blas"):  # Rounding must not depend on the cores either.
        adaptations, folds, forms = _fit_folds(examples, sub_scores, venue.scale)
    papers = [
        (paper_scores.get(p.id, np.nan), p.ratings) for p in venue.papers if p.id not in left_out
    ]
    texts = [score for score, _ in papers if isfinite(score)]
    rated = [(score, ratings) for score, ratings in papers if ratings]
    fit = VenueFit(
        scale=venue.scale,
        reviews=sum(map(len, examples)),
        folds=folds,
        adaptations=adaptations,
        sub_scores=sub_scores,
        forms=forms,
        paper_scores=_USUAL_PAPER_SCORES.updated(texts),
        mean_ratings=_USUAL_MEAN_RATINGS.updated([venue.scale.to_unit(fmean(r)) for _, r in rated]),
        usual_reviews=median_low([len(ratings) for _, ratings in rated] or [1]),
    )
    rate = venue.accept_rate
    text_odds = [_TEXT_ALONE * fit.paper_scores(score) for score in texts]
    odds = [fit._odds_with_scores(score, ratings) for score, ratings in rated]
    return replace(
        fit,
        text_intercept=intercept_for(text_odds, _TEXT_ALONE, rate),
        scores_intercept=intercept_for(odds, _SCORES, rate),
    )


class _RatedText(NamedTuple):
    prediction: TextPrediction
    rating: float
    aspects: Mapping[str, float]


def _fit_folds(
    examples: Sequence[Sequence[_RatedText]], sub_scores: SubScores, scale: Scale
) -> tuple[tuple[Adaptation | None, ...], tuple[RatingFit, ...], tuple[FormFit, ...]]:
    """Fit each fold's regressions to the reviews of all the other folds."""
    ratings = [np.array([example.rating for example in fold]) for fold in examples]
    given = [sub_scores.table([example.aspects for example in fold]) for fold in examples]
    adapted = adapt(
        [[example.prediction for example in fold] for fold in examples],
        [np.array([scale.to_unit(example.rating) for example in fold]) for fold in examples],
    )
    adaptations, texts, forms = [], [], []
    for fold, (adaptation, scores) in enumerate(adapted):
        their_ratings, their_given = (
            np.concatenate([*parts[:fold], *parts[fold + 1 :]]) for parts in (ratings, given)
        )
        adaptations.append(adaptation)
        texts.append(fit_ratings(scores, their_ratings, scale))
        if sub_scores.usual:
            forms.append(fit_form(scores, their_given, their_ratings, scale))
    return tuple(adaptations), tuple(texts), tuple(forms)


def _fold(submission_id: str) -> int:
    digest = hashlib.sha256(submission_id.encode(errors="replace")).digest()
    return int.from_bytes(digest[:4]) % _FOLDS
