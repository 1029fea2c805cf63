"""Quotations under a flag read whole, and lead to their place."""

import re

import pytest
from support.factories import PLAIN_TEXT, comment, review
from support.pages import render_submission
from support.reports import rated, report_on

from chairside.analytics.pages.review_text import whole_excerpt
from chairside.core.audit import LAST_WORD, AuditFinding
from chairside.core.concerns import Concern, ConcernTable, Point, Quote, QuoteSource
from chairside.core.report import Reason, ReviewFindings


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


@pytest.mark.parametrize("source", [None, LAST_WORD, "reply"])
def test_see_reviewer_leads_to_the_sentence(source):
    sentence = "The authors are clueless, as in:"
    text = f"{PLAIN_TEXT}\n\n{sentence}\n- Lemma 2"
    start = text.index(sentence)
    rude = AuditFinding(kind=Reason.RUDE, span=(start, start + len(sentence)), comment_id=source)
    records = review(3, 3, text=text, last_word=text), comment("reply", "p1-3", by=3, text=text)
    found = {"p1-3": ReviewFindings(audit_findings=(rude,))}
    page = render_submission(report_on(*rated(3, 3), *records, findings=found))
    [anchor] = re.findall('href="#([^"]*)">See Reviewer 3', page)
    assert re.findall(f'id="{anchor}">([^<]*)', page) == [sentence]
    assert f"<blockquote>{sentence} Lemma 2" in page


def test_a_concerns_headline_does_not_stop_at_a_colon():
    text = "It lacks baselines, such as:\n- BERT\n- GPT\n\nAnother point."
    headline, whole = (
        Quote(QuoteSource.REVIEW, "p1-1", 0, text.index(end)) for end in ("\n", "\n\n")
    )
    point = Point(quote=whole, headline=headline, rank=1, weight=1, is_minor=False)
    report = report_on(review(text=text), concerns=ConcernTable(concerns=(Concern((point,)),)))
    assert '"headline">It lacks baselines, such as: BERT GPT<' in render_submission(report)
