"""The plain table with a row for each review, and the table of earlier ratings."""

from collections import Counter
from collections.abc import Sequence

from ....core.errors import InputError, Problem
from ....core.records import Comment, Review, Role, Submission
from ..batch import Batch, Draft, EarlierRating, Layout
from ..files.cells import column_key, is_blank, plain_words, read_id
from ..files.tables import Line, Table
from ..forms import wording

_SUBMISSION = ("submissionid", "paperid")
_TITLE = ("title", "papertitle")
_REVIEWER = ("reviewerid", "revieweremail", "reviewer", "reviewername")
_DECISION = ("decision", "status")
_OWN_COLUMNS = frozenset(
    {*_SUBMISSION, *_TITLE, *_REVIEWER, *_DECISION, "reviewid", "track", "ratingbefore", "response"}
)


def is_earlier_ratings(table: Table, earlier: bool) -> bool:
    """False for a whole earlier export, whose text and confidence are of use too."""
    if not table.has(*_SUBMISSION):
        return table.has("reviewid")
    is_bare = table.columns.keys() - _OWN_COLUMNS - {""} == {"rating"}
    return earlier and table.has("reviewid") and (is_bare or table.has("ratingbefore"))


def add_earlier_ratings(batch: Batch, table: Table) -> None:
    """Call it after the current reviews are read, whose ids may start with their submission's."""
    if not table.has("rating", "ratingbefore"):
        cure = "A table of earlier ratings has the columns review_id and rating."
        raise InputError(table.source.name, "it has no rating column", cure, "the header")
    table.refuse_doubles("reviewid", "rating", "ratingbefore")
    column = "ratingbefore" if table.has("ratingbefore") else "rating"
    known = {draft.review.id for draft in batch.drafts}
    found: dict[str, EarlierRating] = {}
    for own_id, line in table.lines(("reviewid",), batch.problems):
        long_id = f"{read_id(line.get(*_SUBMISSION))}-{own_id}"
        review_id = long_id if long_id in known and own_id not in known else own_id
        if answer := line.get(column):
            rating = EarlierRating(review_id, answer, table.source.name, line.place)
            first = found.setdefault(review_id, rating)
            if first.answer != answer:
                cause = f"this review has another rating at {first.place}"
                raise InputError(table.source.name, cause, "Keep one row a review.", line.place)
    batch.earlier_ratings += found.values()


def has_reviews(table: Table) -> bool:
    """Whether a table is meant as one of reviews, even if it lacks a column."""
    if table.source.was_named:
        return table.has(*_SUBMISSION)
    # A folder may also hold a list of papers, CMT's grades of reviews, or Chairside's own results.
    is_other = table.has("metarevieweremail", "textrating")
    return table.has(*_SUBMISSION) and table.has("rating", "text") and not is_other


def add_plain_table(batch: Batch, table: Table, earlier: bool) -> None:
    table.refuse_doubles(*_OWN_COLUMNS, "rating", "confidence", "text")
    questions = {
        name: index
        for index, name in enumerate(table.header)
        if name and column_key(name) not in _OWN_COLUMNS
    }
    layout = _layout(table, list(questions))
    _require_columns(batch, table, earlier)
    rows = list(table.lines(_SUBMISSION, batch.problems))
    papers: dict[str, list[Line]] = {}
    for (submission_id, line), review_id in zip(rows, _review_ids(batch, table, rows), strict=True):
        papers.setdefault(submission_id, []).append(line)
        reviewer = read_id(line.get(*_REVIEWER))
        review = Review(
            id=review_id,
            submission_id=submission_id,
            at=batch.at,
            seen=batch.as_of,
            reviewer_id=batch.pseudonyms(reviewer) if reviewer else None,
            before_rebuttal=earlier,
        )
        answers = {k: line.cells[i] for k, i in questions.items() if not is_blank(line.cells[i])}
        source = table.source.name
        batch.drafts.append(
            Draft(review=review, answers=answers, layout=layout, source=source, place=line.place)
        )
        if not earlier:
            _add_rebuttal(batch, review, line, source)
    if not earlier:
        for submission_id, own_lines in papers.items():
            _add_submission(batch, table, submission_id, own_lines)


def _require_columns(batch: Batch, table: Table, earlier: bool) -> None:
    names = (name for name in table.header if column_key(name) not in _OWN_COLUMNS)
    is_rated = any(wording.SCORE.search(plain_words(name)) for name in names)
    forms = (batch.config.form, *batch.config.tracks.values())
    if not is_rated and all(form.rating is None for form in forms):
        cure = "Call the column of overall ratings `rating`, or name it under [form] in --config."
        raise InputError(table.source.name, "it has no rating column", cure, "the header")
    if earlier and not table.has("reviewid"):
        cure = "Add it, since nothing else tells which review an earlier rating belongs to."
        raise InputError(table.source.name, "it has no review_id column", cure, "the header")


def _layout(table: Table, questions: Sequence[str]) -> Layout:
    """The documented columns need no detection. Any others get it."""
    defaults: dict[str, str | tuple[str, ...]] = {
        key: key for key in ("rating", "confidence") if table.has(key)
    }
    if table.has("text"):
        defaults["prose"] = ("text",)
    wordings = tuple((name, name) for name in questions)
    return Layout(table.sheet, wordings, defaults=tuple(defaults.items()))


def _review_ids(batch: Batch, table: Table, rows: Sequence[tuple[str, Line]]) -> list[str]:
    """Ids that are unique in the venue, though a table may number its reviews paper by paper."""
    pairs = [(paper, read_id(line.get("reviewid"))) for paper, line in rows]
    papers_by_id = Counter(review_id for _, review_id in set(pairs) if review_id)
    is_by_paper = any(count > 1 for count in papers_by_id.values())
    if is_by_paper:
        batch.notices.append(
            f"{table.source.name}: review ids recur between submissions, so each now starts with "
            "its submission's id."
        )
    given = [f"{paper}-{own}" if own and is_by_paper else own for paper, own in pairs]
    taken = set(given)
    counts: Counter[str] = Counter()
    for index, (paper, _) in enumerate(pairs):
        while not given[index]:
            counts[paper] += 1
            if (made := f"{paper}-{counts[paper]}") not in taken:
                given[index] = made
    return given


def _add_rebuttal(batch: Batch, review: Review, line: Line, source: str) -> None:
    if answer := line.get("ratingbefore"):
        batch.earlier_ratings.append(EarlierRating(review.id, answer, source, line.place))
    if response := line.get("response"):
        batch.records.append(
            Comment(
                id=f"{review.id}-response",
                submission_id=review.submission_id,
                at=batch.at,
                role=Role.AUTHOR,
                parent_id=review.id,
                text=response,
            )
        )


def _add_submission(batch: Batch, table: Table, submission_id: str, lines: Sequence[Line]) -> None:
    def first(*keys: str) -> str:
        return " ".join(next(filter(None, (line.get(*keys) for line in lines)), "").split())

    submission = Submission(
        id=submission_id, at=batch.at, title=first(*_TITLE), track=first("track")
    )
    label = first(*_DECISION)
    for line in lines:
        if column_key(line.get(*_DECISION)) not in ("", column_key(label)):
            cause = "its decision differs from that in an earlier row, so none is used"
            batch.problems.append(Problem(table.source.name, line.place, cause))
            label = ""
            break
    batch.add_submission(submission, label)
