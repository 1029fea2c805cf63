"""The brief on a submission's page."""

import re
from dataclasses import replace
from html import unescape

from support import factories as make
from support.briefs import form, read
from support.pages import render_submission

from chairside.analytics.pages.brief_quotes import BriefView
from chairside.analytics.pages.summary import summarize
from chairside.core.briefs import Brief, Quote
from chairside.core.report import Report, ReviewFindings

PRAISE = "The paper is well written, and its idea of pruning by entropy is elegant."
FAULT = "The evaluation lacks a comparison with <b>magnitude pruning</b>."
AGAIN = "A comparison against magnitude pruning is missing from the evaluation."
UNCLEAR = "The paper is very hard to follow, since its symbols keep changing."
ANSWER = "We now report that baseline in the <i>second</i> table."
REVIEWS = form(1, 6, PRAISE, FAULT), form(2, 3, weaknesses=f"- {AGAIN}\n- {UNCLEAR}")
RESPONSE = make.comment("a", "p1-1", text=f"> {FAULT}\n\n{ANSWER}")


def report_of(*records):
    paper, coverage, brief = read(*records)
    findings = {t.id: ReviewFindings(coverage=coverage.get(t.id)) for t in paper.threads}
    return Report(venue_name="V", paper=paper, findings=findings, accept_rate=0.3, brief=brief)


def page_of(*records):
    return render_submission(report_of(*records))


def brief_of(*records):
    """Its text. Markup that a user typed survives only if the page has escaped it."""
    [card] = re.findall(r'<section class="card brief".*?</section>', page_of(*records), re.S)
    return " ".join(unescape(re.sub("<[^>]*>", "", card)).split())


def test_every_quotation_links_to_its_own_words_in_the_review():
    page = page_of(*REVIEWS)
    quotations = re.findall(r'<blockquote class="\w+">([^<]*)<cite><a href="#([^"]*)"', page)
    assert {unescape(words).strip() for words, _ in quotations} == {PRAISE, FAULT, AGAIN, UNCLEAR}
    for words, anchor in quotations:
        assert page.count(f'id="{anchor}">{words.strip()}</span>') == 1


def test_it_names_what_is_shared_and_what_is_disputed():
    text = brief_of(*REVIEWS)
    assert f"A concern that 2 reviewers share {AGAIN} Reviewer 2, rated 3 {FAULT}" in text
    assert f"contradict each other on clarity {PRAISE} Reviewer 1, rated 6 {UNCLEAR}" in text


def test_without_responses_nothing_is_said_of_answers_or_replies():
    assert not re.search("Authors|answer|response|repl", brief_of(*REVIEWS))


def test_without_reviewers_comments_nobody_is_called_silent():
    text = brief_of(*REVIEWS, RESPONSE)
    assert f"Authors {ANSWER}" in text
    assert "No response to this review was found" in text
    assert "reply" not in text


def test_a_reaction_is_quoted_once_and_silence_shows_beside_it():
    reaction = "I remain unconvinced by this."
    comments = make.comment("b", "p1-2"), make.comment("r", "b", on=8, by=2, text=reaction)
    text = brief_of(*REVIEWS, RESPONSE, *comments)
    assert (text.count("Concerns remain overall"), text.count(reaction)) == (2, 1)
    assert "No answer could be matched" in text
    assert "No reply was found" in text


def test_the_table_of_a_review_lists_the_clear_pairs():
    page = unescape(page_of(*REVIEWS, RESPONSE))
    assert re.findall(r"<td>(.*)</td>\s*<td>(.*)</td>", page) == [(FAULT, ANSWER)]


def test_the_summary_counts_and_quotes_nothing():
    assert summarize(report_of(*REVIEWS))[-1] == (
        "Some reviewers have a concern in common, and some contradict each other on clarity."
    )


def test_a_report_without_a_brief_has_no_such_card():
    report = replace(report_of(*REVIEWS), brief=Brief())
    assert "The brief" not in render_submission(report)


def test_quotations_that_overlap_share_a_place_and_lose_no_text():
    quotes = Quote("p1-1", 2, 5), Quote("p1-1", 4, 6), Quote("p1-1", 6, 7)
    report = replace(report_of(make.review(text="abcdefgh")), brief=Brief(strengths=quotes))
    first, second = map(BriefView(report).anchor, quotes[1:])
    assert (
        f'ab<span class="place" id="{first}">cdef</span><span class="place" id="{second}">g</span>h'
    ) in render_submission(report)


def test_quotations_show_no_markup():
    fault = "The evaluation lacks a comparison with **magnitude pruning** at $k^2$ weights."
    answer = make.comment("a", "p1-1", text=f"> {fault}\n\n**We now report it. It is $k$.**")
    page = page_of(form(1, 3, weaknesses=fault), answer)
    assert page.count("<strong>magnitude pruning</strong> at <math>") == 4
    assert not re.search(r"[*$]", page)
