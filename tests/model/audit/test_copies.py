from dataclasses import replace
from random import Random

import pytest
from support import factories as make
from support.similarity import audit, bystanders, paper, prose

import chairside
from chairside.core.records import Section
from chairside.workers.demo.simulation import write_simulated_venue


def text(*parts, between=" "):
    return between.join(sentence for part in parts for sentence in part)


def duplicates(*papers, others=20):
    found = audit([*papers, *bystanders(others)])
    return {
        id: [duplicate.review_id for duplicate in one.duplicates]
        for id, one in found.items()
        if one.duplicates
    }


BOTH = {"p1-1": ["p2-1"], "p2-1": ["p1-1"]}


def test_a_copy_names_its_duplicate_and_shows_the_shared_sentences():
    shared = prose("shared", 6)
    ours = text(prose("ours", 4), shared)
    theirs = paper("p2", text(shared).upper(), title="Other", number=7)
    found = audit([paper("p1", ours), theirs, *bystanders(20)])
    (duplicate,) = found["p1-1"].duplicates
    assert (duplicate.submission_id, duplicate.number, duplicate.title) == ("p2", 7, "Other")
    assert (duplicate.review_id, duplicate.signature, duplicate.on_same_paper) == (
        "p2-1",
        "Reviewer 1",
        False,
    )
    assert duplicate.share == pytest.approx(0.6, abs=0.02)
    assert len(duplicate.sentences) == 5
    for sentence in duplicate.sentences:
        assert ours[slice(*sentence.span)] in shared
        assert ours[slice(*sentence.span)].upper() == sentence.duplicate_text
    assert found["p2-1"].duplicates[0].share == 1


def test_a_duplicate_on_the_same_paper_comes_first():
    whole = prose(1, 30)
    found = duplicates(
        paper("p1", text(whole), text(prose(2), whole[15:])), paper("p2", text(whole))
    )
    assert found["p1-1"] == ["p1-2", "p2-1"]


def test_a_short_review_posted_twice_on_one_paper_is_a_copy():
    found = duplicates(paper("p1", make.PLAIN_TEXT, make.PLAIN_TEXT))
    assert found == {"p1-1": ["p1-2"], "p1-2": ["p1-1"]}


def test_a_copy_outlasts_light_edits_and_new_typography():
    original = prose(1, 12)
    edited = [sentence.replace(sentence.split()[7], "“quite”") for sentence in original]
    assert (
        duplicates(paper("p1", text(original)), paper("p2", text(edited, between="\n- "))) == BOTH
    )


def test_a_short_review_inside_a_long_one_marks_both():
    short = prose(1, 6)
    assert duplicates(paper("p1", text(short)), paper("p2", text(prose(2, 30), short))) == BOTH


def test_a_script_without_spaces_is_compared_too():
    def chinese(seed):
        random = Random(seed)
        lines = ("".join(chr(random.randint(0x4E00, 0x5FFF)) for _ in range(20)) for _ in range(8))
        return "。".join(lines)

    assert (
        duplicates(paper("p1", chinese(1)), paper("p2", chinese(1)), paper("p3", chinese(2)))
        == BOTH
    )


def test_a_few_shared_sentences_are_no_copy():
    shared = prose("shared", 3)
    assert not duplicates(paper("p1", text(prose(1), shared)), paper("p2", text(prose(2), shared)))


def test_a_reviewers_short_habitual_lines_are_no_copy():
    habits = [
        "The problem studied here seems very relevant.",
        "Overall this paper reads rather well.",
        "Please answer these points during rebuttal.",
        "Some further minor remarks follow below.",
        "More datasets would make things better.",
    ]
    assert not duplicates(*(paper(f"p{n}", text(prose(n, 7), habits)) for n in (1, 2)))


def test_co_reviewers_may_both_take_the_strengths_from_the_paper():
    def filled_in(field):
        forum = paper("p1", "", "")
        threads = []
        for number, thread in enumerate(forum.threads):
            answers = ("Summary", prose(number, 3)), (field, prose("claims", 6))
            answers += (("Questions", prose(number + 2, 5)),)
            sections = tuple(Section(name, text(answer)) for name, answer in answers)
            threads.append(replace(thread, review=replace(thread.review, sections=sections)))
        return replace(forum, threads=tuple(threads))

    assert not duplicates(filled_in("Strengths"))
    assert duplicates(filled_in("Weaknesses"))


@pytest.mark.parametrize(("pastes", "others"), [(5, 15), (11, 9), (20, 60)])
def test_a_review_pasted_on_many_papers_marks_them_all(pastes, others):
    found = duplicates(*(paper(f"p{n}", text(prose(1))) for n in range(pastes)), others=others)
    assert found.keys() == {f"p{n}-1" for n in range(pastes)}
    assert all(1 <= len(ids) <= 5 for ids in found.values())


@pytest.mark.parametrize("papers", [6, 20, 60])
def test_the_form_is_no_copy_and_hides_none(papers):
    form = prose("form", 12)
    answers = [prose(1, 10), prose(1, 10), *(prose(n, 2) for n in range(3, papers + 1))]
    forums = [paper(f"p{n}", text(form, own)) for n, own in enumerate(answers, start=1)]
    assert duplicates(*forums, others=0) == BOTH


def test_guidelines_that_some_reviewers_paste_are_no_copy():
    guidelines = prose("guidelines", 5)
    assert not duplicates(
        *(paper(f"p{n}", text(guidelines, prose(n, 5))) for n in range(8)), others=50
    )


def test_quoting_the_abstract_is_no_copy():
    abstract = prose("abstract")
    reviews = text(prose(1), abstract), text(prose(2), abstract)
    assert not duplicates(paper("p1", *reviews, abstract=text(abstract)))
    assert duplicates(paper("p1", *reviews))


def test_summaries_may_quote_an_abstract_that_we_lack():
    quoted = prose("abstract", 5)
    assert not duplicates(paper("p1", text(quoted, prose(1, 8)), text(quoted, prose(2, 8))))


def test_a_list_of_references_is_no_copy():
    titles = prose("references")
    references = [
        f"[{n}] Doe and Roe. {title} Made-up Press, 2029." for n, title in enumerate(titles)
    ]

    def citing(lines):
        return (paper(f"p{n}", text(prose(n, 4), lines, between="\n")) for n in (1, 2))

    assert not duplicates(*citing(references))
    assert duplicates(*citing(titles)) == BOTH


def test_one_text_everywhere_is_boilerplate():
    for count in (1, 2, 6):
        assert not duplicates(
            *(paper(f"p{n}", *[make.PLAIN_TEXT] * 3) for n in range(count)), others=0
        )


@pytest.mark.parametrize("size", [20, 30, 60, 200])
def test_a_stock_of_phrases_does_not_flood_a_venue(tmp_path, size):
    venue = chairside.load(write_simulated_venue(tmp_path, size)[0])
    assert len(audit(venue.papers)) < 0.006 * len(list(venue.threads()))


def test_a_crowd_of_reviews_on_one_paper_gets_a_few_duplicates_each():
    found = duplicates(paper("p1", *[text(prose(1))] * 100))
    assert len(found) == 100
    assert {len(ids) for ids in found.values()} == {5}


def test_labelled_titles_without_a_year_are_references_too():
    titles = [f"[{n}] {title}" for n, title in enumerate(prose("references"))]
    papers = (paper(f"p{n}", text(prose(n, 4), titles, between="\n")) for n in (1, 2))
    assert not duplicates(*papers)
