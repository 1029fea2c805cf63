from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chairside.model.text.sentences import Document, split_sentences


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["It works.", "Does it scale?", "no!"],
        ["Lee et al. report 3.5 points, e.g. in Fig. 2.", "We do not."],
        ["1. The proof is wrong.", "2. The plots are small."],
        ['They call it "novel."', "It is not."],
        ["See J. Smith (2019).", "It is close."],
    ],
)
def test_splits_at_full_stops_but_not_after_abbreviations_or_list_marks(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_line_break_ends_a_list_item_but_not_a_wrapped_line():
    wrapped = "The paper proposes a way to prune networks that\r\nneeds no retraining."
    text = f"Pros:\n- clear\n- fast\n\n-----\n{wrapped}"
    assert sentences(text) == ["Pros:", "- clear", "- fast", wrapped]


def test_splits_at_chinese_full_stops():
    assert sentences("方法很新。实验不足。") == ["方法很新。", "实验不足。"]


@given(st.text(alphabet='ab A1.?!)"\n\r\t-é。'))
def test_spans_are_ordered_and_lose_no_letter(text):
    spans = split_sentences(text)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert all(sentence == sentence.strip() != "" for sentence in sentences(text))
    assert sum(map(str.isalnum, "".join(sentences(text)))) == sum(map(str.isalnum, text))


def test_a_caller_may_change_the_list_that_it_gets():
    split_sentences("One thing. Another thing.").clear()
    assert sentences("One thing. Another thing.") == ["One thing.", "Another thing."]


def test_every_model_gets_the_same_document_of_a_text():
    text = "It's new. Is 2.5 enough?"
    document = Document.of(text)
    assert Document.of(text[:5] + text[5:]) is document
    assert document.sentence_texts() == ["It's new.", "Is 2.5 enough?"]
    words = [text[start:end] for start, end in document.words.spans]
    assert words == ["It's", "new", ".", "Is", "2.5", "enough", "?"]
    assert document.words.counts.tolist() == [3, 4]
