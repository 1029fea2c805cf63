"""HotCRP's JSON: papers, reviews and comments, alone or as its API and its downloads wrap them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from .....core.errors import Problem
from ...decisions import Outcome, outcome_of
from ...files import limits
from ...files.cells import is_blank, read_id
from ...files.text import clean
from .contents import Contents, Sighting
from .fields import Field, is_letter

_WRAPPED = ("papers", "paper", "reviews", "review", "comments", "comment")
_META_REVIEW = (5, "meta", "metareview")
_FINISHED = ("", "complete", "approved", "submitted")
_FOR_AUTHORS = ("au", "audec", "author", "authordec")
_NO_CONFLICT = (False, None, "none", "no", "unconflicted", "pinned unconflicted")

Object = dict[str, Any]


def is_hotcrp(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if "hotcrp_version" in item or ("ok" in item and any(key in item for key in _WRAPPED)):
        return True
    return "pid" in item and any(key in item for key in ("object", "title", "rid", "cid"))


def add_item(contents: Contents, item: Any, source: str, place: str, earlier: bool) -> None:
    if isinstance(item, dict):
        contents.form |= _form(item.get("reviewform"))
    for paper, found in _objects(item, ""):
        where = f"paper {paper}"
        if not paper or len(paper) > limits.ID_CHARACTERS:
            contents.batch.problems.append(Problem(source, place, "skipped because it has no pid"))
        elif "cid" in found or found.get("object") == "comment":
            if not earlier:
                _add_comment(contents, paper, found)
        elif "rid" in found or "ordinal" in found or found.get("object") == "review":
            _add_review(contents, paper, found, source, earlier)
        elif not earlier:
            _add_paper(contents, paper, found)
            contents.decide(paper, _decision(contents, found), source, where)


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


def _add_paper(contents: Contents, key: str, found: Object) -> None:
    paper = contents.papers[key]
    paper.describe(_text(found.get("title")), _text(found.get("abstract")))
    if isinstance(topics := found.get("topics"), list | dict):
        paper.subject_areas = tuple(filter(None, map(_text, topics)))
    for kind in ("authors", "contacts"):
        if isinstance(people := found.get(kind), list):
            paper.add("authors", *map(_person, people), complete=kind == "authors" and bool(people))
    conflicts = found.get("pc_conflicts")
    if isinstance(conflicts, dict):
        conflicts = [address for address, kind in conflicts.items() if kind not in _NO_CONFLICT]
    if isinstance(conflicts, list):
        paper.add("conflicts", *map(_person, conflicts), complete=True)


def _decision(contents: Contents, found: Object) -> str:
    """The site's own name for it, with HotCRP's status where the name alone would mislead."""
    name, status = _text(found.get("decision")), _text(found.get("status")).replace("_", " ")
    meaning, by_name = outcome_of(status, {}), outcome_of(name, contents.batch.config.decisions)
    if not name or found.get("withdrawn"):
        return status
    is_chairs_choice = by_name is not outcome_of(name, {})
    if meaning in (by_name, Outcome.UNKNOWN) or is_chairs_choice:
        return name
    explained = f"{name} ({status})"
    return explained if outcome_of(explained, {}) is meaning else status


def _add_review(contents: Contents, paper: str, found: Object, source: str, earlier: bool) -> None:
    address, is_meta = _text(found.get("reviewer_email")), found.get("rtype") in _META_REVIEW
    if found.get("draft") or _text(found.get("status")) not in _FINISHED:
        contents.batch.left_out["reviews that are not submitted yet"] += 1
        if not earlier:
            contents.assign(paper, address, is_meta, _text(found.get("reviewer")))
        return
    # HotCRP's own keys are in lower case, and a field's keyword never is.
    fields = [key for key in found if key in contents.form or key != key.lower()]
    answers = {clean(key): _answer(found[key]) for key in fields}
    ordinal = _text(found.get("ordinal"))
    contents.sightings.append(
        Sighting(
            paper=paper,
            ordinal=ordinal if all(map(is_letter, ordinal)) else "",
            name=_text(found.get("reviewer")),
            address=address,
            answers={key: answer for key, answer in answers.items() if not is_blank(answer)},
            edited=_time(found.get("modified_at")),
            is_meta=is_meta,
            is_earlier=earlier,
            source=source,
            place=f"review {paper}{ordinal}",
        )
    )


def _add_comment(contents: Contents, paper: str, found: Object) -> None:
    if found.get("response") and not found.get("draft"):
        contents.respond(paper, _text(found["response"]), _text(found.get("text")))
    else:
        contents.batch.left_out["comments other than the authors' submitted responses"] += 1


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


def _person(person: Any) -> str:
    if not isinstance(person, dict):
        return _text(person)
    parts = (_text(person.get(key)) for key in ("given_name", "first", "family_name", "last"))
    return _text(person.get("email")) or " ".join(filter(None, parts))


def _time(seconds: Any) -> datetime | None:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(seconds, UTC) if seconds > 1 else None
    return None


def _text(value: Any) -> str:
    return clean(str(value)) if isinstance(value, str | int | float) else ""
