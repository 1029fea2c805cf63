"""Reads the plain table with a row for each review, and the table of earlier ratings."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from ...core.records import SECTION_BREAK, Assignment, Comment, Decision, MetaReview, Submission
from .batch import EarlierRating, FormLayout, ImportBatch, RawReview
from .confidential import confidential_fields, doubtful, withhold
from .easychair.reader import has_headings, split_texts
from .files.cells import column_key, day_order, is_blank, plain_words, read_deadline, read_id
from .files.tables import Row, Table, TableRow
from .format_reader import FormatReader
from .forms import wording
from .forms.reviews import collect_questions
from .people import CommitteeMember, first_address

_SUBMISSIONS = (
    *("paper", "submission", "proposal", "manuscript", "article", "contribution"),
    *("application", "talk", "poster", "ms", "entry", "project"),
)
_NUMBERED = ("id", "no", "nr", "num", "number", "code", "ref", "reference")
# These name the submission only together with a word for a number.
_NUMBERED_THINGS = (*_SUBMISSIONS, "abstract", "session", "tracking")
_ID_KEYS = frozenset(
    key
    for thing, number in product(_NUMBERED_THINGS, _NUMBERED)
    for key in (thing + number, f"{number}of{thing}", f"{number}ofthe{thing}")
)
# Alone, these may as well hold a title, or number the rows.
_VAGUE_ID_KEYS = frozenset({*_SUBMISSIONS, "id"})
MARKS = _ID_KEYS | _VAGUE_ID_KEYS | {"abstract"}

_OF_THE_SUBMISSION = rf"(?:{'|'.join(_SUBMISSIONS)}|abstract|session)"
_REVIEWER_NAMES = "(?:reviewer|referee|evaluator|assessor|judge)"
# By the documented column's key, the keys of the columns that stand in for it.
_OTHER_NAMES = {
    "title": rf"{_OF_THE_SUBMISSION}(?:title|name)",
    "abstract": rf"{_OF_THE_SUBMISSION}abstract",
    "track": rf"trackname|{_OF_THE_SUBMISSION}track",
    "decision": rf"(?:final|editors?|editorial|chairs?|{_OF_THE_SUBMISSION})decision",
    "reviewerid": rf"{_REVIEWER_NAMES}(?:id|username)",
    "revieweremail": rf"{_REVIEWER_NAMES}email(?:address)?",
    "reviewername": rf"{_REVIEWER_NAMES}(?:full)?name",
    "reviewer": rf"{_REVIEWER_NAMES}|reviewedby",
    "due": r"(?:review)?(?:due(?:date|by|on|at)?|deadline)|datedue",
}
_DATE_IN_NAME = re.compile(r"\b(?:dates?|timestamp|due|deadline|overdue)\b|\b\w+ed (?:at|on)$")
_DATE = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{2,4})(?:[ T,][\d:.+ APMZUTC-]*)?")
_LONGEST_NAME_OF_A_DATE = 4


def id_candidates(table: Table) -> list[int]:
    """Return the places of the columns that could hold the submission's id, by their names."""
    keys = [column_key(name) for name in table.header]
    numbered = [
        place
        for place, (name, key) in enumerate(zip(table.header, keys, strict=True))
        if key in _ID_KEYS or (key in _NUMBERED_THINGS and "#" in name)
    ]
    return numbered or [place for place, key in enumerate(keys) if key in _VAGUE_ID_KEYS]


def add_documented_names(table: Table) -> None:
    """Make each column known by its documented name too. Raises InputError if two could serve."""
    if not table.has("submissionid", "paperid"):
        _choose(table, "submissionid", id_candidates(table))
        _refuse_row_numbers(table)
    keys = [column_key(name) for name in table.header]
    for documented, pattern in _OTHER_NAMES.items():
        if not table.has(documented):
            places = [place for place, key in enumerate(keys) if re.fullmatch(pattern, key)]
            _choose(table, documented, places)


def _choose(table: Table, documented: str, places: Sequence[int]) -> None:
    if len(places) > 1:
        name = re.sub(r"(?<=\w)(id|email|name)$", r"_\1", documented)
        rivals = " or ".join(f'"{table.header[place]}"' for place in places)
        cause, cure = f"its {name} could be {rivals}", f"Which is it? Call that column {name}."
        raise table.error(cause, cure)
    if places:
        table.columns[documented] = places[0]


def _refuse_row_numbers(table: Table) -> None:
    """Raise InputError if a column called just "ID" has no repeats, and so may number reviews."""
    place = table.columns["submissionid"]
    if column_key(table.header[place]) != "id":
        return
    ids = table.preview("submissionid")
    if len(ids) == len(set(ids)):
        cause = f'"{table.header[place]}" could be the id of the review or of the submission'
        cure = "Call the column that says which paper a review is of submission_id."
        raise table.error(cause, cure)


def is_date_column(name: str, cells: Sequence[str]) -> bool:
    """Tell whether a column says when something happened or is due, and so holds no answers."""
    words, filled = plain_words(name), [cell for cell in cells if not is_blank(cell)]
    # A question such as "Is the related work up to date?" is longer.
    is_named = len(words.split()) <= _LONGEST_NAME_OF_A_DATE and _DATE_IN_NAME.search(words)
    return bool(is_named or (filled and all(map(_DATE.fullmatch, filled))))


_SUBMISSION = ("submissionid", "paperid")
_TITLE = ("title", "papertitle")
_REVIEWER = ("reviewerid", "revieweremail", "reviewer", "reviewername")
_DECISION = ("decision", "status")
_OWN_COLUMNS = frozenset(
    {*_SUBMISSION, *_TITLE, *_REVIEWER, *_DECISION, "reviewid", "track", "ratingbefore", "response"}
    | {"abstract", "metareview", "due"}
)
_PROGRESS = ("completed", "complete", "done", "inprogress", "overdue")
_CALLED_OFF = ("declined", "cancelled", "canceled")
_DOCUMENTED_QUESTIONS = ("rating", "confidence", "text")


class PlainTable(FormatReader):
    marks = MARKS

    def add_table(self, table: Table, earlier: bool) -> bool:
        if _has_reviews(table):
            add_documented_names(table)
        if _is_earlier_ratings(table, earlier):
            _add_earlier_ratings(self.batch, table)
        elif _has_reviews(table):
            _add_plain_table(self.batch, table, earlier)
        else:
            return False
        return True


def _other_columns(table: Table) -> dict[str, int]:
    """Return the place of each column that is none of the table's own, and so may be a question."""
    own = {place for key, place in table.columns.items() if key in _OWN_COLUMNS}
    return {name: place for place, name in enumerate(table.header) if name and place not in own}


def _is_earlier_ratings(table: Table, earlier: bool) -> bool:
    """Tell whether a table holds only earlier ratings, as against a whole earlier export."""
    if not table.has(*_SUBMISSION):
        return table.has("reviewid")
    is_bare = list(map(column_key, _other_columns(table))) == ["rating"]
    return earlier and table.has("reviewid") and (is_bare or table.has("ratingbefore"))


def _add_earlier_ratings(batch: ImportBatch, table: Table) -> None:
    """Read a table of earlier ratings. The current reviews must have been read already."""
    if not table.has("rating", "ratingbefore"):
        cure = "A table of earlier ratings has the columns review_id and rating."
        raise table.error("it has no rating column", cure)
    table.refuse_doubles("reviewid", "rating", "ratingbefore")
    column = "ratingbefore" if table.has("ratingbefore") else "rating"
    known = {raw.review.id for raw in batch.raw_reviews}
    found: dict[str, EarlierRating] = {}
    for own_id, line in table.lines(("reviewid",), batch.problems):
        long_id = f"{read_id(line.get(*_SUBMISSION))}-{own_id}"
        review_id = long_id if long_id in known and own_id not in known else own_id
        if answer := line.get(column):
            rating = EarlierRating(review_id, answer, line.source, line.place)
            first = found.setdefault(review_id, rating)
            if first.answer != answer:
                cause = f"this review has another rating at {first.place}"
                raise line.error(cause, "Keep one row a review.")
    batch.earlier_ratings += found.values()


def _has_reviews(table: Table) -> bool:
    """Tell whether a table is meant as one of reviews, even if it lacks a column."""
    if not id_candidates(table):
        return False
    names = [plain_words(name) for name in table.header if column_key(name) not in _DECISION]
    if table.source.was_named:
        is_rated = any(map(wording.SCORE.search, names))
        return table.has(*_SUBMISSION) or is_rated
    # A folder may also hold a list of papers, CMT's grades of reviews, or Chairside's own results.
    if table.has("metarevieweremail", "textrating", "paccept"):
        return False
    if table.has(*_SUBMISSION) and table.has("rating", "text"):
        return True
    has_writer_or_prose = table.has(*_REVIEWER, "referee", "review", "comments", "text")
    return has_writer_or_prose and any(map(wording.OVERALL.search, names))


def _add_plain_table(batch: ImportBatch, table: Table, earlier: bool) -> None:
    table.refuse_doubles(*_OWN_COLUMNS, *_DOCUMENTED_QUESTIONS)
    _require_columns(batch, table, earlier)
    rows = list(table.lines(_SUBMISSION, batch.problems))
    is_recommended = _has_chairs_recommendation(batch, table, rows)
    questions = {
        name: index
        for name, index in _other_columns(table).items()
        if not (is_recommended and column_key(name) == "recommendation")
        if not is_date_column(name, [line.cells[index] for _, line in rows])
    }
    _add_reviews(batch, table, rows, questions, earlier)
    if not earlier:
        _add_submissions(batch, table, rows, is_recommended)


def _add_reviews(
    batch: ImportBatch, table: Table, rows: Sequence[Row], columns: Mapping[str, int], earlier: bool
) -> None:
    """Add a review for each row that has one. If any row is an open assignment, add those too."""
    layout = _layout(table, list(columns))
    answer_columns = _columns_that_make_a_review(batch, layout, columns, rows)
    raw_reviews, assigned = [], []
    # Open assignments are numbered too, so that filling one in gives no other review a new id.
    for (paper, line), id in zip(rows, _review_ids(batch, table, rows), strict=True):
        writer = _reviewer(batch, paper, line)
        # "N/A" may stand for a review that has no rating, so that row is kept and reported.
        is_empty = all(line.cells[i].casefold() in ("", "not answered") for i in answer_columns)
        if is_empty and not line.get("ratingbefore", "response"):
            batch.left_out["rows without a review in them"] += 1
            if _is_open_assignment(line):
                assigned.append((paper, line))
            continue
        assigned.append((paper, line))
        review = replace(batch.review(paper, "", earlier, writer), id=id, signature="")
        raw_reviews.append(
            RawReview(review, line.answers(columns), layout, line.source, line.place)
        )
        if not earlier and (answer := line.get("ratingbefore")):
            batch.earlier_ratings.append(EarlierRating(id, answer, line.source, line.place))
        if not earlier and (text := line.get("response")):
            batch.records.append(batch.response(f"{id}-response", paper, text, id))
    _remove_hidden_parts(batch, table, raw_reviews)
    hidden = _hidden_columns(batch, table, layout, raw_reviews)
    batch.raw_reviews += (replace(raw, hidden=hidden) for raw in raw_reviews)
    if not earlier and len(assigned) > len(raw_reviews):
        _add_assignments(batch, assigned)


def _columns_that_make_a_review(
    batch: ImportBatch, layout: FormLayout, columns: Mapping[str, int], rows: Sequence[Row]
) -> list[int]:
    """Return the columns of scores and prose. Others, such as a round, are filled in advance."""
    answer_sets = (
        {name: line.cells[place] for name, place in columns.items() if line.cells[place]}
        for _, line in rows
    )
    questions = collect_questions(layout, answer_sets)
    unknown = [*doubtful(questions), *(q for q in questions if q.is_confidential)]
    if "text" in map(column_key, columns):
        # The review's prose is all there, so a column such as "Remarks" is the chair's own.
        unknown += (q for q in questions if not q.is_numeric)
    known = set(_DOCUMENTED_QUESTIONS)
    for form in batch.config.all_forms:
        named = (form.rating, form.rating_after, *form.for_authors, *(form.prose or ()))
        known.update(column_key(name) for name in named if name)
    return [
        columns[q.key]
        for q in questions
        if q not in unknown or column_key(q.key) in known or q.is_about(wording.SCORE)
    ]


def _is_open_assignment(line: TableRow) -> bool:
    """Tell whether a row without answers stands for a review to come, or just for its paper."""
    answers = (column_key(line.get(key)) for key in _CALLED_OFF)
    is_called_off = any(answer in ("yes", "y", "true", "1") for answer in answers)
    if is_called_off or column_key(line.get("reviewstatus", "status")) in _CALLED_OFF:
        return False
    return bool(line.get(*_REVIEWER, "reviewid", "due", "dateassigned", "assigned"))


def _add_assignments(batch: ImportBatch, rows: Sequence[Row]) -> None:
    """Add an assignment for each row, in a table that also lists the reviews still to come."""
    day_first = day_order(line.get("due") for _, line in rows)
    assignments: dict[str, Assignment] = {}
    seats: Counter[str] = Counter()
    for paper, line in rows:
        if reviewer := _reviewer(batch, paper, line):
            assignment = batch.assignment(paper, reviewer)
        else:
            seats[paper] += 1
            assignment = batch.seat(paper, seats[paper])
        try:
            due = read_deadline(line.get("due"), day_first) if line.get("due") else None
        except ValueError as error:
            batch.problems.append(line.problem(f"its due date is not used because {error}"))
            due = None
        assignments[assignment.id] = replace(assignment, due=due)
    batch.records += assignments.values()


def _reviewer(batch: ImportBatch, paper: str, line: TableRow) -> str | None:
    """Return the pseudonym of a row's reviewer, and add them to the paper's committee."""
    if not (identity := read_id(line.get(*_REVIEWER))):
        return None
    email = first_address(f"{line.get('revieweremail')} {identity}")
    name = line.get("reviewername") or ("" if identity == email else identity)
    batch.committees[paper].add(CommitteeMember(name, email))
    return batch.identify(name, email, identity)


def _has_chairs_recommendation(batch: ImportBatch, table: Table, rows: Sequence[Row]) -> bool:
    """Tell whether "recommendation" is the chair's, of which a paper has just one.

    Many forms use that word for the reviewer's own rating.
    """
    ratings = (name for form in batch.config.all_forms for name in (form.rating, form.rating_after))
    named = {column_key(name) for name in ratings if name}
    if not table.has("recommendation") or "recommendation" in named:
        return False
    given = {(paper, answer) for paper, line in rows if (answer := line.get("recommendation"))}
    is_one_each = len(given) == len({paper for paper, _ in given})
    return (table.has("rating") or bool(named)) and is_one_each


def _remove_hidden_parts(
    batch: ImportBatch, table: Table, raw_reviews: Sequence[RawReview]
) -> None:
    """Cut the confidential remarks out of a `text` column that was copied from EasyChair."""
    column = table.header[table.columns["text"]] if table.has("text") else ""
    answer_sets = [raw.answers for raw in raw_reviews if column in raw.answers]
    texts = [answers[column] for answers in answer_sets]
    if not has_headings(texts):
        return
    parts = split_texts(texts)
    questions = collect_questions(FormLayout(), parts)
    hidden = withhold(batch, table.source.name, doubtful(questions))
    confidential = confidential_fields(batch.config, questions)
    for answers, fields in zip(answer_sets, parts, strict=True):
        kept = (text for name, text in fields.items() if name not in hidden | confidential)
        answers[column] = SECTION_BREAK.join(kept)
        if not answers[column]:
            del answers[column]
        if not confidential.isdisjoint(fields):
            batch.left_out["confidential parts of a review's text"] += 1


def _hidden_columns(
    batch: ImportBatch, table: Table, layout: FormLayout, raw_reviews: Sequence[RawReview]
) -> frozenset[str]:
    """Return the columns that may be confidential, since the table may come from any export."""
    others = [
        question
        for question in doubtful(collect_questions(layout, (raw.answers for raw in raw_reviews)))
        if column_key(question.key) not in _DOCUMENTED_QUESTIONS
        # Beside `text` no prose is used unless the chair asks for it, which needs no notice.
        if not (table.has("text") and question.is_prose)
    ]
    return withhold(batch, table.source.name, others)


def _require_columns(batch: ImportBatch, table: Table, earlier: bool) -> None:
    is_rated = any(wording.SCORE.search(plain_words(name)) for name in _other_columns(table))
    if not is_rated and all(form.rating is None for form in batch.config.all_forms):
        cure = "Call the column of overall ratings `rating`, or name it under [form] in --config."
        raise table.error("it has no rating column", cure)
    if earlier and not table.has("reviewid"):
        cure = "Add it, since nothing else tells which review an earlier rating belongs to."
        raise table.error("it has no review_id column", cure)


def _layout(table: Table, questions: Sequence[str]) -> FormLayout:
    """Return the table's form, in which the documented columns already have their roles."""
    defaults: dict[str, str | tuple[str, ...]] = {
        key: key for key in ("rating", "confidence") if table.has(key)
    }
    if table.has("text"):
        defaults["prose"] = ("text",)
    wordings = tuple((name, name) for name in questions)
    return FormLayout(table.sheet, wordings, defaults=tuple(defaults.items()))


def _review_ids(batch: ImportBatch, table: Table, rows: Sequence[Row]) -> list[str]:
    """Return an id for each row that is unique in the venue, even if the table's own are not."""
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


def _add_submissions(
    batch: ImportBatch, table: Table, rows: Sequence[Row], is_recommended: bool
) -> None:
    """Add each submission with its decision and its meta-review, from any of its rows."""
    # "Status" may say how far each review is, in place of what became of the submission.
    is_progress = any(column_key(line.get("status")) in _PROGRESS for _, line in rows)
    decision_keys = ("decision",) if is_progress else _DECISION
    papers: dict[str, list[TableRow]] = defaultdict(list)
    for paper, line in rows:
        papers[paper].append(line)
    for paper, lines in papers.items():
        title, abstract, track = (
            " ".join(_first(lines, *keys).split()) for keys in (_TITLE, ("abstract",), ("track",))
        )
        submission = Submission(id=paper, at=batch.at, title=title, abstract=abstract, track=track)
        batch.add_submission(submission, _decision(batch, lines, decision_keys))
        recommendation = _first(lines, "recommendation") if is_recommended else ""
        text = batch.committees[paper].without_full_names(_first(lines, "metareview"))
        if recommendation or text:
            batch.records.append(batch.meta_review(f"{paper}-meta", paper, recommendation, text))
    listed = {
        Comment: table.has("response"),
        MetaReview: table.has("metareview") or is_recommended,
        Decision: table.has(*decision_keys),
    }
    batch.listed_kinds.update(kind for kind, is_listed in listed.items() if is_listed)


def _first(lines: Sequence[TableRow], *keys: str) -> str:
    return next(filter(None, (line.get(*keys) for line in lines)), "")


def _decision(batch: ImportBatch, lines: Sequence[TableRow], keys: Sequence[str]) -> str:
    """Return the decision in a submission's rows, or "" if they disagree."""
    label = " ".join(_first(lines, *keys).split())
    for line in lines:
        if column_key(line.get(*keys)) not in ("", column_key(label)):
            cause = "its decision differs from that in an earlier row, so none is used"
            batch.problems.append(line.problem(cause))
            return ""
    return label
