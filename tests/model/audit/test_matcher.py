import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.audit_findings import among_others, audit_findings, thread

from chairside.core.report import Reason
from chairside.model.audit.matcher import (
    Matcher,
    Passage,
    compile_phrase,
    load_checks,
    load_matcher,
    plain_words,
    read_check,
)

RULES = [
    pytest.param(check, rule, id=f"{check.reason}.{rule.name}")
    for check in load_checks()
    for rule in check.rules
]


def matcher(tmp_path, phrase):
    path = tmp_path / "rude.toml"
    rule = f'phrases = ["{phrase}"]\nmatches = ["It is rubbish."]\nmisses = ["It is fine."]'
    path.write_text(f'[terms]\nis = "is, was"\n[rules.own]\n{rule}')
    return Matcher([read_check(path)])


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


def test_a_file_of_rules_needs_a_reason_of_its_name_and_examples(tmp_path):
    path = tmp_path / "sarcasm.toml"
    path.write_text('[rules.own]\nphrases = ["<bravo>"]\nmatches = ["Bravo."]')
    with pytest.raises(ValueError, match=r"(?s)reason.*sarcasm.*misses"):
        read_check(path)


@pytest.mark.parametrize(("check", "rule"), RULES)
def test_each_rule_matches_its_examples_and_none_of_its_misses(check, rule):
    def is_matched(text):
        return any(rule in one.rules for one in load_matcher().find(Passage(text)))

    assert [text for text in (*rule.matches, *rule.harmless) if not is_matched(text)] == []
    assert [text for text in rule.misses if is_matched(text)] == []


@pytest.mark.parametrize(("check", "rule"), [one for one in RULES if one.values[1].name != "keeps"])
def test_the_shipped_classifier_agrees_with_the_examples_of_each_rule(check, rule):
    def is_raised(text):
        if check.reason is Reason.PROMISE_NOT_KEPT:
            return bool(audit_findings(check.reason, thread(before=5, comments=[text])))
        review = text if rule.name == "signed" else among_others(text)
        return bool(audit_findings(check.reason, thread(review)))

    assert [text for text in rule.matches if not is_raised(text)] == []
    assert [text for text in rule.harmless if is_raised(text)] == []


@given(st.text("ab .\n\r!İ\0[1]", max_size=60))
def test_every_sentence_has_its_own_words(text):
    passage = Passage(text)
    own = [plain_words(text[slice(*span)].replace("\0", " ")) for span in passage.spans]
    assert [words.strip() for words in passage.words[: len(own)]] == own
