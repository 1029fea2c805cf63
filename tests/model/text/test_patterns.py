import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chairside.model.text.patterns import CuedPattern, Fragments

SOURCE = r"\b(?:no|not a) \w+|n’t\b"
PIECES = ["No", "not", " ", "a", "cannot", "n’t", "n?t", "İ", "\ud800", "\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_cued_pattern_finds_what_the_plain_one_does(text):
    cued = CuedPattern(SOURCE, re.IGNORECASE, openings="no|n’t")
    plain = [match.span() for match in re.finditer(SOURCE, text, re.IGNORECASE)]
    first = cued.search(text)
    assert ([first.span()] if first else [], cued.count(text)) == (plain[:1], len(plain))


def test_an_opening_that_would_hide_another_is_refused():
    with pytest.raises(ValueError, match="hide"):
        CuedPattern("that is fine|i am new", openings="that i|i am")


def test_fragments_are_found_at_their_offsets_in_any_case():
    assert Fragments("thank|sorry").starts_in("İ 😀 THANKS, sorry") == [4, 12]
