"""Questions and answers as news for a digest. Mail tells that there is one, never what it says."""

from collections import defaultdict

from sqlalchemy import Connection

from ..desk import Desk
from .asks import answers_for, asks_for


def ask_news(connection: Connection, desk: Desk) -> dict[str, dict[str, str]]:
    """By submission id, a sentence for each event, under a key by which it is told only once."""
    news: dict[str, dict[str, str]] = defaultdict(dict)
    for one in asks_for(connection, desk):
        news[one.submission.id][one.ask.id] = f"{one.ask.by} asks you to look at it."
    for one in answers_for(connection, desk):
        closing = one.ask.closings[0]
        verb = "answered" if closing.answer else "closed"
        news[one.submission.id][f"{one.ask.id} closed"] = f"{closing.by} has {verb} your question."
    return dict(news)
