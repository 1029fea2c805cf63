"""Questions and answers as news for a digest. Mail tells that there is one, never what it says."""

from collections import defaultdict

from sqlalchemy import Connection

from .chair_view import ChairView
from .teamwork import answers_for, questions_for


def question_news(connection: Connection, chair_view: ChairView) -> dict[str, dict[str, str]]:
    """By submission id, a sentence for each event, under a key by which it is told only once."""
    news: dict[str, dict[str, str]] = defaultdict(dict)
    for one in questions_for(connection, chair_view):
        news[one.submission.id][one.question.id] = f"{one.question.by} asks you to look at it."
    for one in answers_for(connection, chair_view):
        closing = one.question.closings[0]
        verb = "answered" if closing.answer else "closed"
        news[one.submission.id][f"{one.question.id} closed"] = (
            f"{closing.by} has {verb} your question."
        )
    return dict(news)
