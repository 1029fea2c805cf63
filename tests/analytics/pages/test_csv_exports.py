import csv

import pytest
from support.factories import review, submission
from support.reports import report_on

from chairside.analytics.pages.exports import as_csv, as_text, review_rows


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r1", "  =cmd|x"])
def test_a_formula_stays_text(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["A title", "B1e-kxSKDH", "-2zfgNS917", "a=b", ""])
def test_other_text_and_hyphenated_ids_are_untouched(text):
    assert as_text(text) == text


def test_numbers_stay_numbers_and_unknowns_are_empty(tmp_path):
    row = {"a": -3.0, "b": None, "c": float("nan"), "d": 0.25, "e": 'x,"y"\nz'}
    (tmp_path / "t.csv").write_bytes(as_csv(list(row), [row]).encode())
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file))[1] == ["-3", "", "", "0.25", 'x,"y"\nz']


def test_confidence_is_a_number_and_its_words_have_their_own_column():
    in_words = review(1, confidence=2, confidence_words="I have read many papers")
    rows = review_rows(report_on(submission(), in_words, review(2, confidence=4)))
    assert [(row["confidence"], row["confidence_words"]) for row in rows] == [
        (2, "I have read many papers"),
        (4, None),
    ]
