"""The shipped model on made-up papers."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.factories import comment, decision, review, submission, venue

from chairside.core.concerns import ConcernTable, Fate, QuoteSource, Stance
from chairside.core.records import Section
from chairside.model.concerns.table import find_concerns

ABSTRACT = (
    "Large networks are costly to run on phones. We propose SnipFast, a method that prunes "
    "convolutional networks by the variance of their gradients. Our code is available."
)
SUMMARY = "This paper proposes a method that prunes convolutional networks by gradient variance."
PRAISE = "The idea of ranking filters by gradient variance is elegant and very well motivated."
NOVELTY = "The novelty is limited, since the method is a simple combination of existing techniques."
BASELINES = "The paper lacks a comparison with strong recent baselines such as magnitude pruning."
COST = "The computational cost and the training time of the search are not reported."
SEEDS = "How many random seeds were used, and what is the standard deviation of the accuracy?"
ON_NOVELTY = (
    "We respectfully disagree that our method merely combines existing techniques. "
    "Our key contribution, the variance criterion, is novel."
)
ON_BASELINES = (
    "We have added a comparison with magnitude pruning and two recent baselines in Table 3. "
    "Our method outperforms all of them."
)
ON_COST = (
    "The search takes two hours of training time on one GPU, so its computational cost is low."
)
ON_SEEDS = "We used five random seeds, and the standard deviation is below 0.2 in every run."
THANKS = "We thank the reviewer for the helpful comments."


def form(number, weaknesses, questions="None."):
    texts = SUMMARY, PRAISE, weaknesses, questions
    names = "Summary", "Strengths", "Weaknesses", "Questions"
    return review(number, sections=tuple(map(Section, names, texts)))


def listed(*points):
    return "\n".join(f"{number}. {point}" for number, point in enumerate(points, 1))


def paragraphs(*texts):
    return "\n\n".join(texts)


class Read:
    """The table of a paper that is made of these records, with its quotations as text."""

    def __init__(self, *records, abstract=ABSTRACT):
        (self.paper,) = venue(submission(abstract=abstract), *records).papers
        (self.table,) = find_concerns([self.paper])
        self.texts = {record.id: getattr(record, "text", "") for record in records}
        self.points = [point for concern in self.table.concerns for point in concern.points]

    def text(self, quote):
        if quote.source is QuoteSource.ABSTRACT:
            return self.paper.submission.abstract[quote.start : quote.end]
        if quote.source is QuoteSource.LAST_WORD:
            return self.paper.threads[0].review.last_word[quote.start : quote.end]
        return self.texts[quote.id][quote.start : quote.end]

    def point(self, words):
        (point,) = (point for point in self.points if words in self.text(point.quote))
        return point

    def answer(self, words):
        return [self.text(passage) for passage in self.point(words).answer]


THREE_POINTS = form(1, listed(NOVELTY, BASELINES, COST))
RESPONSE = comment("a", "p1-1", text=paragraphs(THANKS, ON_NOVELTY, ON_BASELINES, ON_COST))


def test_without_a_response_there_is_a_claim_a_case_for_and_every_point():
    read = Read(form(1, listed(NOVELTY, BASELINES), SEEDS))
    assert read.text(read.table.claim).startswith("We propose SnipFast")
    assert [read.text(quote) for quote in read.table.strengths] == [PRAISE]
    assert {read.text(point.quote) for point in read.points} == {NOVELTY, BASELINES, SEEDS}
    assert [point.rank for point in read.points] == [1, 2, 3]
    assert read.point(SEEDS).rank == 3
    assert {point.fate for point in read.points} == {Fate.UNKNOWN}


def test_without_an_abstract_the_claim_is_a_reviewers_summary():
    read = Read(THREE_POINTS, abstract="")
    assert read.text(read.table.claim) == SUMMARY


def test_a_point_is_a_whole_item_under_the_sentence_that_states_it():
    item = f"I looked at Table 2 closely. {BASELINES}\n   - See the appendix.\n   - See Figure 4."
    read = Read(form(1, listed(item, COST)))
    assert read.text(read.point(BASELINES).quote) == item
    assert read.text(read.point(BASELINES).headline) == BASELINES


def test_a_headline_does_not_stop_at_a_colon():
    lead = "The paper lacks a comparison with strong recent baselines, such as:"
    read = Read(form(1, f"{lead}\n- magnitude pruning\n- lottery tickets"))
    (point,) = read.points
    assert read.text(point.headline) == f"{lead}\n- magnitude pruning"
    assert read.text(point.quote).endswith("lottery tickets")


def test_headings_references_and_fillers_are_no_points():
    reference = "[1] Ada Smith and Bo Lee. Pruning by magnitude. In Proceedings of NetConf, 2029."
    weaknesses = paragraphs("I have the following concerns:", listed(NOVELTY, COST), reference)
    read = Read(form(1, weaknesses, "See the weaknesses above."))
    assert {read.text(point.quote) for point in read.points} == {NOVELTY, COST}


def test_minor_points_come_last():
    typos = 'Minor comments:\n- Page 3: "teh" -> "the".\n- The font of Figure 2 is too small.'
    read = Read(form(1, typos, BASELINES))
    assert [concern.is_minor for concern in read.table.concerns] == [False, True, True]


def test_one_field_of_plain_prose_is_cut_into_points():
    read = Read(review(text=paragraphs(f"{SUMMARY} {PRAISE}", NOVELTY, BASELINES)))
    assert {read.text(point.quote) for point in read.points} == {NOVELTY, BASELINES}


def test_the_same_concern_of_two_reviewers_is_one_row():
    again = "The contribution is incremental and lacks novelty, as it combines known techniques."
    read = Read(form(1, listed(NOVELTY, COST)), form(2, listed(BASELINES, again)))
    rows = [{read.text(p.quote) for p in concern.points} for concern in read.table.concerns]
    assert sorted(rows, key=len)[-1] == {NOVELTY, again}
    assert len(rows) == 3
    assert max(read.point(NOVELTY).rank, read.point(again).rank) == 4


@pytest.mark.parametrize(
    "headings",
    [
        ("", "", ""),
        ("**W1**\n", "**W2**\n", "**W3**\n"),
        (f"> {NOVELTY}\n\n", f"> {BASELINES}\n\n", f"> {COST}\n\n"),
    ],
    ids=["bare", "numbered", "quoted"],
)
def test_each_point_gets_its_whole_answer(headings):
    answers = ON_NOVELTY, ON_BASELINES, ON_COST
    text = paragraphs(THANKS, *map(str.__add__, headings, answers))
    read = Read(THREE_POINTS, comment("a", "p1-1", text=text))
    assert [read.answer(point) for point in (NOVELTY, BASELINES, COST)] == [[a] for a in answers]
    assert {point.fate for point in read.points} == {Fate.ANSWERED}


def test_an_answer_may_go_on_in_the_next_comment():
    more = "The gap to magnitude pruning and the other baselines grows on larger models."
    first = paragraphs(f"> {NOVELTY}", ON_NOVELTY, f"> {BASELINES}", ON_BASELINES)
    second = paragraphs(more, f"> {COST}", ON_COST)
    read = Read(
        THREE_POINTS, comment("a", "p1-1", text=first), comment("b", "p1-1", on=6, text=second)
    )
    assert read.answer(BASELINES) == [ON_BASELINES, more]


def test_points_that_are_quoted_together_share_their_answer():
    text = paragraphs(f"> {NOVELTY}", f"> {BASELINES}", ON_BASELINES, f"> {COST}", ON_COST)
    read = Read(THREE_POINTS, comment("a", "p1-1", text=text))
    assert read.answer(NOVELTY) == read.answer(BASELINES) == [ON_BASELINES]


def test_one_rebuttal_to_all_is_shared_out_among_the_reviewers():
    text = paragraphs("We thank all reviewers.", ON_NOVELTY, ON_BASELINES, ON_COST, ON_SEEDS)
    read = Read(form(1, listed(NOVELTY, BASELINES)), form(2, COST, SEEDS), comment("a", text=text))
    assert read.answer(BASELINES) == [ON_BASELINES]
    assert read.answer(SEEDS) == [ON_SEEDS]


def test_no_answer_is_said_only_of_a_response_that_is_parted_into_answers():
    parted = paragraphs(f"> {NOVELTY}", ON_NOVELTY, f"> {BASELINES}", ON_BASELINES)
    records = THREE_POINTS, comment("a", "p1-1", text=parted)
    assert Read(*records).point(COST).fate is Fate.NO_ANSWER
    vague = comment("a", "p1-1", text=f"{THANKS} We have uploaded a revision that covers them all.")
    assert Read(THREE_POINTS, vague).point(COST).fate is Fate.UNKNOWN
    later = comment("b", "a", on=6, by=1, text="Thanks."), comment("c", "b", on=7, text=ON_COST)
    assert Read(*records, *later).point(COST).fate is Fate.UNKNOWN


def test_a_reviewer_who_is_satisfied_accepts_all_answers():
    words = "The authors have addressed all my concerns, and I have raised my score."
    read = Read(THREE_POINTS, RESPONSE, comment("b", "a", on=6, by=1, text=f"Thank you. {words}"))
    (last_word,) = read.table.last_words
    assert (read.text(last_word.reaction.quote), last_word.reaction.stance) == (
        words,
        Stance.ACCEPTS,
    )
    assert {point.fate for point in read.points} == {Fate.ACCEPTED}


def test_an_objection_goes_to_its_own_point_and_a_later_reply_is_noted():
    words = (
        "However, I still think that the novelty is limited, as it combines existing techniques."
    )
    follow_up = comment("b", "a", on=6, by=1, text=f"Thank you for the response. {words}")
    read = Read(THREE_POINTS, RESPONSE, follow_up, comment("c", "b", on=7))
    assert read.point(NOVELTY).fate is Fate.STILL_OBJECTS
    assert read.text(read.point(NOVELTY).reaction.quote) == words
    assert read.point(COST).fate is Fate.ANSWERED
    assert read.table.last_words[0].later_reply_ids == ("c",)


def test_a_label_that_is_part_of_a_sentence_is_quoted_with_it():
    words = "Weakness 1, 2 and 3 in my review are still not addressed."
    read = Read(THREE_POINTS, RESPONSE, comment("b", "a", on=6, by=1, text=words))
    assert read.text(read.table.last_words[0].reaction.quote) == words


def test_an_answer_begins_after_the_authors_bold_quotation():
    restated = "**“novelty is limited”, “simple combination. Nothing new here”.** "
    text = paragraphs(restated + ON_NOVELTY, f"**“{BASELINES}”**\n{ON_BASELINES}")
    read = Read(THREE_POINTS, comment("a", "p1-1", text=text))
    assert (read.answer(NOVELTY), read.answer(BASELINES)) == ([ON_NOVELTY], [ON_BASELINES])


def test_a_bold_headline_is_quoted_without_its_number():
    read = Read(form(1, f"**1. {NOVELTY}** See Section 2.\n\n**2. {COST}**"))
    assert {read.text(point.headline) for point in read.points} == {NOVELTY, COST}


def test_a_bold_title_after_a_number_keeps_both_its_marks():
    item = f"**Missing baselines**: {BASELINES}"
    read = Read(form(1, listed(item, COST)))
    assert read.text(read.point(BASELINES).quote) == item


def test_a_final_justification_is_the_last_word():
    words = "Unfortunately, my main concerns remain unaddressed."
    read = Read(replace(THREE_POINTS, last_word=words), RESPONSE)
    assert read.text(read.table.last_words[0].reaction.quote) == words
    assert {point.fate for point in read.points} == {Fate.STILL_OBJECTS}


def test_a_response_changes_neither_the_points_nor_their_order():
    def places(read):
        return [(point.quote, point.headline, point.rank, point.weight) for point in read.points]

    assert places(Read(THREE_POINTS, RESPONSE)) == places(Read(THREE_POINTS))


def test_neither_the_decision_nor_the_rest_of_the_batch_counts():
    read, other = Read(THREE_POINTS, RESPONSE), Read(form(1, SEEDS))
    decided = Read(THREE_POINTS, RESPONSE, decision(False, comment=f"{COST} " * 9))
    assert decided.table == read.table
    assert find_concerns([other.paper, read.paper]) == [other.table, read.table]


def test_a_paper_without_text_has_an_empty_table():
    assert Read(abstract="").table == Read(review(text=""), abstract="").table == ConcernTable()


PIECES = [
    "\n",
    "\n\n",
    " ",
    "- ",
    "1. ",
    "**",
    "> ",
    "# ",
    "W2:",
    "|",
    "$$",
    "[1] ",
    "Minor:",
    "é",
    "好",
]
TEXTS = st.lists(st.sampled_from([*PIECES, NOVELTY, COST, ON_COST, PRAISE, SEEDS])).map("".join)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_any_markup_gives_quotations_within_their_texts(first, second, response, follow_up):
    read = Read(
        review(1, text=first),
        form(2, second),
        comment("a", "p1-1", text=response),
        comment("all", text=response),
        comment("b", "a", on=6, by=1, text=follow_up),
    )
    assert sorted(point.rank for point in read.points) == list(range(1, len(read.points) + 1))
    for point in read.points:
        assert point.quote.start <= point.headline.start < point.headline.end <= point.quote.end
        assert all(read.text(quote).strip() for quote in (point.quote, *point.answer))
        assert 0 <= point.weight <= 1
