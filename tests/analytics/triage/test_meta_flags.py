"""From records to the flags on a meta-review, and their evidence on the page."""

from dataclasses import replace

import pytest
from support.factories import comment, day, decision, review, submission, venue
from support.pages import render_submission
from support.reports import flagged_report, ordinary_papers, rated
from support.similarity import CHOIRS, GLACIERS, audit

from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.db.cache import CacheFile
from chairside.core.records import Deadlines, MetaReview
from chairside.core.report import Reason
from chairside.model.models import Models
from chairside.workers.pipeline import assess, audit_meta_review, fit_venue_stats, read_papers

FORM_LETTER = (
    "We thank the authors for their response and their active engagement during the discussion. "
    "The reviewers have provided detailed feedback, and we strongly encourage the authors to "
    "incorporate this feedback when they prepare the next version of their paper. The committee "
    "considered every review and the rebuttal carefully before it reached this recommendation."
)
REASON = "However, I checked the main proof myself and found an error that voids the theorem."
ON_GLACIERS = f"{GLACIERS.reviews[0]} {GLACIERS.reviews[1]}"
ICE = submission(title=GLACIERS.title, abstract=GLACIERS.abstract)


def meta(accepts=True, text=FORM_LETTER, paper="p1"):
    label = {True: "Accept", False: "Reject", None: "Borderline"}[accepts]
    fields = {"recommendation": label, "accepts": accepts, "text": text}
    return MetaReview(id=f"{paper}-meta", submission_id=paper, at=day(10), **fields)


def others(written=40, accepted_from=27):
    """The first `written` of them have a meta-review."""
    metas = (meta(n >= accepted_from, paper=f"other{n}") for n in range(written))
    return [*ordinary_papers(), *metas]


def others_decided(comment):
    """A venue that keeps its meta-reviews, or a form letter, in its decisions."""
    decisions = (decision(n >= 27, f"other{n}", comment=comment(n)) for n in range(40))
    return [*ordinary_papers(), *decisions]


def own_words(number):
    return " ".join(f"word{number}x{place}" for place in range(60))


def assessed(*records, among=None, now=None, **config):
    """The report on "p1", and its flags on the meta-review and the decision, by reason."""
    whole = venue(*records, *(others() if among is None else among), **config)
    whole = replace(whole, now=now or whole.now)
    thresholds, paper = FlagThresholds.of(whole), next(d for d in whole.papers if d.id == "p1")
    found = audit_meta_review(paper, thresholds, audit(whole.papers))
    report = flagged_report(whole, paper, thresholds, meta_findings=found)
    return report, {f.reason: f for f in report.flags if f.reason.startswith(("meta", "decision"))}


def page(report):
    return render_submission(report)


def test_an_ordinary_meta_review_is_shown_and_raises_nothing():
    records = meta(text=f"**Good** <b>work</b>. {FORM_LETTER}"), decision(True, comment="See you.")
    report, flags = assessed(*rated(8, 8, 7), *records)
    assert not flags
    for shown in ("Meta-review: Accept", "<strong>Good</strong>", "&lt;b&gt;", "See you."):
        assert shown in page(report)


@pytest.mark.parametrize(
    ("written", "due", "is_raised"),
    [(40, None, True), (10, None, False), (10, 11, True), (40, 13, False), (0, 11, False)],
    ids=["most are in", "few are in", "overdue", "not yet due", "the input has none"],
)
def test_a_missing_one_is_raised_once_it_is_late(written, due, is_raised):
    paper = submission(deadlines=Deadlines(meta_reviews=due and day(due)))
    _, flags = assessed(paper, *rated(8, 8, 8), among=others(written), now=day(12))
    assert list(flags) == [Reason.META_REVIEW_MISSING] * is_raised


def test_after_the_rebuttal_a_missing_meta_review_outweighs_a_missing_review():
    report, _ = assessed(*rated(8, 8))
    reasons = [flag.reason for flag in report.flags]
    assert reasons == [Reason.META_REVIEW_MISSING, Reason.TOO_FEW_REVIEWS]


@pytest.mark.parametrize(
    ("ratings", "words", "is_raised"),
    [((8, 8, 8), 0, True), ((8, 8, 8), 6, True), ((8, 8, 8), 20, False), ((5, 7, 7), 20, True)],
)
def test_a_close_call_needs_more_words(ratings, words, is_raised):
    _, flags = assessed(*rated(*ratings), meta(text="word " * words))
    assert list(flags) == [Reason.META_REVIEW_THIN] * is_raised


def test_word_of_a_withdrawal_is_not_thin():
    assert not assessed(*rated(2, 2, 3), meta(False, "The authors have withdrawn it."))[1]


def test_none_is_thin_where_the_input_has_only_recommendations():
    bare = [replace(one, text="") if isinstance(one, MetaReview) else one for one in others()]
    _, flags = assessed(*rated(8, 8, 8), meta(False, ""), among=bare)
    assert list(flags) == [Reason.META_REVIEW_AT_ODDS]
    assert flags[Reason.META_REVIEW_AT_ODDS].text.endswith("doesn't hold the meta-review's text.")


def test_a_recommendation_against_a_clear_panel_shows_its_reason_on_the_page_alone():
    report, flags = assessed(*rated(8, 8, 9), meta(False, f"{FORM_LETTER} {REASON}"))
    explained = flags[Reason.META_REVIEW_AT_ODDS]
    assert explained.text == (
        "The recommendation is to reject, but the ratings are 8, 8 and 9. "
        "The meta-review seems to give a reason."
    )
    assert f"<blockquote>{REASON}" in page(report)
    _, flags = assessed(*rated(8, 8, 9), meta(False, "Despite the high scores, I say reject."))
    assert flags[Reason.META_REVIEW_AT_ODDS].text.endswith("gives no reason.")
    assert flags[Reason.META_REVIEW_AT_ODDS].weight > explained.weight


def test_words_that_contradict_the_recommendation_are_the_finding_and_no_reason():
    praise = "All reviewers were positive, and their concerns were addressed in the rebuttal."
    text = f"{FORM_LETTER} {praise} I recommend acceptance."
    report, flags = assessed(*rated(8, 8, 9), meta(False, text))
    assert report.flags[0].reason in (Reason.META_REVIEW_CONTRADICTS, Reason.META_REVIEW_AT_ODDS)
    assert "the meta-review itself says to accept" in flags[Reason.META_REVIEW_CONTRADICTS].text
    assert flags[Reason.META_REVIEW_AT_ODDS].text.endswith("itself sides with the reviewers.")
    assert "<blockquote>I recommend acceptance." in page(report)
    _, flags = assessed(*rated(8, 8, 9), meta(False, f"{FORM_LETTER} {praise}"))
    assert "seems to give a reason" not in flags[Reason.META_REVIEW_AT_ODDS].text


@pytest.mark.parametrize(
    ("words", "accepts", "is_raised"),
    [
        ("I am therefore happy to recommend **acceptance**.", False, True),
        ("The AC recommends that the paper be accepted.", False, True),
        ("Overall, this paper should be rejected.", True, True),
        ("I don't think I can recommend acceptance.", True, True),
        ("We cannot accept this paper in its current form.", True, True),
        ("Reject.", True, True),
        ("I cannot recommend acceptance.", False, False),
        ("It is not possible for the AC to recommend acceptance.", False, False),
        ("Two reviewers recommend acceptance.", False, False),
        ("R2 believes the paper should be accepted.", False, False),
        ("I would recommend acceptance if the proof were fixed.", False, False),
        ("I recommend acceptance to the workshop.", False, False),
        ("We propose rejection sampling as a baseline.", True, False),
        ("I lean towards acceptance. After the discussion, I recommend rejection.", False, False),
    ],
)
def test_only_the_writers_own_final_verdict_contradicts(words, accepts, is_raised):
    _, flags = assessed(*rated(6, 6, 7), meta(accepts, f"{FORM_LETTER} {words}"))
    assert (Reason.META_REVIEW_CONTRADICTS in flags) == is_raised


@pytest.mark.parametrize(
    ("ratings", "accepts"),
    [((6, 6, 7), False), ((1, 7, 7), True), ((9,), False), ((8, 8, 9), None)],
    ids=["borderline", "most are on its side", "one review", "no side"],
)
def test_no_recommendation_is_at_odds_with_an_unclear_panel(ratings, accepts):
    assert not assessed(*rated(*ratings), meta(accepts))[1]


def test_a_venue_that_accepts_more_than_was_assumed_is_not_at_odds_with_itself():
    records = *rated(5, 5, 5), meta(True)
    assert Reason.META_REVIEW_AT_ODDS in assessed(*records)[1]
    assert not assessed(*records, among=others(accepted_from=10))[1]


def test_a_decision_that_departs_from_the_recommendation():
    _, flags = assessed(*rated(6, 6, 7), meta(True), decision(False))
    assert [flag.text for flag in flags.values()] == [
        "The decision is to reject, but the recommendation is to accept."
    ]
    assert not assessed(*rated(6, 6, 7), meta(None), decision(False))[1]


def test_a_decisions_comment_serves_as_the_meta_review_without_doubling_a_flag():
    among = others_decided(own_words)
    comment = f"{own_words(99)}. {REASON}"
    report, flags = assessed(*rated(8, 8, 9), decision(False, comment=comment), among=among)
    assert list(flags) == [Reason.DECISION_AT_ODDS]
    assert flags[Reason.DECISION_AT_ODDS].text.endswith("comment seems to give a reason.")
    assert f"<blockquote>{REASON}" in page(report)
    curt = *rated(8, 8, 9), decision(True, comment="Accepted.")
    assert list(assessed(*curt, among=among)[1]) == [Reason.META_REVIEW_THIN]
    assert not assessed(*curt, among=others_decided(lambda n: f"Paper {n}. {FORM_LETTER}"))[1]


@pytest.mark.parametrize(
    ("text", "is_raised"),
    [
        (f"{ON_GLACIERS} I recommend acceptance.", True),
        (f'The first review sums it up: "{ON_GLACIERS}"', False),
        (f"I quote from the reviews.\n\n{ON_GLACIERS}", False),
        (f"> {ON_GLACIERS}\n\nI agree.", False),
        (GLACIERS.abstract, False),
        (FORM_LETTER, False),
    ],
    ids=["copied", "in quotes", "credited", "block quotation", "abstract", "stock"],
)
def test_a_copy_of_a_review_is_raised_unless_it_is_quoted_or_stock(text, is_raised):
    reviews = (
        review(1, 8, text=f"{ON_GLACIERS} {GLACIERS.abstract}"),
        review(2, 8, text=FORM_LETTER),
    )
    report, flags = assessed(ICE, *reviews, meta(text=text), among=others(1))
    assert list(flags) == [Reason.META_REVIEW_COPIED] * is_raised
    assert page(report).count("<blockquote>Radar sees little") == 2 * is_raised
    assert all(flag.text.endswith("the review by Reviewer 1.") for flag in flags.values())


def test_one_meta_review_under_two_submissions_is_raised_on_both():
    choir = submission("p2", title=CHOIRS.title, abstract=CHOIRS.abstract, number=2)
    records = ICE, choir, *rated(8, 8, 8), *rated(8, 8, 8, paper="p2")
    pasted = meta(text=ON_GLACIERS), meta(text=ON_GLACIERS, paper="p2")
    assert audit(venue(*records, *pasted).papers).keys() >= {"p1-meta", "p2-meta"}
    report, flags = assessed(*records, *pasted)
    assert flags[Reason.META_REVIEW_COPIED].text.endswith("with that of submission #2.")
    assert (report.mentions, CHOIRS.title in page(report)) == ({"p2"}, True)


def test_an_area_chairs_template_is_no_copy():
    choir = submission("p2", title=CHOIRS.title, abstract=CHOIRS.abstract)
    filled = "The reviewers agreed that the paper studies an important problem, namely {}. "
    first = meta(text=filled.format("glacier retreat and satellite radar") + FORM_LETTER)
    second = meta(text=filled.format("choir singers and timbre") + FORM_LETTER, paper="p2")
    records = ICE, choir, *rated(8, 8, 8), *rated(8, 8, 8, paper="p2"), first, second
    assert not assessed(*records, among=others(0))[1]


def test_no_prediction_reads_a_meta_review_or_a_decisions_comment(tmp_path):
    def predictions(*more):
        records = *rated(8, 4, 6), comment_on_first, *ordinary_papers(6), *more
        whole = venue(*records, rebuttal="open")
        reports = assess(
            whole,
            fit_venue_stats(whole, read_papers(whole, models, cache)),
            models,
            cache,
        )
        return [
            ([(f.text_rating, f.forecast) for f in r.findings.values()], r.acceptance, r.crossing)
            for r in reports
        ]

    models, comment_on_first = Models(), comment("answer", "p1-1")
    with CacheFile(tmp_path / "cache.db", "test") as cache:
        blind = predictions(decision(True))
        assert all(blind[-1][0][0])
        assert predictions(meta(False, REASON), decision(True, comment=REASON)) == blind
