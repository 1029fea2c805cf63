"""Reads the PeerRead corpus, in which a JSON file holds one paper with its reviews."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from typing import Any

from ...core.errors import Problem
from ...core.records import Comment, Role
from .batch import FormLayout, RawReview
from .files import sources
from .files.cells import read_time
from .files.sources import Source, clean
from .format_reader import FormatReader, Items

_ASPECTS = (
    "APPROPRIATENESS",
    "CLARITY",
    "IMPACT",
    "MEANINGFUL_COMPARISON",
    "ORIGINALITY",
    "REPLICABILITY",
    "SOUNDNESS_CORRECTNESS",
    "SUBSTANCE",
)
_FIELDS = ("TITLE", "comments", "RECOMMENDATION", "REVIEWER_CONFIDENCE", *_ASPECTS)
_LAYOUT = FormLayout(defaults=(("aspects", _ASPECTS), ("prose", ("TITLE", "comments"))))
_SPLITS = ("train", "dev", "test")
_ANONYMOUS = re.compile(r"AnonReviewer(\d+)")
_CHAIRS = re.compile(r"\bpcs\b")

Entry = dict[str, str]


class PeerRead(FormatReader):
    def add_json(self, first: Any, items: Items, source: Source, earlier: bool) -> bool:
        if not _is_paper(first):
            return False
        for place, item in items:
            if _is_paper(item) and len(_text(item["id"])) <= sources.ID_CHARACTERS:
                self._add_paper(item, source, place, earlier)
            else:
                cause = "skipped because it is no paper with an id and reviews"
                self.batch.problems.append(Problem(source.name, place, cause))
        return True

    def _add_paper(self, item: dict[str, Any], source: Source, place: str, earlier: bool) -> None:
        paper = _text(item["id"])
        entries = _distinct(item["reviews"])
        reviews = [entry for entry in entries if _is_review(entry)]
        taken: set[str] = set()
        for position, entry in enumerate(reviews, start=1):
            number = _reviewer_number(entry) or str(position)
            if number in taken:
                number = f"{number}.{position}"
            taken.add(number)
            review = replace(self.batch.review(paper, number, earlier), created=_posted(entry))
            answers = {key: entry[key] for key in _FIELDS if key in entry}
            self.batch.raw_reviews.append(RawReview(review, answers, _LAYOUT, source.name, place))
        if earlier:
            return
        self.papers[paper].describe(_text(item.get("title")), _text(item.get("abstract")))
        if isinstance(item.get("accepted"), bool):
            decision = "Accept" if item["accepted"] else "Reject"
            self.papers.decide(paper, decision, source.name, place)
        # The corpus keeps a paper at <split>/reviews/<id>.json.
        folders = [part for part in source.path.parts[-3:-1] if part != "reviews"]
        if folders and folders[-1] in _SPLITS:
            self.batch.splits[paper] = folders[-1]
        for entry in entries:
            if not _is_review(entry) and "comments" in entry:
                self._add_comment(paper, entry, _text(item.get("authors")))

    def _add_comment(self, paper: str, entry: Entry, authors: str) -> None:
        writer, text = entry.get("OTHER_KEYS", ""), entry["comments"]
        key = f"{paper}-{sha256(text.encode()).hexdigest()[:12]}"
        number = _reviewer_number(entry)
        if _CHAIRS.search(writer):
            self.batch.records.append(self.batch.meta_review(key, paper, "", text))
        elif number or (writer and writer in authors):
            comment = Comment(
                id=key,
                submission_id=paper,
                at=_posted(entry) or self.batch.at,
                created=_posted(entry),
                role=Role.REVIEWER if number else Role.AUTHOR,
                signature=f"Reviewer {number}" if number else "",
                text=text,
            )
            self.batch.records.append(comment)
        else:
            self.batch.left_out["comments by neither an author nor a reviewer"] += 1


def _is_paper(item: Any) -> bool:
    if not isinstance(item, dict) or not isinstance(item.get("reviews"), list):
        return False
    has_comments = any(isinstance(entry, dict) and "comments" in entry for entry in item["reviews"])
    return bool(_text(item.get("id"))) and (has_comments or "histories" in item)


def _distinct(raw_entries: list[Any]) -> list[Entry]:
    """Merge the entries that ICLR's files hold twice, and drop their supposed meta-reviews.

    The second copy may add aspect scores. A "meta-review" there is a copy of a review's text.
    """
    entries: dict[tuple[str, ...], Entry] = {}
    for raw in raw_entries:
        if isinstance(raw, dict) and not (raw.get("IS_META_REVIEW") and "OTHER_KEYS" not in raw):
            entry = {key: text for key, value in raw.items() if (text := _text(value))}
            identity = tuple(entry.get(key, "") for key in ("OTHER_KEYS", "comments"))
            entries.setdefault(identity, {}).update(entry)
    return list(entries.values())


def _is_review(entry: Entry) -> bool:
    """Tell a review from a comment. Without a forum, every entry is a review, even if unrated."""
    is_forum_post = "OTHER_KEYS" in entry or "DATE" in entry
    is_meta = "True" in (entry.get("is_meta_review"), entry.get("IS_META_REVIEW"))
    return not is_meta and (
        "RECOMMENDATION" in entry or ("comments" in entry and not is_forum_post)
    )


def _reviewer_number(entry: Entry) -> str:
    match = _ANONYMOUS.search(entry.get("OTHER_KEYS", ""))
    return match[1] if match else ""


def _posted(entry: Entry) -> datetime | None:
    """Read a date such as "16 Dec 2016 (modified: 23 Jan 2017)"."""
    with suppress(ValueError):
        return read_time(entry.get("DATE", "").partition("(")[0], day_first=True)
    return None


def _text(value: Any) -> str:
    return "" if value is None or isinstance(value, dict) else clean(str(value))
