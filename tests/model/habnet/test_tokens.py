import re
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.factories import PLAIN_TEXT

from chairside.core.predictions import Unreadable
from chairside.model.habnet.tokens import LONGEST_SENTENCE, UNKNOWN, TokenizedReview, Vocabulary
from chairside.model.text.sentences import split_sentences

GERMAN = (
    "Die Arbeit schlägt ein neues Verfahren vor, aber die Experimente sind nicht überzeugend und "
    "ein Vergleich mit aktuellen Methoden fehlt. Ich empfehle daher die Ablehnung des Beitrags."
)
SPANISH = (
    "El artículo propone un método nuevo, pero los experimentos no son convincentes y no hay una "
    "comparación con trabajos recientes. No recomiendo su aceptación en esta conferencia."
)
TERSE = (
    "Pros: novel idea, strong results, clear writing.\nCons: missing baselines, small datasets, "
    "no ablation, unclear notation, weak theory.\nOverall good paper, accept."
)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (PLAIN_TEXT, None),
        (TERSE, None),
        (PLAIN_TEXT + " Why is α = β in Müller's proof?", None),
        ("", Unreadable.EMPTY),
        (" --- \n", Unreadable.EMPTY),
        ("Nice work, accept.", Unreadable.TOO_SHORT),
        (GERMAN, Unreadable.NOT_ENGLISH),
        (SPANISH, Unreadable.NOT_ENGLISH),
        ("本文提出了一种新的 attention 方法，但是实验不够充分。", Unreadable.NOT_ENGLISH),
        ("Метод новый, но эксперименты неубедительны.", Unreadable.NOT_ENGLISH),
    ],
)
def test_says_why_a_text_is_unreadable(text, reason):
    assert TokenizedReview.parse(text).unreadable() is reason


def test_a_score_in_the_prose_is_hidden():
    low, high = (TokenizedReview.parse(f"I raise my score to {n}/10.") for n in ("3", "8.5"))
    assert low.words == high.words
    assert low.sentences() == high.sentences()


@pytest.mark.parametrize(
    "line",
    [
        "Rating: 8: accept, good paper",
        "**Overall score:** 3 (reject)",
        "Rating:\n8: Top 50% of accepted papers, clear accept",
        "Rating: 8. Strong accept.",
        "Overall evaluation: 2 (accept)",
        "Overall rating (1-10): 3 reject",
    ],
)
def test_a_pasted_rating_is_left_out(line):
    assert (
        TokenizedReview.parse(f"{PLAIN_TEXT}\n{line}").words
        == TokenizedReview.parse(PLAIN_TEXT).words
    )


@pytest.mark.parametrize("text", ["Recommendation:\n1. Add baselines.", "Evaluation: 2 baselines."])
def test_advice_is_not_taken_for_a_pasted_rating(text):
    assert "baselines" in TokenizedReview.parse(text).words[-1]


def test_an_endless_sentence_is_read_whole_in_pieces():
    prose = TokenizedReview.parse("very " * 1000 + "good")
    assert max(map(len, prose.words)) == LONGEST_SENTENCE
    assert sum(map(len, prose.words)) == 1001


@pytest.mark.slow
@settings(deadline=None)
@given(st.text() | st.text(alphabet="İa's’1.² \n-", min_size=100))
def test_each_word_has_its_span(text):
    prose = TokenizedReview.parse(text)
    assert list(map(len, prose.words)) == prose.lengths.tolist()
    assert all(0 < length <= LONGEST_SENTENCE for length in prose.lengths)
    assert prose.lengths.sum() == len(prose.word_bounds)


WORD = re.compile(r"[^\W\d_]{1,40}(?:['’][a-z]{1,2}\b)?|\d+(?:\.\d+)?|[.,;:!?+-]")
AWKWARD = st.lists(st.sampled_from([*"İaAsΣé'’1٣..²_ \n-\0\ud83d", "x" * 39]), max_size=60).map(
    "".join
)


@settings(deadline=None, max_examples=300)
@given(st.text() | AWKWARD)
def test_words_are_those_of_the_pattern_and_find_their_ids(text):
    prose = TokenizedReview.parse(text)
    found = (word for span in split_sentences(text) for word in WORD.finditer(text, *span))
    assert prose.word_bounds.tolist() == [list(word.span()) for word in found]
    words = list(chain(*prose.words))
    vocabulary = Vocabulary(sorted(set(words))[::2])
    assert vocabulary.encode(prose).ids.tolist() == [vocabulary.ids.get(w, UNKNOWN) for w in words]
