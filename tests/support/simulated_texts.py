"""Random words and random findings for a simulated venue. Neither has to do with its scores."""

from dataclasses import replace

import numpy as np

from chairside.core.predictions import (
    Critique,
    JudgedSentence,
    PointKind,
    ResponseQuality,
    TextPrediction,
    TextRating,
    Weakness,
)
from chairside.core.records import Comment, Role, Section
from chairside.core.report import Report, ReviewFindings

from .simulated_scores import with_threads

SENTENCE = "Five words are in here. "
_WORDS = np.array([f"w{a}{b}" for a in "abcde" for b in "abcde"])
_FREQUENCIES = 1 / np.arange(1, 26) / (1 / np.arange(1, 26)).sum()
_EMPTY = np.zeros(0)
_READING = TextPrediction(
    score=0,
    vector=_EMPTY,
    sentence_spans=_EMPTY,
    sentence_attention=_EMPTY,
    sentence_push=_EMPTY,
    word_spans=_EMPTY,
)


def with_texts(venue, seed=0, winning_words=""):
    """Adds abstracts, reviews and responses. Those to raised scores end in `winning_words`."""
    rng = np.random.default_rng([seed, 1])

    def words():
        return " ".join(rng.choice(_WORDS, rng.integers(20, 120), p=_FREQUENCIES))

    def answered(thread):
        review = replace(thread.review, sections=(Section("review", SENTENCE * 12),))
        text = f"{words()}. {winning_words if (thread.change or 0) > 0 else ''}"
        response = Comment(
            id=f"{thread.id}-response",
            submission_id=review.submission_id,
            role=Role.AUTHOR,
            text=text,
        )
        responses = (response,) if rng.random() < 0.85 else ()
        return replace(thread, review=review, direct_responses=responses)

    papers = (
        replace(paper, submission=replace(paper.submission, abstract=words()))
        for paper in with_threads(venue, answered).papers
    )
    return replace(venue, papers=tuple(papers))


def reports_of(venue, seed=0):
    """The average review has two strengths, three weaknesses and one question."""
    rng = np.random.default_rng([seed, 2])

    def findings(thread):
        counts = rng.binomial(4, [0.5, 0.75, 0.25])
        kinds = [kind for kind, count in zip(PointKind, counts, strict=True) for _ in range(count)]
        points = tuple(
            JudgedSentence(
                place * len(SENTENCE),
                (place + 1) * len(SENTENCE),
                kind,
                list(Weakness)[rng.binomial(5, 0.15)] if kind is PointKind.WEAKNESS else None,
            )
            for place, kind in enumerate(kinds)
        )
        implied = (thread.review.rating or 0) + rng.normal()
        qualities = ("similarity", "specificity", "politeness", "convincingness")
        scores = dict(zip(qualities, rng.beta(6, 6, 4).tolist(), strict=True))
        return ReviewFindings(
            prediction=_READING,
            text_rating=TextRating(
                expected=implied, low=0, high=0, mismatch=0, flagged=rng.random() < 0.05
            ),
            critique=Critique(points=points),
            response=ResponseQuality(words=0, **scores) if thread.responses else None,
        )

    return [
        Report(
            venue_name=venue.name,
            paper=paper,
            findings={thread.id: findings(thread) for thread in paper.threads},
            accept_rate=0.3,
        )
        for paper in venue.papers
    ]
