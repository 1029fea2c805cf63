import numpy as np
import pytest

from chairside.core.predictions import ReviewPart, TextPrediction
from chairside.model.venue_fit.fit import judging_sentences

PRAISE = "The experiments are thorough and the gains are convincing."
BLAME = "The comparison with earlier methods is not fair."


def quoted(favourable, *sentences):
    """Each sentence comes with its part and its push."""
    texts, parts, pushes = zip(*sentences, strict=True)
    ends = np.cumsum([len(text) + 1 for text in texts]) - 1
    none = np.zeros(0)
    prediction = TextPrediction(
        score=0,
        vector=none,
        sentence_spans=np.column_stack([ends - list(map(len, texts)), ends]),
        sentence_attention=none,
        sentence_push=np.array(pushes),
        word_spans=none,
        sentence_parts=np.array(parts),
    )
    text = "\n".join(texts)
    return [text[start:end] for start, end in judging_sentences(text, prediction, favourable)]


@pytest.mark.parametrize(
    ("sentence", "part"),
    [
        ("Existing methods are not robust and fail on long inputs.", ReviewPart.SUMMARY),
        ("This paper proposes a remedy for limited and missing labels.", ReviewPart.OTHER),
        ("[3] Doe, Attention is not all that one needs, 2031.", ReviewPart.WEAKNESSES),
        ("Doe and Roe, Why pruning is hard, arXiv preprint.", ReviewPart.WEAKNESSES),
        ("**Limited novelty and a weak set of baselines.**", ReviewPart.WEAKNESSES),
        ("not at all clear from the text of the section.", ReviewPart.WEAKNESSES),
        ("Not novel.", ReviewPart.WEAKNESSES),
        ("Why is the second loss term not used here?", ReviewPart.WEAKNESSES),
        ("The second table lists the times of all methods.", ReviewPart.WEAKNESSES),
        ("The method does not need any labels at all.", ReviewPart.STRENGTHS),
    ],
)
def test_what_does_not_judge_the_paper_is_never_quoted(sentence, part):
    assert quoted(False, (sentence, part, -1), (BLAME, ReviewPart.WEAKNESSES, -0.1)) == [BLAME]


def test_only_sentences_that_push_the_right_way_are_quoted_strongest_first():
    other = "I enjoyed reading this paper from start to end."
    sentences = (
        (PRAISE, ReviewPart.OTHER, 0.2),
        (BLAME, ReviewPart.OTHER, 0.1),
        (other, ReviewPart.OTHER, 0.3),
    )
    assert quoted(True, *sentences) == [other, PRAISE]
    assert quoted(False, *sentences) == []
