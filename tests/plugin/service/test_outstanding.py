from support.service import PAGES

from chairside.workers.jobs import reporting


def queue(service, person):
    return service.browser(f"{person}@example.org").get(f"{PAGES}/").text


def test_the_queue_says_what_is_still_to_come_for_this_chair(live, conference):
    assert "not complete" not in queue(live, "pat")
    live.send([conference.submit(7), conference.review(7, 1, 5), conference.revise(1, 1, rating=3)])
    assert "is still being read" in queue(live, "pat")
    live.work("read")
    assert "being made. 1 report is being brought up to date" in queue(live, "pat")
    assert "1 report is still being made" in queue(live, "cora")
    assert "up to date" not in queue(live, "cora")
    assert "not complete" not in queue(live, "arun")
    live.settle()
    assert "not complete" not in queue(live, "pat")


def test_a_report_that_failed_is_not_promised(live, conference, monkeypatch):
    def assess(venue, *rest, assess=reporting.assess):
        assert all(paper.id != "paper7" for paper in venue.papers)
        return assess(venue, *rest)

    monkeypatch.setattr(reporting, "assess", assess)
    live.send([conference.submit(7), conference.review(7, 1, 5)])
    while live.status().pending:
        live.work()
        live.let_time_pass()
    assert "1 report could not be made" in queue(live, "pat")
    assert "still being made" not in queue(live, "pat")
