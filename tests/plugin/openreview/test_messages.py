from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt
from support.conference import DUE
from support.openreview import VENUE, lockout

from chairside.core.errors import TryLaterError
from chairside.core.workflow import Owed
from chairside.plugin.openreview import client as transport
from chairside.plugin.openreview.posting import MaybeSentError, NotSentError, send_reminder

PAPER, ROUTE = f"{VENUE}/Submission2", "POST /messages/requests"


@pytest.fixture
def send(service, conference):
    conference.staff(2, [1, 2])
    with service.context.openreview() as client:
        names = client.read_names(VENUE)

        def send(signature="Reviewer r1", owes=Owed.REVIEW, subject="Due", text="Hello", **more):
            send_reminder(client, names, 2, signature, owes, subject, text, **more)

        yield send


def test_a_reminder_goes_to_the_anonymous_group_under_the_papers_invitation(send, openreview):
    send()
    send("Area Chair a1", Owed.META_REVIEW)
    send("", Owed.META_REVIEW)
    assert [(m["invitation"], m["groups"], m.get("replyTo")) for m in openreview.messages] == [
        (f"{PAPER}/-/Message", [f"{PAPER}/Reviewer_r1"], "chairs@example.org"),
        (f"{PAPER}/Area_Chairs/-/Message", [f"{PAPER}/Area_Chair_a1"], "chairs@example.org"),
        (f"{PAPER}/Area_Chairs/-/Message", [f"{PAPER}/Area_Chairs"], "chairs@example.org"),
    ]


def test_users_text_stays_text(send, openreview):
    title = "{{{fullname}}} <b>[wins](https://example.org)</b> *big*"
    link = "https://openreview.net/forum?id=pp_07&noteId=pp_07"
    send(
        subject=f"{title}\nBcc: x", text=f"Dear reviewer,\r\n\r\n    # {title}\r\n===\r\nSee {link}"
    )
    (message,) = openreview.messages
    assert message["subject"].startswith("{ { {fullname}}} <b>")
    assert "\n" not in message["subject"]
    assert MarkdownIt().render(message["message"]).replace("&amp;", "&") == (
        "<p>Dear reviewer,</p>\n"
        "<p># { { {fullname}}} &lt;b&gt;[wins](https://example.org)&lt;/b&gt; *big*<br />\n"
        f'===<br />\nSee <a href="{link}">{link}</a></p>\n'
    )


@pytest.mark.parametrize("signature", ["Reviewer r3", "", "Reviewers", "../Authors x"])
def test_nobody_but_an_assigned_reviewer_is_written_to(send, openreview, signature):
    with pytest.raises(NotSentError):
        send(signature)
    assert not openreview.messages


def test_an_extension_that_no_poll_has_seen_stops_the_reminder(send, openreview):
    id, due = f"{PAPER}/-/Official_Review", datetime.now(UTC) - timedelta(days=1)
    openreview.invitations[id] = {"id": id, "duedate": DUE}
    with pytest.raises(NotSentError, match="extended to 2100-01-01"):
        send(due=due)
    openreview.invitations[id] = {"id": id, "duedate": 1000, "expdate": 2000}
    send(due=due)
    assert len(openreview.messages) == 1


def test_an_expired_token_and_a_rate_limit_send_nothing_twice(send, openreview):
    openreview.expire_tokens()
    send()
    openreview.faults[ROUTE] = [lockout(60)]
    with pytest.raises(TryLaterError):
        send()
    assert len(openreview.messages) == 1


@pytest.mark.parametrize("fault", [lambda: None, "hang"])
def test_a_lost_answer_is_never_retried(send, openreview, monkeypatch, fault):
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", (10, 2))
    openreview.faults[ROUTE] = [fault]
    with pytest.raises(MaybeSentError):
        send()
    assert openreview.calls[ROUTE] == 1


def test_a_server_that_is_down_has_surely_sent_nothing(send, openreview):
    openreview.__exit__()
    with pytest.raises(NotSentError, match="no usable answer"):
        send()
