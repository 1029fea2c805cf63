"""The rows of review.csv, in which one cell holds all the scores and another all the text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from ....core.records import Review
from .. import confidential, confidential_headed_text, confidential_visibility
from ..batch import FormLayout, ImportBatch, RawReview
from ..files.cells import column_key, is_blank, plain_words, puts_day_first, read_id, read_time
from ..files.tables import TableRow
from ..forms import wording
from ..forms.reviews import collect_questions
from .tables import ProgramCommittee

_SCORE = re.compile(r"(.+?):\s*+([-+−]?\d.*|[^:]*)")


@dataclass(frozen=True, slots=True)
class ReviewRow:
    paper: str
    line: TableRow
    source: str
    is_earlier: bool

    @property
    def version(self) -> int:
        version = read_id(self.line.get("version"))
        return int(version) if version.isdecimal() and len(version) < 10 else 0


def read_raw_reviews(
    batch: ImportBatch, rows: Sequence[ReviewRow], track: str, committee: ProgramCommittee
) -> Iterator[RawReview]:
    """The reviews of one track, which has a form of its own."""
    labelled = list(_latest_versions(rows))
    scores = [_scores(row.line) for _, row in labelled]
    score_names = dict.fromkeys(name for sheet in scores for name in sheet)
    texts = _texts([row for _, row in labelled], set(map(column_key, score_names)))
    text_names = dict.fromkeys(name for sheet in texts for name in sheet)
    layout = FormLayout(
        track,
        wordings=tuple((name, name) for name in (*text_names, *score_names)),
        choices=frozenset(score_names),
    )
    sheets = [text | score for text, score in zip(texts, scores, strict=True)]
    hidden = confidential_visibility.withhold(
        batch, rows[0].source, confidential_visibility.doubtful(collect_questions(layout, sheets))
    )
    # No setting brings back what the form itself calls confidential.
    hidden |= {name for name in text_names if wording.CONFIDENTIAL.search(plain_words(name))}
    writers = [committee.reviewer(row.paper, row.line) for _, row in labelled]
    for (label, row), sheet, writer in zip(labelled, sheets, writers, strict=True):
        names = committee.names_to_remove(row.paper)
        review = Review(
            id=f"{row.paper}-{label}",
            submission_id=row.paper,
            at=batch.at,
            seen=batch.as_of,
            # A row is dated by its own version, which for a revised review is not the first.
            created=written_at(row.line) if row.version <= 1 else None,
            edited=written_at(row.line),
            signature=f"Reviewer {label}",
            reviewer_id=batch.identify(writer.name, writer.address) if writer.identity else None,
            before_rebuttal=row.is_earlier,
        )
        yield RawReview(
            review=review,
            answers={name: confidential.without_full_names(a, names) for name, a in sheet.items()},
            layout=layout,
            source=row.source,
            place=row.line.place,
            hidden=hidden,
        )


def written_at(line: TableRow) -> datetime | None:
    """None also for a date that a spreadsheet has made ambiguous."""
    day, clock = line.get("date"), line.get("time")
    # A workbook gives the day with its midnight, and may give the time as a fraction of a day.
    cell = f"{day.partition('T')[0]} {clock}" if ":" in clock and not day.isdecimal() else day
    try:
        return read_time(cell, puts_day_first(day)) if day else None
    except ValueError:
        return None


def _latest_versions(rows: Sequence[ReviewRow]) -> Iterator[tuple[str, ReviewRow]]:
    """Each with its number among its paper's reviews, which a revision keeps, unlike its `#`."""
    reviews: dict[tuple[str, str, bool], list[ReviewRow]] = defaultdict(list)
    members: dict[tuple[str, str], str] = {}
    for row in rows:
        member = read_id(row.line.get("member"))
        label = read_id(row.line.get("number")) or read_id(row.line.get("#", "reviewid")) or member
        if members.setdefault((row.paper, label), member) != member:
            label = f"{label}.{member}"
        reviews[row.paper, label, row.is_earlier].append(row)
    for (_, label, _), versions in reviews.items():
        latest = max(row.version for row in versions)
        yield from ((label, row) for row in versions if row.version == latest)


def _scores(line: TableRow) -> dict[str, str]:
    """On a form without an overall score, the total serves. A chair may have renamed it."""
    matches = filter(
        None, (_SCORE.fullmatch(part.strip()) for part in line.get("scores").split("\n"))
    )
    scores = {match[1].strip(): match[2] for match in matches}
    if not any(wording.OVERALL.search(plain_words(name)) for name in scores):
        scores["Total score"] = line.get("totalscore", "rating")
    return {name: answer for name, answer in scores.items() if not is_blank(answer)}


def _texts(rows: Sequence[ReviewRow], scores: set[str]) -> list[dict[str, str]]:
    """A field may have both a score and a text, which need different names."""
    return [
        {
            f"Reasons for the {name.lower()}" if column_key(name) in scores else name: text
            for name, text in fields.items()
        }
        for fields in confidential_headed_text.split_texts([row.line.get("text") for row in rows])
    ]
