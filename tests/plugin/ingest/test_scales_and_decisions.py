"""A change of settings acts on an imported venue, or says that it can't."""

import pytest
from support.service import Installation, cli

from chairside.core.records import Status

TABLE = "submission_id,rating,decision,recommendation\n1,2,Gold,Gold\n2,4,Gone,\n3,7,Reject,\n"


@pytest.fixture
def configure(tmp_path):
    (tmp_path / "reviews.csv").write_text(TABLE)
    (settings := tmp_path / "venue.toml").write_text("form.scale = [1, 2, 3, 4, 5]")
    cli("import", tmp_path / "reviews.csv", "--venue", "Conf", "--config", settings)

    def change(text):
        settings.write_text(text)
        with Installation() as installation:
            return cli("venue", "configure", "Conf", settings), installation.venue("Conf")

    return change


def test_new_meanings_of_decisions_act_at_once(configure):
    _, venue = configure('[decisions]\ngold = "accept"\nGone = "withdrawn"')
    first, second, third = venue.papers
    assert (first.accepted, first.meta_reviews[0].accepts, third.accepted) == (True, True, False)
    assert second.submission.status is Status.WITHDRAWN
    _, venue = configure('[decisions]\nGone = "reject"')
    assert (venue.papers[1].submission.status, venue.papers[1].accepted) == (Status.ACTIVE, False)


def test_a_new_scale_acts_at_once(configure):
    said, venue = configure("[form]\nscale = [3, 4, 5, 6, 7]\nhigher_is_better = false")
    assert str(venue.scale) == "3 to 7 (3 is best)" and "imported again" not in said
    assert [thread.review.rating for thread in venue.threads()] == [None, 4, 7]


def test_what_has_to_wait_for_an_import_says_so(configure):
    said, venue = configure('[form]\nrating = "confidence"\nscale = [1, 2, 3]')
    assert "The change to rating and scale acts only once the reviews are imported again" in said
    assert str(venue.scale) == "1 to 5"
