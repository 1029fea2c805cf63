"""One freak of a text, a thread or a submission gets bounded work, and its page says so."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.exports import cmt_reviews, paper_note, read, review_note, write_cmt, write_table
from support.factories import PLAIN_TEXT, comment, day, review, submission, venue
from support.pages import render_submission
from support.service import OPERATOR_SECRET, Service, cli

from chairside.core import venue as venue_module
from chairside.core.db.cache import PredictionCache
from chairside.core.db.database import Store
from chairside.core.predictions import TextPrediction
from chairside.core.records import Section
from chairside.model.habnet.tokens import LONGEST_SENTENCE
from chairside.model.models import Models
from chairside.model.text.sentences import as_read, first_part, most_sentences, split_sentences
from chairside.workers.pipeline import assess, fit_venue_stats, read_papers

models = cache(Models)
LONG_REVIEW = "This review is very long, so the models read only its first part"
LONG_RESPONSE = "response is very long, so the models read only its first part"


@pytest.fixture
def predictions():
    with Store("sqlite://") as store:
        yield PredictionCache(store, "V")


def report_and_page(predictions, *records):
    whole = venue(submission(), *records)
    [report] = assess(
        whole,
        fit_venue_stats(whole, read_papers(whole, models(), predictions)),
        models(),
        predictions,
    )
    return report, render_submission(report)


@pytest.mark.parametrize("unit", [PLAIN_TEXT, ".", "a", "\n", "a\n", "| ", "> a\n", "$", "[("])
def test_only_the_first_part_of_a_huge_text_is_read(predictions, unit):
    text = f"We say {unit * (1_000_000 // len(unit))} The end."
    records = review(text=text), comment("c", "p1-1", text=text)
    report, page = report_and_page(predictions, *records)
    spans = report.findings["p1-1"].prediction.sentence_spans
    # A long sentence is read in pieces, each of which has a span.
    pieces = venue_module.CHARACTERS_OF_A_TEXT // LONGEST_SENTENCE
    assert 0 < len(spans) <= venue_module.SENTENCES_OF_A_TEXT + pieces
    assert spans.max() <= venue_module.CHARACTERS_OF_A_TEXT
    assert report.findings["p1-1"].response.words <= venue_module.CHARACTERS_OF_A_TEXT
    assert LONG_REVIEW in page and LONG_RESPONSE in page
    assert page.count("The end.") == 2


def test_an_ordinary_page_has_no_such_warning(predictions):
    _, page = report_and_page(predictions, review(), comment("c", "p1-1"))
    assert "first part" not in page


def test_a_cached_prediction_of_a_whole_long_text_is_not_used(predictions):
    text, reader = PLAIN_TEXT * 300, models().text
    predictions.read({"old": text}, TextPrediction, reader.version, lambda texts: reader.read([""]))
    report, _ = report_and_page(predictions, review(text=text))
    assert report.findings["p1-1"].prediction.unreadable is None


def test_an_explanation_may_lie_in_the_part_that_is_not_read(predictions):
    text = PLAIN_TEXT * 300
    records = review(1, 3, text=text, before_rebuttal=True), review(1, 6, text=f"{text} Good.")
    assert report_and_page(predictions, *records)[0].findings["p1-1"].change_is_explained


@pytest.mark.parametrize(
    ("count", "text", "read"),
    [(3000, "We did so.", 100), (9, "a" * 60_000, 3)],
    ids=["many", "long"],
)
def test_only_the_first_of_too_many_responses_are_read(predictions, count, text, read):
    records = [review(), *(comment(f"c{n:04}", "p1-1", text=text) for n in range(count))]
    [thread] = as_read(venue(*records)).threads()
    assert [response.id for response in thread.responses] == [f"c{n:04}" for n in range(read)]
    assert LONG_RESPONSE in report_and_page(predictions, *records)[1]


@given(st.lists(st.integers(0, 60_000), min_size=1, max_size=5))
def test_an_excerpt_of_sections_is_the_start_of_their_text(lengths):
    whole = review(sections=tuple(Section("part", "a" * length) for length in lengths))
    [thread] = as_read(venue(whole)).threads()
    assert whole.text.startswith(thread.review.text)
    assert thread.review.text.rstrip() == first_part(whole.text).rstrip()


@given(st.text("aB .!?。！？\n)"))
def test_no_text_has_more_sentences_than_the_quick_bound(text):
    assert len(split_sentences(text)) <= most_sentences(text)


def test_a_reply_chain_too_deep_for_quadratic_work():
    depth = 50_000
    chain = [comment(f"c{n}", f"c{n - 1}" if n else "p1-1") for n in range(depth)]
    [thread] = venue(review(), *chain).threads()
    assert len(thread.direct_responses) == depth


def test_a_flood_of_reviews_leaves_the_earliest_and_takes_its_replies_along():
    flood = [review(n, 1, created=day(2), on=2) for n in range(5000)]
    replies = [comment(f"c{n}", f"p1-{n}") for n in range(5000)]
    [paper] = venue(review(9999, 8), *flood, *replies).papers
    assert (len(paper.threads), paper.reviews_left_out) == (100, 4901)
    assert 8 in paper.ratings
    assert paper.general_responses == ()


def test_a_flooded_submission_is_named_and_the_others_are_whole(tmp_path):
    rows = [["flooded", n % 10 + 1, n % 9 + 1, PLAIN_TEXT, "We did so."] for n in range(5000)]
    rows += [["usual", rating, rating, PLAIN_TEXT, ""] for rating in (4, 5, 6)]
    header = ["submission_id", "rating", "rating_before", "text", "response"]
    table = write_table(tmp_path / "t.csv", [header, *rows])
    for command in ("report", "analyze"):
        cli(command, table, "--out", tmp_path / "out")
    pages = {path.stem: path.read_text() for path in (tmp_path / "out").rglob("*.html")}
    assert "It has 5,000 reviews, of which only the earliest 100 are used." in pages["flooded"]
    assert "submission flooded: it is past the limit of 100 reviews" in pages["index"]
    assert "Three reviewers rated it 4, 5 and 6" in pages["usual"]


def test_the_service_reports_on_a_flooded_submission_and_the_others(monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_WEBHOOK_SECRET", OPERATOR_SECRET)
    flood = [review_note(f"r{n}", by=f"Reviewer_{n}") for n in range(500)]
    notes = [paper_note(1), paper_note(2), review_note("other", paper=2), *flood]
    with Service() as service:
        assert service.send({"notes": notes}).status_code == 202
        service.settle()
        [name] = service.status().venues
        papers = [report.paper for report in service.reports(name).values()]
    assert sorted((len(d.threads), d.reviews_left_out) for d in papers) == [(1, 0), (100, 400)]


def test_cmt_rows_past_the_limit_are_named_and_skipped(tmp_path):
    export = cmt_reviews(["Comments", "Rating"], *[["Fine.", 4]] * 150)
    header = next(row for row in export if "Reviewer Number" in row)
    for number, row in enumerate(export[-150:], start=1):
        row[0], row[header.index("Reviewer Number")] = 1, number
        for column in {"Reviewer Name", "Reviewer Email"}.intersection(header):
            row[header.index(column)] = f"r{number}@example.org"
    whole, found = read(write_cmt(tmp_path / "Reviews.xls", export))
    assert len(whole.papers[0].threads) == 100
    assert sum("limit of 100 reviews" in problem.cause for problem in found.problems) == 50
