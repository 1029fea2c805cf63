"""Searches the text of the reviews and responses that one chair may read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from ...analytics.pages.reports import Discussion, writer_of
from ...analytics.phrasing import reviewer_name
from ...core.db import jobs
from ...core.db.database import batches
from ...core.db.jobs import JobKind
from ...core.db.search_index import SHORTEST_PREFIX, count_matches, words_of
from ...core.records import Submission
from ...core.report import Report
from .chair_view import ChairView
from .stored_reports import text_of

_MOST_WORDS = 20
_RESULTS_A_PAGE = 20
# The index doesn't know the order of words, so a phrase is looked for in the reports themselves.
_MOST_REPORTS_READ = 100
_WORDS_AROUND = 15
_PHRASE_OR_WORD = re.compile(r'["“”„]([^"“”„]*)["“”„]|(\S+)')


@dataclass(frozen=True, slots=True)
class Excerpt:
    writer: str
    anchor: str
    """Its place on the submission's page."""
    words: list[tuple[str, bool]]
    """The words around the match, each with whether it was searched for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchResults:
    found: list[tuple[Submission, list[Excerpt]]]
    total: int | None
    """How many submissions match in all. None if only reading every one of them would tell."""
    next_start: int | None
    unindexed: int
    """How many of the chair's submissions have news that can't be found yet."""


class Query:
    """Words that must all be in one text. Those in quotation marks must follow each other."""

    def __init__(self, typed: str) -> None:
        parts = (words_of(phrase or word) for phrase, word in _PHRASE_OR_WORD.findall(typed))
        self.phrases = [words[:_MOST_WORDS] for words in parts if words][:_MOST_WORDS]
        self.words = sorted({word for phrase in self.phrases for word in phrase})
        self._patterns = [re.compile(" ".join(["", *map(_pattern, p), ""])) for p in self.phrases]
        self._any_word = re.compile("|".join(map(_pattern, self.words)))

    def excerpt(self, text: str) -> list[tuple[str, bool]]:
        """Return the words around the first match in a text, or none if it doesn't match."""
        plain = _plain(text)
        matches = [match for pattern in self._patterns if (match := pattern.search(plain))]
        if len(matches) < len(self._patterns):
            return []
        # Punctuation splits words in the plain text, so its count of words is not the same.
        words, place, skipped = text.split(), 0, plain.count(" ", 0, matches[0].start())
        while (skipped := skipped - len(words_of(words[place]))) >= 0:
            place += 1
        start, end = max(place - _WORDS_AROUND, 0), place + 2 * _WORDS_AROUND
        shown = ["…"] * (start > 0) + words[start:end] + ["…"] * (end < len(words))
        return [(word, any(map(self._any_word.fullmatch, words_of(word)))) for word in shown]


def search(
    connection: Connection, chair_view: ChairView, query: Query, start: int = 0
) -> SearchResults:
    """Return a page of results. Submissions in which more texts have the words come first."""
    audiences = chair_view.audiences(connection)
    counts = count_matches(connection, chair_view.venue, query.words, audiences)
    candidates = sorted(counts, key=lambda id: (-counts[id], id))
    found, end = [], start
    for ids in batches(candidates[start : start + _MOST_REPORTS_READ], _RESULTS_A_PAGE):
        reports = {report.paper.id: report for report in chair_view.reports(connection, ids)}
        for report in filter(None, map(reports.get, ids)):
            if excerpts := list(_excerpts(report, query)):
                found.append((report.paper.submission, excerpts))
        end += len(ids)
        if len(found) >= _RESULTS_A_PAGE:
            break
    has_phrase, is_last = any(len(phrase) > 1 for phrase in query.phrases), end >= len(candidates)
    total = len(found) if is_last and not start else None if has_phrase else len(candidates)
    unreported, _ = jobs.unfinished(connection, chair_view.venue, JobKind.REPORT)
    return SearchResults(
        found=found,
        total=total,
        next_start=None if is_last else end,
        unindexed=len(unreported & audiences.keys()),
    )


def _excerpts(report: Report, query: Query) -> Iterator[Excerpt]:
    paper = report.paper
    for position, thread in enumerate(paper.threads, start=1):
        if words := query.excerpt(text_of(thread.review)):
            yield Excerpt(reviewer_name(thread, paper), f"review-{position}", words)
    for post in Discussion(paper).posts:
        if words := query.excerpt(text_of(post.comment)):
            yield Excerpt(f"{writer_of(post.comment)}, in a comment", post.anchor, words)


def _plain(text: str) -> str:
    return " ".join(["", *words_of(text), ""])


def _pattern(word: str) -> str:
    return re.escape(word) + r"\S*" * (len(word) >= SHORTEST_PREFIX)
