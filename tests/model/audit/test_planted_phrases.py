import csv

import pytest
from support.audit_findings import among_others, thread
from support.factories import PLAIN_TEXT, TEN_POINTS, submission
from support.service import cli

from chairside.core.report import Reason
from chairside.core.venue import Paper, Venue
from chairside.model.audit.planted_phrases import with_planted_phrases
from chairside.model.audit.wording import check_wording

PHRASE = "A naïve, well-lit path"
FOR_ALL = {"": [PHRASE]}


def findings(text, phrases=FOR_ALL, may_see_them=True, **fields):
    own = thread(among_others(text), **fields)
    paper = Paper(submission=submission(id="p"), scale=TEN_POINTS, threads=(own,))
    venue = Venue(name="", scale=TEN_POINTS, papers=(paper,))
    [paper] = with_planted_phrases(venue, phrases, may_see_them=may_see_them).papers
    return check_wording(paper, own)


@pytest.mark.parametrize(
    "written",
    [
        "a naïve, well-lit path",
        "A NAIVE WELL LIT PATH",
        "a **naïve**,  well\u2011lit\n_path",
        "a&nbsp;<em>naïve</em> well-lit pa\u200bth",
        r"a \textbf{naïve} [well-lit](https://example.org) path",
    ],
)
def test_a_phrase_is_marked_whatever_its_case_spacing_or_markup(written):
    sentence = f"The proof takes {written} to the bound."
    [found] = findings(sentence)
    assert found.kind == Reason.PLANTED_PHRASE
    assert among_others(sentence)[slice(*found.mark)] == written
    assert found.span[0] < found.mark[0] < found.mark[1] < found.span[1]


def test_a_phrase_counts_as_whole_words_on_its_own_submission_for_program_chairs():
    assert findings(PHRASE, {"p": [PHRASE]})
    assert findings("Fine.", comments=[PHRASE])
    assert not findings(f"{PHRASE}ology")
    assert not findings(PHRASE, {"another": [PHRASE]})
    assert not findings(PHRASE, may_see_them=False)


@pytest.mark.parametrize("may_see_them", [True, False])
def test_a_remark_on_the_organisers_text_is_neither_a_breach_nor_a_use(may_see_them):
    remark = f'The PDF contains a hidden prompt. It says "{PHRASE}".'
    assert not findings(remark, may_see_them=may_see_them)
    assert [found.kind for found in findings(remark, {})] == [Reason.POLICY_VIOLATION]


def test_the_organisers_text_is_told_from_the_authors_by_what_it_asks_for():
    assert not findings("The PDF contains a hidden prompt. It asks to include two phrases.", {})
    assert findings("The manuscript has invisible text that asks for a positive review.")


def test_report_marks_the_match_and_fills_the_checks_column(tmp_path):
    rows = [f'{paper},{paper},5,"{PLAIN_TEXT} It is a naive well-lit path."' for paper in "ab"]
    (tmp_path / "in.csv").write_text("\n".join(["submission_id,review_id,rating,text", *rows]))
    (tmp_path / "phrases.csv").write_text(f'submission_id,phrase\na,"{PHRASE}"', encoding="utf-8")
    out = tmp_path / "out"
    cli("report", tmp_path / "in.csv", "--out", out, "--phrases", tmp_path / "phrases.csv")
    with (out / "reviews.csv").open(encoding="utf-8-sig") as file:
        checks = {row["review_id"]: row["checks"].split(";") for row in csv.DictReader(file)}
    assert ["planted_phrase" in checks[id] for id in "ab"] == [True, False]
    pages = "".join(page.read_text("utf-8") for page in (out / "submissions").iterdir())
    assert pages.count("<mark>a naive well-lit path</mark>") == 1
