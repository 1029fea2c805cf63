import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.audit_findings import among_others, audit_findings, thread

from chairside.core.audit import AuditCheck
from chairside.model.audit.matcher import (
    Matcher,
    Passage,
    compile_phrase,
    load_matcher,
    plain_words,
    read_rules,
)


def matcher(tmp_path, phrase, matches="It is rubbish.", misses="It is fine."):
    path = tmp_path / "rude.toml"
    rule = f'phrases = ["{phrase}"]\nmatches = ["{matches}"]\nmisses = ["{misses}"]'
    path.write_text(f'[terms]\nis = "is, was"\n[rules.own]\n{rule}')
    return Matcher(read_rules(path))


def test_plain_words_spell_out_what_rules_need():
    text = "**I’ve** read [3, 4]; it *can't* go from 1 -> 2!"
    assert plain_words(text) == "i have read citedwork it can not go from 1 to 2"


@pytest.mark.parametrize(
    ("words", "matches"),
    [
        ("it breaks rule 4", True),
        ("breaking nearly every old rule 12", True),
        ("it breaks one two three rule 4", False),
        ("outbreaks rule 4", False),
        ("it breaks rules 4", False),
    ],
)
def test_a_phrase_has_endings_gaps_choices_and_numbers(words, matches):
    assert bool(compile_phrase("(break*|bends) ~2 [old|new] <rule> #").search(words)) is matches


def test_key_words_are_found_through_any_markup_and_a_sentence_is_given_once(tmp_path):
    text = "Ünïcode first. It was **utter**  \n rubbish, it is rubbish.\n\nRubbish bins are fine."
    rules = matcher(tmp_path, "{is} <rubbish|utter rubbish>")
    [found] = rules.find(Passage(text.replace("\n ", "")))
    assert found.text == "It was **utter**  rubbish, it is rubbish."


@pytest.mark.parametrize(
    "phrase",
    ["is rubbish", "<is> <rubbish>", "is <rubbish>|junk", "is (<rubbish>|junk)", "[<is>] rubbish"],
)
def test_a_phrase_that_could_match_without_its_key_words_is_refused(tmp_path, phrase):
    with pytest.raises(ValueError, match="part of every match"):
        matcher(tmp_path, phrase)


def test_a_rule_that_fails_its_own_examples_is_refused(tmp_path):
    with pytest.raises(ValueError, match="own doesn't match 'It is junk"):
        matcher(tmp_path, "is <rubbish>", matches="It is junk.")
    with pytest.raises(ValueError, match="own matches 'This is rubbish"):
        matcher(tmp_path, "is <rubbish>", misses="This is rubbish.")


@pytest.mark.parametrize(
    "rule",
    [rule for rule in load_matcher().rules if rule.name != "keeps"],
    ids=lambda rule: f"{rule.check}.{rule.name}",
)
def test_the_shipped_classifier_agrees_with_the_examples_of_each_rule(rule):
    def is_raised(text):
        if rule.check is AuditCheck.PROMISE_NOT_KEPT:
            return bool(audit_findings(rule.check, thread(before=5, comments=[text])))
        review = text if rule.name == "signed" else among_others(text)
        return bool(audit_findings(rule.check, thread(review)))

    assert [text for text in rule.matches if not is_raised(text)] == []
    assert [text for text in rule.harmless if is_raised(text)] == []


@given(st.text("ab .\n\r!İ\0[1]", max_size=60))
def test_every_sentence_has_its_own_words(text):
    passage = Passage(text)
    own = [plain_words(text[slice(*span)].replace("\0", " ")) for span in passage.spans]
    assert [words.strip() for words in passage.words[: len(own)]] == own
