from dataclasses import replace

from bs4 import BeautifulSoup
from support import concerns
from support.pages import render_submission
from support.reports import report_on

from chairside.analytics.pages.concerns import concern_rows
from chairside.analytics.pages.summary import summarize


def report():
    return report_on(*concerns.exchange(), concerns=concerns.table())


def page(shown=None):
    return BeautifulSoup(render_submission(shown or report()), "html.parser")


def test_a_point_stands_beside_its_whole_answer_and_its_fate():
    point, answer, fate = page().select_one("#concerns tbody tr").select("td")
    assert point.select_one(".headline").text == concerns.BASELINES
    assert concerns.WHY in point.select_one("details").text
    assert "Done." not in answer.summary.text
    assert concerns.ON_BASELINES in answer.select_one(".prose").text
    assert "Reviewer accepts the answer" in fate.text


def test_an_unmatched_point_only_links_to_the_response():
    row = page().select("#concerns tbody tr")[1]
    assert "Read the response" in row.text and "No answer" not in row.text


def test_minor_points_are_folded_and_their_markup_stays_text():
    folded = page().select_one("#concerns details.minor:not([open])")
    assert "1 minor point" in folded.summary.text and "No answer found" in folded.text
    assert not folded.select("script, img")


def test_every_quotation_links_to_its_words():
    soup = page()
    targets = [soup.find(id=link["href"][1:]) for link in soup.select("#concerns a, #panel a")]
    assert None not in targets
    texts = " ".join(target.text for target in targets if "place" in target.get("class", ()))
    assert all(words in texts for words in (concerns.PROOF, "We added magnitude", concerns.REPLY))


def test_without_a_response_nobody_is_said_to_be_silent():
    points = (
        replace(c, points=(replace(c.points[0], answer=(), reaction=None),))
        for c in concerns.table().concerns
    )
    table = replace(concerns.table(), concerns=tuple(points), last_words=())
    early = report_on(concerns.exchange()[0], concerns=table)
    assert {len(row.select("td")) for row in page(early).select("#concerns tr")} == {1}
    assert summarize(early)[-1] == "The reviewers raise 2 main concerns."


def test_the_summary_counts_what_is_still_open_and_quotes_nothing():
    assert summarize(report())[-1] == (
        "Of 2 main concerns, 1 is still open. Reviewers accepted the answer to 1."
    )


def test_the_rows_of_the_file_are_quotations():
    first, second, _ = concern_rows(report())
    assert first["concern"] == f"{concerns.BASELINES} {concerns.WHY}"
    assert (first["answer"], first["reaction"]) == (concerns.ON_BASELINES, concerns.REPLY)
    assert (second["rank"], second["group"], second["answer"], second["fate"]) == (2, 2, "", None)
