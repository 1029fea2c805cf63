"""Parses HotCRP's CSV and JSON downloads."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from ....core.errors import Problem
from ....core.records import Comment, Role
from ..files import sources
from ..files.cells import column_key, is_blank, plain_words, read_id
from ..files.sources import clean
from ..files.tables import Row, Table, TableRow
from ..papers import conflict_lines, report_unclear_conflict
from ..people import CommitteeMember
from .contents import DownloadContents, HotCrpReviewType, ShownReview
from .form import FormField, is_letter

MARKS = frozenset({"paper", "pid", "id"})
_PAPER = ("paper", "pid", "submissionid", "paperid")
_NOT_FIELDS = frozenset(
    {*_PAPER, "", "title", "decision", "review", "reviewername", "email", "round", "status"}
    | {"submittedat", "vtag", "sitename", "siteclass", "format"}
)
# Only Chairside's plain table has these, and its reader knows what they mean.
_PLAIN_COLUMNS = ("ratingbefore", "response", "track", "reviewid", "reviewerid")
_PAPER_DETAILS = ("status", "decision", "abstract", "authors", "tags", "reviews")
_REVIEW_NAME = re.compile(r"#?\d+([A-Z]{1,3})")
_UNFINISHED = re.compile("draft|empty|acknowledged|accepted|delivered|pending|started")
_ASSIGNMENT = re.compile(r"(primary|secondary|optional|pc|external|meta|)(?:review)?")
_REVIEW_TYPES: dict[str, HotCrpReviewType] = {
    **dict.fromkeys(("1", "external"), "external"),
    **dict.fromkeys(("3", "secondary"), "secondary"),
    **dict.fromkeys(("5", "meta", "metareview"), "meta"),
}
# Comments that the authors can read are numbered cA1, cA2, and those for reviewers c1, c2.
_COMMENT_NAME = re.compile(r"c(A?)\d{1,9}")
_CSV_NO_CONFLICT = ("none", "noconflict", "unconflicted", "pinnedunconflicted", "pinnednonconflict")
_UNSUBMITTED_REVIEWS = "reviews that are not submitted yet"

Object = dict[str, Any]
Download = Callable[[DownloadContents, Table], None]


def add_table(contents: DownloadContents, table: Table, earlier: bool) -> bool:
    """Read a table if it is one of HotCRP's downloads, and tell whether it is."""
    if _has_reviews(table):
        is_narrow = table.has("field") and table.has("data")
        (_add_fields_and_comments if is_narrow else _add_reviews)(contents, table, earlier)
    elif download := _other_download(table):
        if not earlier:
            download(contents, table)
    else:
        return False
    return True


def _has_reviews(table: Table) -> bool:
    if table.has("paper", "pid") and table.has("title", "email") and "reviewername" in table.header:
        return True
    is_plain = table.has(*_PLAIN_COLUMNS) and not table.has("paper", "pid")
    if is_plain or not table.has(*_PAPER) or not table.has("review"):
        return False
    # A chair may have renamed columns, but reviews are still called "12A".
    names = table.preview("review")
    return any(map(_REVIEW_NAME.fullmatch, names)) or (table.has("pid") and table.has("round"))


def _other_download(table: Table) -> Download | None:
    """Return the function that reads a download without reviews, if the table is one."""
    if table.has("rating", "score", "recommendation", "text"):
        return None
    if table.has("paper") and table.has("email"):
        if table.has("conflicttype"):
            return _add_conflicts
        if table.has("action"):
            return _add_assignments
        if table.has("affiliation") and table.has("title"):
            return _add_authors
    # The list of papers has whichever columns the chair had on screen.
    is_papers = table.has("id") and table.has("title") and table.has(*_PAPER_DETAILS)
    # Its column "Review" says what the downloader has to do with the paper.
    has_review_text = table.has("review") and not table.has("status", "reviews")
    is_other = has_review_text or table.has(*_PAPER, "forum")
    return _add_papers if is_papers and not is_other else None


def _lines(contents: DownloadContents, table: Table, earlier: bool = False) -> Iterator[Row]:
    """Yield each row with its paper, whose title is noted on the way."""
    for paper, line in table.lines((*_PAPER, "id"), contents.batch.problems):
        # For a paper that the chair has a conflict with, the row's title is only an excuse.
        if table.has("action") and not line.get("action", "email"):
            if "conflict" in line.get("title"):
                contents.refused.add(paper)
            continue
        if not earlier and line.get("title"):
            contents.papers[paper].describe(line.get("title"))
        yield paper, line


def _shown_review(paper: str, line: TableRow, earlier: bool) -> ShownReview:
    ordinal = _REVIEW_NAME.fullmatch(line.get("review"))
    return ShownReview(
        paper=paper,
        ordinal=ordinal[1] if ordinal else "",
        writer=_person_in_row(line),
        is_earlier=earlier,
        source=line.source,
        place=line.place,
    )


def _add_reviews(contents: DownloadContents, table: Table, earlier: bool) -> None:
    fields = {n: i for i, n in enumerate(table.header) if column_key(n) not in _NOT_FIELDS}
    table.refuse_doubles(*_PAPER, "review", *map(column_key, fields))
    contents.shows_progress = True
    # The Scores download has keywords, which are single words, in place of names.
    if any(" " in name for name in fields):
        contents.form.names |= dict.fromkeys(fields)
    if "aureviews" in column_key(table.source.path.name):
        contents.form.authors_view = {*fields, *(contents.form.authors_view or ())}
    for paper, line in _lines(contents, table, earlier):
        if _UNFINISHED.search(line.get("status").lower()) and table.has("pid"):
            contents.batch.left_out[_UNSUBMITTED_REVIEWS] += 1
            continue
        review = _shown_review(paper, line, earlier)
        review.answers = line.answers(fields)
        contents.shown_reviews.append(review)
        if not earlier:
            contents.note_status(paper, line.get("decision"), line.source, line.place)


def _add_fields_and_comments(contents: DownloadContents, table: Table, earlier: bool) -> None:
    """Read `reviewcsv.php --narrow`, which has a row for each field and for each comment."""
    reviews: dict[tuple[str, str, str], ShownReview] = {}
    unfinished = set()
    for paper, line in _lines(contents, table, earlier):
        status, name, text = plain_words(line.get("status")), line.get("field"), line.get("data")
        key = paper, line.get("review"), line.get("email")
        if status.endswith(("comment", "response")):
            if not earlier:
                _add_comment(contents, paper, _comment_in_row(status, line))
        elif _UNFINISHED.search(status):
            unfinished.add(key)
        elif name and text:
            contents.form.names[name] = None
            reviews.setdefault(key, _shown_review(paper, line, earlier)).answers[name] = text
    contents.shown_reviews += reviews.values()
    if unfinished:
        contents.batch.left_out[_UNSUBMITTED_REVIEWS] += len(unfinished)


def _comment_in_row(status: str, line: TableRow) -> Object:
    """Return a comment's row in the shape that the API gives it."""
    name = _COMMENT_NAME.fullmatch(line.get("review"))
    return {
        "draft": status.startswith("draft"),
        "response": status == "response" and (line.get("round") or True),
        "visibility": name and ("au" if name[1] else "rev"),
        "ordinal": line.get("review").removeprefix("c"),
        "by_author": status == "author comment",
        "author_email": line.get("email"),
        "modified_at": line.get("submittedat"),
        "text": line.get("data"),
    }


def _add_papers(contents: DownloadContents, table: Table) -> None:
    for paper, line in _lines(contents, table):
        contents.papers[paper].describe("", line.get("abstract"))
        status = line.get("decision", "status")
        if line.get("review") == "Conflict":
            if not line.get("reviews"):
                contents.refused.add(paper)
            if status == "Submitted":
                continue  # HotCRP writes this in place of a decision that it hides.
        contents.note_status(paper, status, line.source, line.place)


def _add_authors(contents: DownloadContents, table: Table) -> None:
    for paper, line in conflict_lines(contents.batch, table, _PAPER):
        contents.papers[paper].describe(line.get("title"))
        contents.papers[paper].add("authors", _person_in_row(line).identity, complete=True)


def _add_conflicts(contents: DownloadContents, table: Table) -> None:
    for paper, line in conflict_lines(contents.batch, table, _PAPER):
        contents.papers[paper].describe(line.get("title"))
        if column_key(line.get("conflicttype")) in _CSV_NO_CONFLICT:
            continue
        if "@" not in line.get("email"):
            report_unclear_conflict(contents.batch, line.problem("it has no address"))
        contents.papers[paper].add("conflicts", _person_in_row(line).identity, complete=True)


def _add_assignments(contents: DownloadContents, table: Table) -> None:
    for paper, line in _lines(contents, table):
        action, person = column_key(line.get("action")), _person_in_row(line)
        if action == "clearreview":
            contents.papers[paper].add("area_chairs", complete=True)
            contents.batch.fully_assigned.add(paper)
        elif action == "conflict":
            contents.papers[paper].add("conflicts", person.address)
        elif action and (kind := _ASSIGNMENT.fullmatch(action)):
            contents.assign(paper, person, _REVIEW_TYPES.get(kind[1], "primary"))


def _person_in_row(line: TableRow) -> CommitteeMember:
    name = f"{line.get('givenname', 'first')} {line.get('familyname', 'last')}".strip()
    return CommitteeMember(line.get("reviewername") or name, line.get("email"))


# The JSON downloads, and the answers of HotCRP's API.

_WRAPPED = ("papers", "paper", "reviews", "review", "comments", "comment")
_FINISHED = ("", "complete", "approved", "submitted")
_FOR_AUTHORS = ("au", "audec", "author", "authordec")
_FOR_REVIEWERS = ("rev", "pc")
_JSON_NO_CONFLICT = (False, None, "none", "no", "unconflicted", "pinned unconflicted")


def is_hotcrp(item: Any) -> bool:
    """Tell whether a top-level item of a JSON file comes from HotCRP."""
    if not isinstance(item, dict):
        return False
    if "hotcrp_version" in item or ("ok" in item and any(key in item for key in _WRAPPED)):
        return True
    return "pid" in item and any(key in item for key in ("object", "title", "rid", "cid", "error"))


def add_item(contents: DownloadContents, item: Any, source: str, place: str, earlier: bool) -> None:
    """Read the form, papers, reviews and comments in a top-level item of a JSON file."""
    if isinstance(item, dict):
        contents.form.fields |= _form(item.get("reviewform"))
        contents.shows_progress |= any(key in item for key in ("reviewform", "reviews", "rid"))
    for paper, found in _objects(item, ""):
        if not paper or len(paper) > sources.ID_CHARACTERS:
            contents.batch.problems.append(Problem(source, place, "skipped because it has no pid"))
        elif "cid" in found or found.get("object") == "comment":
            if not earlier:
                _add_comment(contents, paper, found)
        elif "rid" in found or "ordinal" in found or found.get("object") == "review":
            _add_review(contents, paper, found, source, earlier)
        elif earlier:
            continue
        elif "error" in found:
            contents.refused.add(paper)
        else:
            _add_paper(contents, paper, found)
            contents.note_status(paper, _decision(contents, found), source, f"paper {paper}")


def _objects(item: Any, paper: str) -> Iterator[tuple[str, Object]]:
    """Yield each paper, review and comment in the item, with its paper's id."""
    if not isinstance(item, dict):
        yield "", {}
        return
    paper = read_id(_text(item.get("pid"))) or paper
    if "ok" not in item and "hotcrp_version" not in item:
        yield paper, item
    for key in _WRAPPED:
        inner = item.get(key)
        for each in inner if isinstance(inner, list) else [inner]:
            if isinstance(each, dict):
                yield from _objects(each, paper)


def _add_paper(contents: DownloadContents, key: str, found: Object) -> None:
    paper = contents.papers[key]
    paper.describe(_text(found.get("title")), _text(found.get("abstract")))
    has_people = "authors" in found or "pc_conflicts" in found
    contents.lists_people[key] = has_people or contents.lists_people.get(key, False)
    if isinstance(topics := found.get("topics"), list | dict):
        paper.subject_areas = tuple(filter(None, map(_text, topics)))
    for kind in ("authors", "contacts"):
        if isinstance(people := found.get(kind), list):
            is_complete = kind == "authors" and bool(people)
            paper.add("authors", *map(_person_in_json, people), complete=is_complete)
    conflicts = found.get("pc_conflicts")
    if isinstance(conflicts, dict):
        conflicts = [who for who, kind in conflicts.items() if kind not in _JSON_NO_CONFLICT]
    if isinstance(conflicts, list):
        paper.add("conflicts", *map(_person_in_json, conflicts), complete=True)


def _decision(contents: DownloadContents, found: Object) -> str:
    """Return the site's own name for a paper's decision, or else HotCRP's status."""
    name, status = _text(found.get("decision")), _text(found.get("status")).replace("_", " ")
    if not name or found.get("withdrawn") or status == "withdrawn":
        return status
    contents.explain_decision(name, status)
    return name


def _add_review(
    contents: DownloadContents, paper: str, found: Object, source: str, earlier: bool
) -> None:
    writer = CommitteeMember(_text(found.get("reviewer")), _text(found.get("reviewer_email")))
    status = _text(found.get("status"))
    review_type = _REVIEW_TYPES.get(_text(found.get("rtype")), "primary")
    if found.get("draft") or status not in _FINISHED:
        contents.batch.left_out[_UNSUBMITTED_REVIEWS] += 1
        # A delivered review waits for the approval of whoever asked for it, and not for its writer.
        if not earlier and status != "delivered":
            contents.assign(paper, writer, review_type)
        return
    # HotCRP's own keys are in lower case, and a field's keyword never is.
    fields = [key for key in found if key in contents.form.fields or key != key.lower()]
    answers = {clean(key): _answer(found[key]) for key in fields}
    ordinal = _text(found.get("ordinal"))
    contents.shown_reviews.append(
        ShownReview(
            paper=paper,
            ordinal=ordinal if all(map(is_letter, ordinal)) else "",
            writer=writer,
            answers={key: answer for key, answer in answers.items() if not is_blank(answer)},
            edited=_time(found.get("modified_at")),
            review_type=review_type,
            is_earlier=earlier,
            source=source,
            place=f"review {paper}{ordinal}",
        )
    )


def _add_comment(contents: DownloadContents, paper: str, found: Object) -> None:
    """Note a response or a comment, with its text only if the authors can read it."""
    response, visibility = found.get("response"), found.get("visibility")
    is_for_authors = bool(response) or visibility in _FOR_AUTHORS
    if found.get("draft") or not (is_for_authors or visibility in _FOR_REVIEWERS):
        contents.batch.left_out["drafts of comments, and comments for administrators alone"] += 1
        return
    number = _text(found.get("ordinal")) or f"x{_text(found.get('cid'))}"
    key = _response_key(_text(response)) if response else f"c{number[:20]}"
    if text := _text(found.get("text")):
        comment = Comment(
            id=f"{paper}-{key}",
            submission_id=paper,
            at=contents.batch.at,
            created=_time(found.get("modified_at")),
            role=Role.AUTHOR if response or found.get("by_author") else Role.CHAIR,
            text=text if is_for_authors else "",
            is_withheld=not is_for_authors,
            deleted=not is_for_authors,
        )
        contents.comments[comment.id] = comment, _text(found.get("author_email"))


def _response_key(response_round: str) -> str:
    """Return the key of a paper's one response in a round, which answers all its reviews."""
    name = column_key(response_round)
    # The one unnamed round is "1" in some downloads and true in others.
    is_unnamed = name in ("", "1", "true")
    return "response" if is_unnamed else f"response-{sha256(name.encode()).hexdigest()[:6]}"


def _time(seconds: object) -> datetime | None:
    """Read one of HotCRP's times. It writes 0 or 1 for a time that is unknown or hidden."""
    try:
        return datetime.fromtimestamp(time, UTC) if (time := float(str(seconds))) > 1 else None
    except (ValueError, OverflowError, OSError):
        return None


def _form(described: Any) -> dict[str, FormField]:
    if isinstance(described, list):
        described = {_text(f.get("uid")): f for f in described if isinstance(f, dict)}
    if not isinstance(described, dict):
        return {}
    return {
        key: FormField(
            name=_text(field.get("name")) or key,
            is_visible=field.get("visibility", field.get("view_score")) in _FOR_AUTHORS,
            labels=_labels(field),
        )
        for key, field in described.items()
        if isinstance(field, dict)
    }


def _labels(field: Object) -> dict[str, str]:
    """Return the label of each option by its symbol, such as "3" or "B"."""
    labels, symbols = field.get("values", field.get("options")), field.get("symbols")
    if not isinstance(labels, list):
        return {}
    start = _text(field.get("start", field.get("option_letter")))
    if not isinstance(symbols, list) or len(symbols) != len(labels):
        symbols = list(range(1, len(labels) + 1))
        if is_letter(start):
            # A lettered field lists its values from the last letter to the first.
            symbols = [chr(ord(start) + offset) for offset in reversed(range(len(labels)))]
    return {_text(symbol): _text(label) for symbol, label in zip(symbols, labels, strict=True)}


def _answer(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    return ", ".join(map(_text, value)) if isinstance(value, list) else _text(value)


def _person_in_json(person: Any) -> str:
    if not isinstance(person, dict):
        return _text(person)
    parts = (_text(person.get(key)) for key in ("given_name", "first", "family_name", "last"))
    return _text(person.get("email")) or " ".join(filter(None, parts))


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # A script may have written 5 as 5.0.
    return clean(str(value)) if isinstance(value, str | int | float) else ""
