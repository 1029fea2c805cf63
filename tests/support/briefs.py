"""Made-up reviews on today's form, and the brief that the shipped model makes of them."""

from chairside.core.records import Section
from chairside.model.brief.selection import write_brief
from chairside.model.rebuttal.answers.outline import outline
from support import factories as make
from support.rebuttals import read_responses, shipped

SUMMARY = "Existing pruning methods are limited and fail on large models. This paper prunes heads."


def form(number, rating=5, strengths="", weaknesses="", questions="", **fields):
    answers = zip(
        ("Summary", "Strengths", "Weaknesses", "Questions"),
        (SUMMARY, strengths, weaknesses, questions),
        strict=True,
    )
    sections = tuple(Section(name, text) for name, text in answers if text)
    return make.review(number, rating, sections=sections, **fields)


def read(*records, **venue_fields):
    """The paper, its coverage and its brief."""
    venue = make.venue(*records, **venue_fields)
    [paper], model = venue.papers, shipped()
    texts = {thread.id: thread.review.text for thread in paper.threads}
    critiques = dict(zip(texts, model.read_reviews([*texts.values()]), strict=True))
    outlines = {thread.id: outline(thread) for thread in paper.threads}
    coverage = model.cover(paper.threads, critiques, read_responses(venue), outlines)
    brief = write_brief(paper, outlines, critiques, coverage, model.scorers.lexicon)
    return paper, coverage, brief


def words(paper, quotes):
    texts = {thread.id: thread.review.text for thread in paper.threads}
    return [texts[quote.review_id][quote.start : quote.end] for quote in quotes]
