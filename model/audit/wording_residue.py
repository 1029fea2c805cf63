"""Finds what pasting from a chatbot leaves behind: its markup, and its talk to the user.

A mark shows how some text travelled, perhaps only a link. It does not show who wrote the review.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...core.audit_remarks import AuditCheck, AuditFinding
from ...core.records import Submission
from ..text.patterns import LazyPattern
from .passages import Cues, Passage, Sentence, any_of, is_about, phrase

_MARKUP = tuple(
    LazyPattern(mark)
    for mark in (
        # Links that a chatbot handed out.
        r"utm_source=(?:chatgpt|openai|perplexity|copilot|gemini|claude|grok|deepseek)(?:\.\w+)?",
        r"ppl-ai-file-upload",
        r"sandbox:/mnt/data",
        # Citations, which its own page would have drawn as buttons.
        r":contentReference(?:\[oaicite:\d{1,3}\])?",
        r"oai(?:cite|\\?_citation)",
        r"turn\d{1,3}(?:search|file|view|academia|news)\d{1,3}",
        r"【[\d:]{1,12}†[^】\n]{0,80}】",
        r"\[cite(?:\\?_start|\\?_end|: ?\d[\d, –-]{0,80})\\?\]",
        r"\[(?:citation|web|attached\\?_file|file):\d{1,3}\\?\]",
        r"\((?:start|end)\\?_span\)",
        r"<grok[:-](?:render|card)",
        # The page around an answer.
        r"ChatGPT (?:said:|can make mistakes\. Check|说[:：])",
        r"Gemini said(?=:|\s{0,2}\n)",
        r"Regenerate response",
        r"Thought for (?:\d{1,2}m )?\d{1,3} ?s(?:econds)?\b",
    )
)
# The letters of each mark. The one with a dagger has none.
_MARKUP_CUES = Cues(
    """utm source, ppl ai, sandbox, contentreference, oai, turn., citeturn, fileciteturn, cite.,
    citation., web., file., span., grok., chatgpt, gemini said, regenerate response, thought for"""
)

_TALK_CUES = Cues(
    """here is, here s, here are, below is, as an ai, as a large, as a language, my knowledge cut,
    my last, my training, would you like, you want me, like me to, you d like, you would like,
    if you want, if you like, if you wish, if you prefer, shall i, let me know, your notes,
    your draft, your bullet, your original, your points, your review, you uploaded, paste.,
    insert., you are a, act as a"""
)
_RESIDUE_CUES = Cues(_MARKUP_CUES.stems, _TALK_CUES.stems)
_REWORKED = any_of(
    """polished, refined, rewritten, reworded, rephrased, translated, revised, improved, edited,
    corrected, proofread, concise, condensed, shortened, shorter, expanded, professional, formal,
    natural, academic, fluent, cleaned up, english, (iclr|neurips|icml|reviewer|review) style"""
)
_REWORK = any_of(
    """draft, rewrite, rephrase, polish, refine, shorten, condense, expand, tighten, translate,
    format, reformat, convert, turn, tailor, adapt, soften, make, write, generate, produce, help,
    adjust, add, provide, suggest, prepare"""
)
_REVIEW_PART = any_of(
    """review, meta review, tone, wording, bullet*, version, (summary|strengths|weaknesses) section,
    reviewer, openreview, recommendation, (more|less) (concise|formal|critical|polite|harsh)"""
)
_HERE_IS = "^[#] [sure|certainly|of course|absolutely|okay|ok] (here is|heres|here are|below is)"
_TALK = phrase(
    # Handing the work over.
    f"{_HERE_IS} (a|an|the|your) ~3 {_REWORKED} ~3 (review|questions|weaknesses|strengths)",
    f"{_HERE_IS} (a|an|the) ~4 (version|translation|rewrite|draft) of your "
    "~2 (review|text|comment*|notes|points|summary|questions|weaknesses|strengths)",
    f"{_HERE_IS} (the|an|your) [english] translation",
    f"{_HERE_IS} (a|an) ~4 review (of|for) the ~1 (paper|manuscript|submission)",
    f"{_HERE_IS} ~4 {_REWORKED} (version|translation) ~3 (tone|english|reviewer|review form)",
    "^(sure|certainly|of course|absolutely) (here is|heres|below is) ~5 (review|version|draft)",
    "(review|version|draft) ~6 based on your (notes|draft|bullet points|points)",
    "(you can|ready to) [directly] [copy] [and] paste ~3 (openreview|review form|your review)",
    "(paper|pdf|manuscript) [that] you uploaded ~6 (review|summary)",
    # Offering more.
    f"(would you like|do you want|if you would like|if you want) me to ~1 {_REWORK}",
    f"if you (would like|like|want|wish|prefer) i can ~1 {_REWORK} ~10 {_REVIEW_PART}",
    f"(let me know if you|would you) [would] (like|want|prefer) (a|an|it|this) ~2 {_REWORKED} "
    "~2 (version|tone|review)",
    # Speaking of itself.
    "as an? (ai|ai assistant|[ai|large] language model) i (am|can|do|have)",
    "as of my (knowledge cut*|last [knowledge|training] update)",
    # The request, or a blank that was left for the user to fill.
    "^[please] (you are|act as) an? ~5 reviewer (for|of|at|with|tasked)",
    "^insert (paper title|title|your \\w+|rating|score) here$",
)
# A paper on these subjects gives its reviewers reason to quote a chatbot.
_CHATBOTS = Cues("chatbot, chatgpt, assistant, llm, language model, prompt")
_INTRODUCES = phrase("such as|e g|for example|for instance|(say|repl|respon|answer|output|phrase)*")
_QUOTE_MARK = re.compile(r"[\"“”`]")


def find_residue(review: Passage, submission: Submission) -> Iterator[AuditFinding]:
    """One finding for each sentence that holds a mark, with markup before talk."""
    reported = set()
    for sentence, (start, end) in _marks(review):
        if sentence.span in reported:
            continue
        reported.add(sentence.span)
        lead = review.text[sentence.span[0] : start]
        if not (_is_cited(lead) and is_about(submission, _CHATBOTS)):
            span = (sentence.span[0], max(end, sentence.span[1]))
            yield replace(
                sentence.finding(AuditCheck.CHATBOT_RESIDUE), span=span, mark=(start, end)
            )


def _marks(review: Passage) -> Iterator[tuple[Sentence, tuple[int, int]]]:
    if review.has(_MARKUP_CUES) or "†" in review.text:
        for pattern in _MARKUP:
            for mark in pattern.finditer(review.text):
                yield review.sentence_at(mark.start()), mark.span()
    for sentence in review.sentences_with(_TALK_CUES):
        if sentence.says(_TALK) and not _is_reported_speech(sentence):
            yield sentence, sentence.span


def _is_cited(lead: str) -> bool:
    """Whether a quotation is still open where the mark begins."""
    return len(_QUOTE_MARK.findall(lead)) % 2 == 1


def _is_reported_speech(sentence: Sentence) -> bool:
    """Whether the talk stands in quotation marks, or is introduced as an example."""
    talk = _TALK.search(sentence.own_words)
    return talk is None or _INTRODUCES.search(talk.string, 0, talk.start()) is not None
