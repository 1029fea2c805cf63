import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rebuttals import shipped

from chairside.core.codec import decode, encode
from chairside.core.predictions import Critique, PointKind, ResponseScores, Weakness
from chairside.model.rebuttal.scorers import QUALITIES
from chairside.model.text.lexicon import SplitWords, fit_lexicon
from chairside.model.text.sentences import split_response

OWN = "We ran the experiment again with five seeds."


def parts(text):
    return [[text[start:end] for start, end in spans] for spans in split_response(text)]


@pytest.mark.parametrize(
    "quotation",
    [
        "> The baselines are weak and outdated.",
        "Q1: Why are the baselines so weak?",
        "**W2. The baselines are weak**",
        '2. "The baselines are weak and outdated."',
        "### On the choice of baselines",
    ],
)
def test_a_marked_quotation_is_not_the_authors_own(quotation):
    own, quoted = parts(f"{quotation}\n\n{OWN}")
    assert own == [OWN]
    assert quoted


@pytest.mark.parametrize(
    "block",
    [
        "| our large model | is the best one | 91.2 |",
        "the first model & the second model & 91.2 \\\\",
        "$$\nthe loss is the sum of both terms\n$$",
        "```\nfor each batch in the loader\n```",
        "f(x) = \\sum_i w_i x_i + b_0 / (1 - 2)",
        "[1] A. Author. A study of pruning in deep networks. In Some Workshop, 2019.",
        "ResNet  91.2  88.0  79.5  71.3",
    ],
)
def test_tables_formulas_code_and_references_are_not_scored(block):
    assert parts(f"{OWN}\n{block}\n{OWN}") == [[OWN, OWN], []]


def test_an_answer_on_the_line_of_its_question_is_the_authors_own():
    own, quoted = parts(f"{OWN}\nQ1: Is it stable? A1: {OWN}")
    assert (own, quoted) == ([OWN, f"A1: {OWN}"], ["Q1: Is it stable?"])


@pytest.mark.parametrize("mark", [">", "Q1:"])
def test_a_response_is_never_all_quotation(mark):
    assert parts(f"{mark} {OWN}") == [[f"{mark} {OWN}"], []]


@pytest.mark.parametrize(
    ("quality", "more", "less"),
    [
        (
            "specificity",
            "Accuracy on ImageNet rises from 76.1% to 78.4% with ResNet-50, as Table 3 shows.",
            "We think that it is not really so bad, and we will try to do it if we can do so.",
        ),
        (
            "politeness",
            "Thank you very much for this helpful suggestion.",
            "Why did you not even read the paper?",
        ),
        (
            "convincingness",
            "Pruning reduces the cost because fewer weights need to be stored and updated.",
            "lol no, you are just wrong and I do not like it at all, so yeah whatever!",
        ),
    ],
)
def test_the_shipped_scorers_order_plain_cases(quality, more, less):
    high, low = shipped().scorers.score([more, less])[:, QUALITIES.index(quality)]
    assert 1 > high > low > 0


def test_a_review_is_sorted_into_strengths_weaknesses_and_questions():
    expected = {
        "The paper is very well written and easy to follow.": (PointKind.STRENGTH, None),
        "How was the learning rate chosen?": (PointKind.QUESTION, None),
        "The novelty is limited and the contribution is incremental.": (
            PointKind.WEAKNESS,
            Weakness.NOVELTY,
        ),
        "The experiments are weak and lack a comparison with baselines.": (
            PointKind.WEAKNESS,
            Weakness.EVALUATION,
        ),
        "The writing is poor, with many typos and grammatical errors.": (
            PointKind.WEAKNESS,
            Weakness.WRITING,
        ),
    }
    text = "This paper proposes a method for pruning.\nPoints:\n" + "\n".join(expected)
    (critique,) = shipped().read_reviews([text])
    assert {text[p.start : p.end]: (p.kind, p.weakness) for p in critique.points} == expected
    assert decode(Critique, encode(critique)) == critique


@given(
    st.lists(
        st.lists(st.sampled_from([*"ab >|$*`?.\n\0é中\ud800", " some more words "])).map("".join)
    )
)
def test_a_prediction_depends_on_its_own_text_alone(texts):
    model = shipped()
    assert model.read_reviews(texts) == [model.read_reviews([text])[0] for text in texts]
    for text, together in zip(texts, model.read_responses(texts), strict=True):
        alone = decode(ResponseScores, encode(model.read_responses([text])[0]))
        assert np.array_equal(together.spans, alone.spans)
        assert np.allclose(together.scores, alone.scores, atol=1e-5)
        assert all(0 <= start < end <= len(text) for start, end in alone.spans)


def test_words_keep_to_their_sentences():
    words = SplitWords.of(["Is it 5%?", "", "It’s\0so"])
    assert words.lengths.tolist() == [5, 0, 3]
    assert b" ".join(words.distinct[i] for i in words.ids) == b"Is it 5 % ? It s so"


@given(
    st.lists(st.lists(st.from_regex("a{0,17}[abé]{1,3}", fullmatch=True), max_size=5), max_size=4)
)
def test_words_that_differ_only_at_their_ends_are_told_apart(sentences):
    words = SplitWords.of([" ".join(sentence) for sentence in sentences])
    expected = [word.encode() for sentence in sentences for word in sentence]
    assert [words.distinct[i] for i in words.ids] == expected
    assert sorted(words.distinct) == sorted(set(expected))
    assert words.lengths.tolist() == list(map(len, sentences))


def test_words_of_like_company_get_like_vectors():
    lexicon = fit_lexicon(
        [f"the {pet} eats food" for pet in ("cat", "dog")] * 5
        + [f"a {tool} cuts wood" for tool in ("saw", "axe")] * 5
    )
    cat, dog, saw = (lexicon.vectors[lexicon.vocabulary.index(w)] for w in ("cat", "dog", "saw"))
    assert cat @ dog > 0.9 > 0.1 > cat @ saw
