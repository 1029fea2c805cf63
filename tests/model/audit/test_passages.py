import pytest
from hypothesis import given
from hypothesis import strategies as st

from chairside.model.audit.passages import Cues, Passage, any_of, phrase, plain_words


def test_plain_words_spell_out_what_rules_need():
    text = "**I’ve** read [3, 4]; it *can't* go from -1 -> 2.5!"
    assert plain_words(text) == "i have read citedwork it can not go from minus 1 to 2.5"


@pytest.mark.parametrize(
    ("words", "matches"),
    [
        ("it breaks rule 4", True),
        ("breaking nearly every old rule 12", True),
        ("it bends the rule 4", True),
        ("it breaks one two three rule 4", False),
        ("outbreaks rule 4", False),
        ("it breaks rules 4", False),
    ],
)
def test_a_phrase_has_endings_gaps_choices_and_numbers(words, matches):
    pattern = phrase(f"{any_of('break*, bends')} ~2 [old|new] rule #")
    assert bool(pattern.search(words)) is matches


def test_a_sentence_is_given_once_for_any_number_of_cues():
    cues = Cues("page limit, limit, exist.")
    text = "Ünïcode first. The Page-limit limits us.\n\nExisting work is unlimited. They exist"
    found = [sentence.text for sentence in Passage(text, cues).sentences_with(cues)]
    assert found == ["The Page-limit limits us.", "They exist"]


def test_a_cue_inside_another_checks_cue_is_found():
    mine, theirs = Cues("score"), Cues("my score")
    passage = Passage("I keep my score.", Cues(mine.stems, theirs.stems))
    assert len(list(passage.sentences_with(mine))) == 1


@given(st.text("ab .\n\r!İ", max_size=60))
def test_every_sentence_lies_where_it_says(text):
    for sentence in Passage(text, Cues("a")).sentences():
        assert text[slice(*sentence.span)] == sentence.text
