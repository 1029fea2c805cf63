import pytest
from support.audit_findings import among_others, audit_findings, thread

from chairside.core.report import Reason


def residue(sentence, **paper):
    return audit_findings(Reason.CHATBOT_RESIDUE, thread(among_others(sentence)), **paper)


@pytest.mark.parametrize(
    ("before", "mark", "after"),
    [
        ("See https://example.org/a?", "utm_source=chatgpt.com", " for one."),
        ("The bound is loose ", ":contentReference[oaicite:2]", "{index=2} here."),
        ("", "[cite_start]", "The bound is loose."),
        ("The café’s “naïve” bound is loose ", "[cite: 12, 40-44]", "."),
        ("The bound is loose", "【4:0†paper.pdf】", "."),
        ("The bound is loose \ue200cite\ue202", "turn0file1", "\ue201."),
        ("The bound is loose filecite", "turn3file0", "."),
        ("The bound is loose ", "[citation:4]", "."),
        ("The bound is loose ", "[web:12]", "."),
        ("The bound is loose ", "[attached_file:1]", "."),
        ("The bound is loose [", "oai_citation", ":1]."),
        ("[span_0]", "(start_span)", "The bound is loose."),
        ("The bound is loose ", "<grok:render", ">."),
        ("See ", "sandbox:/mnt/data", "/notes for it."),
        ("See https://", "ppl-ai-file-upload", ".example.org for it."),
        ("", "Gemini said", ": The bound is loose."),
        ("", "Thought for 12s", ""),
        ("", "Regenerate response", ""),
        ("", "ChatGPT said:", " The bound is loose."),
    ],
)
def test_markup_is_shown_within_its_sentence(before, mark, after):
    sentence = before + mark + after
    text = among_others(sentence)
    [found] = residue(sentence)
    assert text[slice(*found.mark)] == mark
    assert text[slice(*found.span)] == sentence


@pytest.mark.parametrize(
    "sentence",
    [
        "Certainly! Here's a polished version of your review:",
        "Sure, here is a concise ICLR-style review of the paper.",
        "Here is a more formal rewrite of the weaknesses section:",
        "Would you like me to draft the questions as well?",
        "If you'd like, I can also soften the tone.",
        "Let me know if you want a shorter version.",
        "As an AI language model, I can't open the supplement.",
        "You are an experienced reviewer for a machine learning venue.",
        "[Insert paper title here]",
    ],
)
def test_talk_to_the_user_is_found(sentence):
    assert residue(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Here are my main concerns.",
        "Here is a summary of the paper.",
        "Below is my detailed review of the paper.",
        "Would you like to comment on Table 2?",
        "If you want, I can give a counterexample.",
        "They treat the protein model as a language model.",
        'Refusals begin with "As an AI language model, I cannot".',
        "It often replies with as an AI I cannot do that.",
        "Please fix the broken [cite] on line 12.",
        "【Minor points】 The <think> tag is never defined.",
    ],
)
def test_a_persons_own_words_are_left_alone(sentence):
    assert not residue(sentence)


def test_a_review_of_a_paper_on_chatbots_may_quote_their_marks():
    quoted = "The filter looks for `[cite_start]` in the text."
    assert not residue(quoted, title="Traces of chatbots on the web")
    assert residue("[cite_start]The filter is crude.", title="Traces of chatbots on the web")


def test_a_few_marks_stand_for_many():
    assert len(residue("It is loose [cite: 1] and slow [cite: 2]. " * 20)) == 3


def test_a_quoted_name_does_not_hide_a_chatbots_talk():
    text = among_others('As of my last knowledge update, I know nothing of the "Okapi" dataset.')
    assert audit_findings(Reason.CHATBOT_RESIDUE, thread(text))
