"""Plants what `examples.toml` holds in a simulated venue: a rebuttal, and faults to be found."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from .notes import REPLY_DAY, RESPONSE_DAY, Note, as_content, forum_id, make_note, moment_of

SHOWCASE = 1
"""The number of the submission whose reviews and rebuttal are written out in full."""
_PROSE = ("summary", "strengths", "weaknesses", "questions")


@cache
def _examples() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))


def planted_phrases(submissions: int) -> dict[str, str]:
    """Return the phrase that was hidden in each submission's PDF, by submission id."""
    rows = (row for row in _examples()["phrases"] if row["submission"] <= submissions)
    return {forum_id(row["submission"]): row["phrase"] for row in rows}


def example_meta_review(number: int, first_review: Note) -> dict[str, str]:
    """Return the answers that replace those of this submission's meta-review, if any."""
    matching = (one for one in _examples()["meta_reviews"] if number in one["on"])
    example: dict[str, Any] = next(matching, {})
    if example.get("repeats_review"):
        prose = (field["value"] for key, field in first_review["content"].items() if key in _PROSE)
        return {"metareview": "\n\n".join(prose)}
    return {key: answer for key, answer in example.items() if key != "on"}


def has_example(number: int) -> bool:
    examples = (*_examples()["reviews"], *_examples()["meta_reviews"])
    return any(number in example["on"] for example in examples)


def plant_examples(number: int, notes: dict[str, Note], earlier: dict[str, Note]) -> None:
    """Change one forum's notes, and its reviews from before the rebuttal. Both go by note id."""
    forum = forum_id(number)
    if number == SHOWCASE:
        notes[forum]["content"] |= as_content(_examples()["showcase"])
        notes.pop(f"{forum}all", None)
    for example in _examples()["reviews"]:
        if number in example["on"]:
            place = example.get("place", 1)
            for state in (notes, earlier):
                _rewrite_review(state[f"{forum}r{place}"], example)
            if "rating" in example:
                _replace_exchange(number, place, notes, example)


def _rewrite_review(review: Note, example: Mapping[str, Any]) -> None:
    dropped = _PROSE if example.get("whole") else ()
    kept = {key: field for key, field in review["content"].items() if key not in dropped}
    answers = dict(example.get("answers", {}))
    if rating := example.get("rating"):
        answers |= {"rating": rating, "confidence": 4, "soundness": rating // 3 + 1}
        review["tmdate"] = review["tcdate"]
    review["content"] = kept | as_content(answers)


def _replace_exchange(
    number: int, place: int, notes: dict[str, Note], example: Mapping[str, Any]
) -> None:
    """Put the example's response and reply, if it has any, in place of the generated ones."""
    forum = forum_id(number)
    review = notes[f"{forum}r{place}"]
    if "rating_after" in example:
        review["content"] |= as_content({"rating": example["rating_after"]})
        review["tmdate"] = moment_of(REPLY_DAY)
    parent = review["id"]
    for key, suffix, signer, day in (
        ("response", f"a{place}", "Authors", RESPONSE_DAY),
        ("reply", f"f{place}", f"Reviewer_{place}", REPLY_DAY),
    ):
        notes.pop(forum + suffix, None)
        if key in example:
            text = {"comment": example[key]}
            comment = make_note(number, suffix, "Official_Comment", signer, day, text, parent)
            notes[parent := comment["id"]] = comment
    if code := example.get("reported"):
        kind, ticks = "Review_Issue_Report", {code: True}
        report = make_note(number, "i", kind, "Authors", RESPONSE_DAY, ticks, review["id"])
        notes[report["id"]] = report
