from dataclasses import replace

import pytest
from support import factories as make
from support.similarity import CHOIRS, GLACIERS, about, audit, bystanders, paper

from chairside.core.audit import MatchingPaper
from chairside.core.records import Section
from chairside.model.audit.terms import summary_span

STRAY = CHOIRS.reviews[0]


def wrong(*papers):
    found = audit([*papers, *bystanders(3)])
    return {id: one.wrong_paper for id, one in found.items() if one.wrong_paper}


def glaciers_with(text, **fields):
    return about(GLACIERS, "ice", text, *GLACIERS.reviews[1:], **fields)


def test_reviews_of_their_own_papers_are_left_alone():
    assert not wrong(about(GLACIERS, "ice"), about(CHOIRS, "song"))


@pytest.mark.parametrize(
    "paper",
    [
        lambda: glaciers_with(STRAY),
        lambda: glaciers_with(STRAY, abstract=""),
        lambda: about(GLACIERS, "ice", STRAY),
    ],
    ids=["with both", "without an abstract", "without co-reviews"],
)
def test_a_review_of_a_paper_outside_the_venue_is_found(paper):
    ((id, found),) = wrong(paper()).items()
    assert (id, found.summary) == ("ice-1", (0, len(STRAY)))
    assert (found.match, found.rests_on_match) == (None, False)


def test_swapped_reviews_each_name_the_other_paper():
    choirs = about(CHOIRS, "song", GLACIERS.reviews[0], *CHOIRS.reviews[1:], number=2)
    found = wrong(glaciers_with(STRAY), choirs)
    assert found.keys() == {"ice-1", "song-1"}
    assert found["ice-1"].match == MatchingPaper(
        submission_id="song", number=2, title=CHOIRS.title, abstract_opening=CHOIRS.abstract
    )
    assert found["song-1"].match.submission_id == "ice"
    assert not found["ice-1"].rests_on_match


def test_a_finding_says_when_it_needs_the_other_paper():
    kindred = replace(
        GLACIERS,
        title="Counting Singers by Microphone under a Glacier",
        abstract=f"{GLACIERS.abstract} A microphone tracks the pitch of choir singers.",
    )
    doubted = about(kindred, "ice", STRAY, *GLACIERS.reviews[1:])
    assert not wrong(doubted)
    found = wrong(doubted, about(CHOIRS, "song", *CHOIRS.reviews[1:]))["ice-1"]
    assert found.rests_on_match
    assert found.match.submission_id == "song"


def test_a_review_pasted_on_a_second_paper_is_wrong_only_there():
    assert wrong(glaciers_with(STRAY), about(CHOIRS, "song")).keys() == {"ice-1"}


@pytest.mark.parametrize(
    "text",
    [
        "Looks fine to me.",
        "I was assigned by mistake and have told the chairs. My expertise is medieval poetry, so "
        "kindly disregard my rating. The margins are narrow, and a footnote names a grant.",
        "Die Autoren entwickeln eine Methode, mit der sich der Rückgang von Gletschern aus "
        "Satellitenbildern vorhersagen lässt. Leider fehlt ein Vergleich mit älteren Verfahren.",
    ],
    ids=["terse", "a refusal", "not English"],
)
def test_a_text_that_cannot_be_placed_is_left_alone(text):
    assert not wrong(glaciers_with(text))


def test_an_opinion_in_the_place_of_a_summary_needs_a_match():
    doubted = glaciers_with(f"I am not convinced. {STRAY}")
    assert not wrong(doubted)
    assert wrong(doubted, about(CHOIRS, "song", *CHOIRS.reviews[1:]))["ice-1"].rests_on_match


def test_a_bare_title_is_too_little_to_go_by():
    assert not wrong(paper("ice", STRAY, title=GLACIERS.title))


def test_the_summary_is_the_section_so_called_or_else_the_opening():
    def summary(*sections):
        review = make.review(sections=tuple(Section(*section) for section in sections))
        return review.text[slice(*summary_span(review))]

    assert summary(("Strengths", "Few."), ("Paper summary", STRAY), ("Questions", "None.")) == STRAY
    assert summary(("Summary", "See below."), ("Review", STRAY)) == f"See below.\n\n{STRAY}"
    assert summary(("Review", f"{STRAY}\n{STRAY}\n{STRAY}")) == f"{STRAY}\n{STRAY}"
    cut = summary(("Review", " ".join([STRAY] * 10)))
    assert len(cut) <= 800
    assert cut.endswith(".")


@pytest.mark.parametrize(
    "text",
    [
        "This work presents a neat method, whose representation is derived with elegant algebra "
        "and compared against classical kernels on toy curves.",
        "The submission violates the double-blind policy: its acknowledgements thank a named "
        "laboratory and a grant agency, and the repository provides usernames, postal addresses "
        "and photographs. The typeface, margins and footnotes are altered throughout.",
        "This manuscript proposes an elegant, ambitious recipe with tidy derivations, sober prose, "
        "plentiful illustrations, rigorous bookkeeping and a refreshing, candid outlook, whose "
        "pragmatic flavour should appeal to engineers, educators and newcomers alike.",
    ],
    ids=["short and general", "only a breach", "long and general"],
)
def test_a_review_that_says_little_of_any_subject_is_not_taken_for_anothers(text):
    assert not wrong(glaciers_with(text))
