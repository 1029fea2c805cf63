"""HotCRP's JSON: papers, reviews and comments, alone or as its API and its downloads wrap them."""

from collections.abc import Iterator
from typing import Any

from ....core.errors import Problem
from ..files import sources_limits
from ..files.cells import is_blank, read_id
from ..files.sources_text import clean
from ..format_reader import ReviewType
from . import contents_comments
from .contents_contents import DownloadContents, ShownReview
from .contents_fields import Field, is_letter

_WRAPPED = ("papers", "paper", "reviews", "review", "comments", "comment")
_META_REVIEW = (5, "meta", "metareview")
_JSON_REVIEW_TYPES: dict[str, ReviewType] = {
    **dict.fromkeys(("1", "external"), "external"),
    **dict.fromkeys(("3", "secondary"), "secondary"),
}
_FINISHED = ("", "complete", "approved", "submitted")
_FOR_AUTHORS = ("au", "audec", "author", "authordec")
_FOR_REVIEWERS = ("rev", "pc")
_JSON_NO_CONFLICT = (False, None, "none", "no", "unconflicted", "pinned unconflicted")

Object = dict[str, Any]


def is_hotcrp(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if "hotcrp_version" in item or ("ok" in item and any(key in item for key in _WRAPPED)):
        return True
    return "pid" in item and any(key in item for key in ("object", "title", "rid", "cid", "error"))


def add_item(contents: DownloadContents, item: Any, source: str, place: str, earlier: bool) -> None:
    if isinstance(item, dict):
        contents.form |= _form(item.get("reviewform"))
        contents.shows_progress |= any(key in item for key in ("reviewform", "reviews", "rid"))
    for paper, found in _objects(item, ""):
        where = f"paper {paper}"
        if not paper or len(paper) > sources_limits.ID_CHARACTERS:
            contents.batch.problems.append(Problem(source, place, "skipped because it has no pid"))
        elif "cid" in found or found.get("object") == "comment":
            if not earlier:
                _add_json_comment(contents, paper, found)
        elif "rid" in found or "ordinal" in found or found.get("object") == "review":
            _add_review(contents, paper, found, source, earlier)
        elif earlier:
            continue
        elif "error" in found:
            contents.refused.add(paper)
        else:
            _add_paper(contents, paper, found)
            contents.note_status(paper, _decision(contents, found), source, where)


def _objects(item: Any, paper: str) -> Iterator[tuple[str, Object]]:
    """Each paper, review and comment in the item, with its paper's id."""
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
            paper.add(
                "authors",
                *map(_person_in_json, people),
                complete=kind == "authors" and bool(people),
            )
    conflicts = found.get("pc_conflicts")
    if isinstance(conflicts, dict):
        conflicts = [
            address for address, kind in conflicts.items() if kind not in _JSON_NO_CONFLICT
        ]
    if isinstance(conflicts, list):
        paper.add("conflicts", *map(_person_in_json, conflicts), complete=True)


def _decision(contents: DownloadContents, found: Object) -> str:
    """The site's own name for it, or else HotCRP's status."""
    name, status = _text(found.get("decision")), _text(found.get("status")).replace("_", " ")
    if not name or found.get("withdrawn") or status == "withdrawn":
        return status
    contents.explain_decision(name, status)
    return name


def _add_review(
    contents: DownloadContents, paper: str, found: Object, source: str, earlier: bool
) -> None:
    address, is_meta = _text(found.get("reviewer_email")), found.get("rtype") in _META_REVIEW
    name, status = _text(found.get("reviewer")), _text(found.get("status"))
    review_type = _JSON_REVIEW_TYPES.get(_text(found.get("rtype")), "primary")
    if found.get("draft") or status not in _FINISHED:
        contents.batch.left_out["reviews that are not submitted yet"] += 1
        # A delivered review waits for the approval of whoever asked for it, and not for its writer.
        if earlier or status == "delivered":
            return
        if is_meta:
            contents.assign_meta_reviewer(paper, address, name)
        else:
            contents.assign(paper, address, name, review_type)
        return
    # HotCRP's own keys are in lower case, and a field's keyword never is.
    fields = [key for key in found if key in contents.form or key != key.lower()]
    answers = {clean(key): _answer(found[key]) for key in fields}
    ordinal = _text(found.get("ordinal"))
    contents.shown_reviews.append(
        ShownReview(
            paper=paper,
            ordinal=ordinal if all(map(is_letter, ordinal)) else "",
            name=name,
            address=address,
            answers={key: answer for key, answer in answers.items() if not is_blank(answer)},
            edited=contents_comments.read_seconds(found.get("modified_at")),
            is_meta=is_meta,
            review_type=review_type,
            is_earlier=earlier,
            source=source,
            place=f"review {paper}{ordinal}",
        )
    )


def _add_json_comment(contents: DownloadContents, paper: str, found: Object) -> None:
    response, visibility = found.get("response"), found.get("visibility")
    if found.get("draft") or not (response or visibility in (*_FOR_AUTHORS, *_FOR_REVIEWERS)):
        contents.batch.left_out[contents_comments.LEFT_OUT] += 1
        return
    number = _text(found.get("ordinal")) or f"x{_text(found.get('cid'))}"
    contents.comments.append(
        contents_comments.HotCrpComment(
            paper=paper,
            key=contents_comments.response_key(_text(response)) if response else f"c{number[:20]}",
            text=_text(found.get("text")),
            address=_text(found.get("author_email")),
            posted=contents_comments.read_seconds(found.get("modified_at")),
            is_by_author=bool(response or found.get("by_author")),
            is_for_authors=bool(response) or visibility in _FOR_AUTHORS,
        )
    )


def _form(described: Any) -> dict[str, Field]:
    if isinstance(described, list):
        described = {_text(f.get("uid")): f for f in described if isinstance(f, dict)}
    if not isinstance(described, dict):
        return {}
    return {
        key: Field(
            name=_text(field.get("name")) or key,
            is_visible=field.get("visibility", field.get("view_score")) in _FOR_AUTHORS,
            labels=_labels(field),
        )
        for key, field in described.items()
        if isinstance(field, dict)
    }


def _labels(field: Object) -> dict[str, str]:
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
    return clean(str(value)) if isinstance(value, str | int | float) else ""
