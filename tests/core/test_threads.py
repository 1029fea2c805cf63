from hypothesis import given
from hypothesis import strategies as st
from support.factories import comment, day, decision, review, submission, venue

from chairside.core.records import Role, Status, Withdrawal


def threads(*records, **config):
    return venue(submission(), *records, **config).papers[0].threads


def ids(comments):
    return [comment.id for comment in comments]


def test_a_response_in_parts_is_joined_in_order():
    first, second = threads(
        review(1),
        review(2),
        comment("b", "a", on=5.1, text="Two."),
        comment("a", "p1-1", text="One."),
    )
    assert first.response_text == "One.\n\nTwo."
    assert second.responses == ()


def test_the_response_stops_at_the_reviewers_follow_up():
    (thread,) = threads(
        review(1),
        comment("a", "p1-1"),
        comment("b", "a", on=6, by=1),
        comment("c", "b", on=7),
        comment("late-general", on=8),
    )
    assert ids(thread.responses) == ["a"]
    assert ids(thread.discussion) == ["b", "c"]
    assert ids(thread.follow_ups) == ["b"]


def test_a_general_response_counts_for_all_unless_its_title_names_one():
    first, second = threads(
        review(1), review(2), comment("all"), comment("one", title="Response to AnonReviewer2")
    )
    assert (ids(first.direct_responses), ids(first.general_responses)) == ([], ["all"])
    assert ids(second.responses) == ["one", "all"]


def test_replies_without_a_parent_are_attached_by_signature_or_greeting():
    first, second = threads(
        review(1),
        review(2, signature="Reviewer k3Zp"),
        comment("a", "p1-1"),
        comment("b", "missing", on=6, by=1),
        comment("c", "missing too", text="Dear Reviewer k3Zp, thank you."),
    )
    assert ids(first.follow_ups) == ["b"]
    assert ids(second.direct_responses) == ["c"]


def test_answers_to_the_public_or_before_the_review_are_no_rebuttal():
    (thread,) = threads(
        review(1),
        comment("early", on=0.5),
        comment("question", role=Role.PUBLIC),
        comment("answer", "question", on=6),
    )
    assert thread.responses == ()


def test_a_loop_of_parents_ends():
    (thread,) = threads(review(1), comment("a", "b"), comment("b", "a"))
    assert ids(thread.responses) == ["a", "b"]


def test_earlier_is_the_state_at_the_first_response():
    versions = [review(1, 2), review(1, 3, on=2), review(1, 6, on=8)]
    (thread,) = threads(*versions, comment("a", "p1-1"))
    assert (thread.rating_before, thread.change) == (3, 3)
    assert thread.forecast_basis == versions[1]
    (configured,) = threads(*versions, comment("a", "p1-1"), rebuttal_start=day(1.5))
    assert configured.rating_before == 2


def test_a_lone_export_has_an_unknown_change():
    untouched, edited = threads(review(1), review(2, on=8), comment("a"))
    assert untouched.change is None
    assert untouched.forecast_basis == untouched.review
    assert edited.forecast_basis is None


def test_a_watched_review_that_never_changed_is_known_to_be_kept():
    (thread,) = threads(review(1, seen=day(1)), comment("a", "p1-1"))
    assert thread.change == 0


def test_a_history_that_ends_before_the_response_is_known_to_be_kept():
    (thread,) = threads(review(1, 4), review(1, 5, on=2), comment("a", "p1-1"))
    assert (thread.rating_before, thread.change) == (5, 0)


def test_deleted_notes_vanish_and_can_be_restored():
    gone = [review(1), review(1, on=2, deleted=True)]
    assert threads(*gone) == ()
    assert len(threads(*gone, review(1, on=3))) == 1


def test_a_withdrawal_can_be_reverted():
    note = Withdrawal(id="w", submission_id="p1", at=day(3))
    undone = Withdrawal(id="w", submission_id="p1", at=day(4), deleted=True)
    assert venue(submission(), note).papers[0].submission.status is Status.WITHDRAWN
    assert venue(submission(), note, undone).papers[0].is_active


def test_the_rebuttal_is_open_until_a_decision_or_a_snapshot():
    assert venue(review()).rebuttal_open
    assert not venue(review(), decision(False)).rebuttal_open
    assert not venue(review(), review(before_rebuttal=True)).rebuttal_open
    assert venue(review(), decision(False), rebuttal="open").rebuttal_open


RECORDS = [submission(), review(1, 3), review(1, 4), review(1, 6, on=8), review(2), comment("a")]


@given(st.permutations(RECORDS * 2))
def test_assembly_ignores_order_and_repeats(shuffled):
    assert venue(*shuffled) == venue(*RECORDS)


def test_comments_that_answer_no_review_are_kept_apart_from_what_models_read():
    records = [submission(), review(1), comment("response", "p1-1")]
    others = [
        comment("early", on=0.5),
        comment("public", on=6, role=Role.PUBLIC),
        comment("reply", "public", on=7),
        comment("chair", on=8, role=Role.CHAIR),
        comment("private", "p1-1", on=9, text="", deleted=True, is_withheld=True),
    ]
    gone = comment("gone", role=Role.CHAIR, deleted=True)
    [paper] = venue(*records, gone, *reversed(others)).papers
    assert ids(paper.other_comments) == ids(others)
    assert (paper.threads, paper.general_responses) == (venue(*records).papers[0].threads, ())


def posted_again(**fields):
    return review(**{"id": "copy", "on": 7, "created": day(7)} | fields)


def test_a_review_posted_twice_counts_once_and_keeps_the_responses_to_both():
    responses = comment("a", "p1-1"), comment("b", "copy", on=8)
    first, second = threads(review(1), posted_again(), review(2), *responses)
    assert (first.id, first.copy_ids, ids(first.responses)) == ("p1-1", ("copy",), ["a", "b"])
    assert (second.copy_ids, second.peers_left_out) == ((), 0)


def test_of_two_copies_the_one_that_was_changed_counts():
    (rated_anew,) = threads(review(1, 3), posted_again(rating=6))
    assert (rated_anew.review.rating, rated_anew.copy_ids) == (6, ("p1-1",))
    (revised,) = threads(review(1), posted_again(), review(1, 8, on=9, text="Now I am convinced."))
    assert (revised.review.rating, revised.copy_ids) == (8, ("copy",))


def test_a_copy_is_known_by_its_writer_whatever_the_source_calls_them():
    assert len(threads(review(1, reviewer_id="ann"), review(2, reviewer_id="ann"))) == 1
    assert len(threads(review(1, text=""), posted_again(text=""))) == 1


def test_what_is_no_copy():
    assert len(threads(review(1), posted_again(text="A second opinion."))) == 2
    assert len(threads(review(1, 3, text=""), posted_again(text=""))) == 2
    assert len(threads(review(1, signature=""), review(2, signature=""))) == 2
    assert [t.copy_ids for t in threads(review(1), posted_again(deleted=True))] == [()]
