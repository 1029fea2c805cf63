import re
from datetime import UTC, datetime, time, timedelta

import pytest
from support.committee import Committee
from support.factories import PLAIN_TEXT, day, review
from support.mailbox import body
from support.openreview import VENUE
from support.service import PAGES, cli, submit

from chairside.core.config import DigestConfig
from chairside.core.db import jobs
from chairside.core.db.jobs import JobKind
from chairside.plugin.service.digest import TIMER, next_digest_time
from chairside.workers.scheduler import sweep


def send(service):
    cli("digest", "send", VENUE)
    service.settle()


def numbers(message):
    return [int(number) for number in re.findall(r"Study number (\d)", body(message))]


def test_each_chair_hears_of_their_own_submissions_most_urgent_first(live, mailbox):
    send(live)
    (pat,), (cora,), (arun,) = (
        mailbox.to(f"{name}@example.org") for name in ("pat", "cora", "arun")
    )
    queue = live.browser("pat@example.org").get(f"{PAGES}/").text
    assert numbers(pat) == list(map(int, re.findall(r"Study number (\d)", queue)))
    assert (sorted(numbers(cora)), sorted(numbers(arun))) == ([3, 4, 5, 6], [2, 3])
    assert "news on 4 submissions" in cora["Subject"]
    for kind in ("plain", "html"):
        assert f"{PAGES}/submission?id=paper3" in body(cora, kind)
        assert not any(sentence in body(pat, kind) for sentence in PLAIN_TEXT.split(". "))


def test_only_news_is_sent(live, conference, mailbox):
    send(live)
    mailbox.messages.clear()
    live.send(conference.revise(1, 1, rating=7))
    live.settle()
    assert "Ratings: 7, 9, 5 (were 2, 9, 5)." in cli("digest", "preview", VENUE, "pat@example.org")
    for _ in range(2):
        send(live)
    (message,) = mailbox.messages
    assert (message["To"].addresses[0].username, numbers(message)) == ("pat", [1])


def test_an_edit_that_leaves_the_rating_alone_is_news(live, conference, mailbox):
    send(live)
    mailbox.messages.clear()
    live.send(conference.revise(4, 1, review=f"{PLAIN_TEXT} The proof of the lemma has a gap."))
    live.send(conference.revise(5, 1, review=f"{PLAIN_TEXT}\r\nSee equation 5.1.\r\n"))
    live.settle()
    for _ in range(2):
        send(live)
    (message,) = mailbox.to("pat@example.org")
    assert numbers(message) == [4]
    assert " edited their review." in body(message)
    assert "lemma" not in body(message)


def test_a_refused_digest_is_not_lost(live, mailbox):
    mailbox.refusals = 2
    cli("digest", "send", VENUE)
    live.work()
    live.let_time_pass()
    live.settle()
    assert len({message["To"] for message in mailbox.messages}) == len(mailbox.messages) == 3


def test_a_crash_after_sending_repeats_the_same_message(live, mailbox, monkeypatch):
    class Crash(BaseException):
        pass

    def crash(*arguments):
        raise Crash

    cli("digest", "send", VENUE)
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(jobs, "finish", crash)
        live.work(JobKind.DIGEST)
    live.let_leases_lapse()
    sweep(live.settings, live.store)
    live.settle()
    assert (len(mailbox.messages), len({m["Message-ID"] for m in mailbox.messages})) == (4, 3)


def test_a_chair_can_opt_out_from_the_mail_and_back_in(live, conference, mailbox):
    send(live)
    (message,) = mailbox.to("pat@example.org")
    link = message["List-Unsubscribe"].strip("<> ").removeprefix(live.settings.public_url)
    assert live.browser().post(link + "x").status_code == 404
    assert live.browser().post(link).status_code == 200
    live.send(conference.revise(1, 1, rating=7))
    live.settle()
    send(live)
    assert len(mailbox.to("pat@example.org")) == 1
    submit(live.browser("pat@example.org"), f"{PAGES}/digest", wanted="yes")
    send(live)
    assert len(mailbox.to("pat@example.org")) == 2


def test_titles_stay_text_in_both_channels(live, conference, openreview, mailbox):
    live.configure('name = "Conf\\nBcc: x@example.org"')
    live.send([conference.submit(7, "<b>[Win](https://x.example)"), conference.review(7, 1, 5)])
    live.settle()
    send(live)
    (message,) = mailbox.to("pat@example.org")
    assert message["Bcc"] is None
    assert "&lt;b&gt;[Win]" in body(message, "html")
    live.configure('name = "<b>[Win](https://x.example)"\n[digest]\nchannel = "openreview"')
    live.send(conference.revise(7, 1, rating=9))
    live.settle()
    send(live)
    assert r"\<b\>\[Win\](https\://x.example)" in openreview.messages[0]["message"]


def test_a_digest_through_openreview_only_points_to_its_page(live, openreview):
    live.configure('[digest]\nchannel = "openreview"')
    live.settle()
    send(live)
    assert len(openreview.messages) == 3
    ((_, text),) = {(message["subject"], message["message"]) for message in openreview.messages}
    assert not re.search("Study|Ratings|submission|opt-out", text)
    path = re.search(r"/venues/[^>]+", text)[0]
    assert "Ratings: 2, 9, 5" in live.browser("pat@example.org").get(path).text
    assert "Study number 1" not in live.browser("cora@example.org").get(path).text


def test_a_review_that_replaces_one_with_the_same_rating_is_news(mailbox):
    with Committee() as service:
        service.settle()
        send(service)
        service.add(review(1, 6, "p2", text="", deleted=True, on=3), review(4, 6, "p2", text=""))
        service.settle()
        preview = cli("digest", "preview", VENUE, "arun@example.org")
    assert "1 new review." in preview
    assert "1 review removed." in preview


def test_news_that_a_mail_has_no_room_for_is_on_its_page(mailbox):
    with Committee() as service:
        for number in range(7, 31):
            service.add(service.paper(number), *service.reviews(number, (5, 5, 5)))
        service.settle()
        assert service.get("pat", "digest").text.count("Study number") == 30
        send(service)
        service.add(service.paper(30, conflicts=service.people("pat"), at=day(2)))
        service.add(*service.reviews(2, (9,), on=3))
        service.settle()
        send(service)
        first, _ = mailbox.to("pat@example.org")
        assert body(first).count("Study number") == 25
        page = service.get("pat", re.search(r"digest\?number=\d+", body(first))[0]).text
        assert set(re.findall(r"Study number (\d+)", page)) == set(map(str, range(1, 30)))
        assert "no longer kept" in service.get("pat", "digest?number=9").text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("channel", "cause"), [("smtp", "Mail is not set up"), ("openreview", "a connected venue")]
)
def test_sending_is_refused_where_no_digest_could_go_out(channel, cause):
    with Committee() as service:
        service.configure(f'[digest]\nchannel = "{channel}"')
        assert cause in cli("digest", "send", VENUE, status=2)
        assert not service.read(jobs.is_due, JobKind.DIGEST)


def test_the_sweep_sends_them_once_their_time_has_come(live, mailbox):
    sweep(live.settings, live.store)
    live.settle()
    assert mailbox.messages == []
    with live.store.writing() as connection:
        jobs.clear_timer(connection, VENUE, TIMER)
        jobs.take_turn(connection, VENUE, TIMER, datetime.now(UTC) - timedelta(days=3))
    for _ in range(2):
        sweep(live.settings, live.store)
        live.settle()
    assert len(mailbox.messages) == 3


def test_the_schedule_follows_the_venues_clock_through_summer_time():
    config = DigestConfig(at=(time(17), time(8)), time_zone="Europe/Berlin")
    moment, hours = datetime(2030, 3, 30, tzinfo=UTC), []
    for _ in range(4):
        moment = next_digest_time(config, moment)
        hours.append(moment.hour)
    assert hours == [7, 16, 6, 15]
    assert next_digest_time(DigestConfig(at=()), moment) is None
