"""A typo on a form with sections and sub-scores, from the records to the page and the table."""

from support.factories import review, venue
from support.pages import render_submission
from support.reports import ordinary_papers

from chairside.core.db.cache import CacheFile
from chairside.core.records import Section
from chairside.core.report import Reason
from chairside.model.models import Models
from chairside.workers.pipeline import assess, fit_venue_stats, read_papers

BLAME = "The method is not novel, and the experiments are far too weak to support its claims."
SECTIONS = (
    Section("Summary", "Existing methods are poor and fail badly. The paper proposes a remedy."),
    Section("Strengths", "None."),
    Section("Weaknesses", f"{BLAME} The paper is poorly written. I recommend rejection."),
)


def test_a_typo_is_flagged_only_where_the_sub_scores_bear_the_text_out(tmp_path):
    slip = review(1, 10, sections=SECTIONS, aspects={"soundness": 1, "clarity": 1})
    grumbler = review(2, 10, sections=SECTIONS, aspects={"soundness": 4, "clarity": 4})
    whole, models = venue(slip, grumbler, *ordinary_papers(10)), Models()
    with CacheFile(tmp_path / "cache.db", "test") as cache:
        reports = list(
            assess(
                whole,
                fit_venue_stats(whole, read_papers(whole, models, cache)),
                models,
                cache,
            )
        )
    (report,) = (report for report in reports if report.paper.id == "p1")
    (flag,) = (flag for flag in report.flags if flag.reason is Reason.MISMATCH)
    assert flag.review_ids == (slip.id,)
    assert "the other scores suggest" in flag.text
    found = report.findings[slip.id].text_rating
    assert [slip.text[start:end] for start, end in found.evidence] == [BLAME]
    page = render_submission(report)
    assert f"<blockquote>{BLAME}</blockquote>" in page
    assert f"{found.form_rating:.1f} with its other scores" in page
