"""From a table of reviews to the audit's column, reasons and evidence."""

import csv
import html

import pytest
from click.testing import CliRunner
from support.factories import day, review, submission
from support.reports import rated, report_on
from support.similarity import CHOIRS, GLACIERS, prose

from chairside.cli.main import main
from chairside.core.records import Complaint, Role
from chairside.core.report import Reason

SHARED = prose("shared", 12)
SENTENCES = {
    "chatbot_residue": "The bound is loose [cite_start] in the second theorem.",
    "declined": "I am unable to assess this paper, as it is outside my area of expertise.",
    "alarm": "The linked repository reveals the authors' names, which violates anonymity.",
}


def text(seed, *more):
    return " ".join([*prose(seed), *more])


def rows():
    """Twenty papers and no abstracts."""
    faults = {(0, 0): " ".join(SHARED), (1, 0): " ".join(SHARED)}
    faults |= {(2, 0): text(2, SENTENCES["chatbot_residue"]), (3, 0): SENTENCES["declined"]}
    faults |= {(4, 0): text(4, SENTENCES["alarm"])}
    for paper, topic in ((5, GLACIERS), (6, CHOIRS)):
        faults |= {(paper, place): words for place, words in enumerate(topic.reviews)}
    faults[5, 3] = CHOIRS.reviews[0].replace("The authors introduce", "The paper offers")
    del faults[6, 0]
    faults[6, 2] += " That is a weakness, and more recordings should be added."
    titles = {5: GLACIERS.title, 6: CHOIRS.title}
    places = {(paper, place) for paper in range(20) if paper not in titles for place in range(3)}
    for paper, place in sorted(places | faults.keys()):
        words = faults.get((paper, place)) or text((paper, place))
        rating = 10 if (paper, place) == (3, 0) else 4 + (paper + place) % 3
        yield [f"p{paper}", f"r{paper}-{place}", titles.get(paper, "Study"), rating, words]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    with (folder / "reviews.csv").open("w", newline="", encoding="utf-8") as file:
        header = ["submission_id", "review_id", "title", "rating", "text"]
        csv.writer(file).writerows([header, *rows()])
    arguments = ["report", str(folder / "reviews.csv"), "--out", str(folder / "out")]
    result = CliRunner().invoke(main, arguments, env={"CHAIRSIDE_HOME": str(folder / "home")})
    assert result.exit_code == 0, result.output
    return folder / "out"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def page(site, id):
    return html.unescape((site / "submissions" / f"{id}.html").read_text(encoding="utf-8"))


def evidence(site, id):
    return page(site, id).partition('class="evidence"')[2].partition("</section>")[0]


def test_the_checks_name_the_faulty_reviews_and_no_others(site):
    checks = {row["review_id"]: row["checks"] for row in table(site / "reviews.csv")}
    assert {id: names for id, names in checks.items() if names} == {
        "r0-0": "copied",
        "r1-0": "copied",
        "r2-0": "chatbot_residue",
        "r3-0": "declined",
        "r4-0": "alarm",
        "r5-3": "wrong_paper",
    }


def test_facts_come_before_estimates_and_each_has_a_filter(site):
    first = [row["submission_id"] for row in table(site / "submissions.csv")[:6]]
    assert sorted(first) == [f"p{paper}" for paper in range(6)]
    queue = (site / "index.html").read_text(encoding="utf-8")
    for check in ("copied", "wrong_paper", *SENTENCES):
        assert f'name="reason" value="{check}"' in queue


def test_the_pages_show_the_evidence(site):
    assert any(evidence(site, "p0").count(sentence) == 2 for sentence in SHARED)
    assert "<mark>[cite_start]</mark>" in evidence(site, "p2")
    assert "unable to assess" in evidence(site, "p3")
    assert "Without it the mean would be 5.5, not 7." in page(site, "p3")
    assert "on anonymity" in evidence(site, "p4")
    assert "VoxSplit" in evidence(site, "p5")
    assert "IceCast" in evidence(site, "p5")


def test_ethics_flags_and_reports_show_only_what_was_ticked():
    complaint = Complaint(
        id="c",
        at=day(3),
        submission_id="p1",
        review_id="p1-1",
        role=Role.AUTHOR,
        codes=("I2_rude",),
    )
    ticked = review(3, 3, ethics=("Yes, Privacy",))
    report = report_on(submission(ethics_flag=True), *rated(3, 3), ticked, complaint)
    assert {flag.reason: flag.text for flag in report.flags} == {
        Reason.ETHICS_FLAG: "Reviewer 3 ticked “Yes, Privacy” under ethics. "
        "The submission is flagged for an ethics review.",
        Reason.REPORTED: "The review by Reviewer 1 was reported by the authors: I2 rude.",
    }
