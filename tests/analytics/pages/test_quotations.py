"""Quotations under a flag read whole, and lead to their place."""

import pytest

from chairside.analytics.pages.review_text import whole_excerpt


@pytest.mark.parametrize(
    ("text", "span", "quotation"),
    [
        ("Fine. It is weak. It is long.", "It is weak.", "It is weak."),
        (
            "It errs, such as:\n\nTable 1. Also X.",
            "It errs, such as:",
            "It errs, such as: Table 1.",
        ),
        ("Fakes:\n- Li. 2020.\n- Wu\n\nThe end.", "Fakes:", "Fakes: Li. 2020. Wu"),
        ("Fine. It copies\nthe text of\nLi. Sad.", "the text of", "It copies the text of Li."),
        ("Fine. Of A, B etc. none is real.", "none is real.", "Of A, B etc. none is real."),
        ("Fine. The authors lie here. Sad.", "authors lie", "The authors lie here."),
        ("Flaws\n- one\n- two\n- three", "two", "two"),
        ("x" * 500 + " lie " + "y" * 500, "lie", "… lie …"),
        ("Nothing is quoted.", "", ""),
    ],
)
def test_a_quotation_neither_starts_nor_stops_midway(text, span, quotation):
    start = text.index(span)
    assert whole_excerpt(text, start, start + len(span)).striptags() == quotation
