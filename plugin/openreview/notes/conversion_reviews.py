"""A review's note as a raw review, whose answers the venue's form will explain."""

import re
from dataclasses import replace

from ....core.records import Audience, EthicsFlag, Review
from ...importers.batch import FormLayout, ImportBatch, RawReview
from ...importers.files.cells import plain_words
from ...importers.forms import questions_ethics
from .conversion_common import ReplyFields, anonymous_name, reviewer_id_of
from .fields import is_ticks
from .kinds import USUAL_REVIEWS
from .note import Note, as_text

_STOCK_TITLE = re.compile(
    r"(?:(?:my|official|blind|paper|anon|reviewer|review|title|weak|strong|clear|borderline"
    r"|accept|reject|\d) ?)*|(?:official )?review (?:of|for|by) (?:paper|submission|reviewer) ?\d.*"
)


def raw_review_of(
    batch: ImportBatch, note: Note, reply: ReplyFields, source: str, place: str
) -> RawReview:
    return RawReview(
        review=Review(
            **reply,
            signature=anonymous_name(batch, note),
            reviewer_id=reviewer_id_of(batch, note),
            edited=note.modified,
        ),
        answers=_review_answers(note),
        layout=_layout(note),
        source=source,
        place=place,
        choices=frozenset(k for k, value in note.values.items() if isinstance(value, list | bool)),
        hidden=note.hidden,
        audiences=note.guarded,
    )


def without_guarded_ethics(batch: ImportBatch, review: Note, reply: ReplyFields) -> Note:
    """Ticks that area chairs may not read become a record that is kept from them."""
    named = {plain_words(name) for name in batch.config.form.ethics or ()}
    guarded = {
        key: audience
        for key, audience in review.guarded.items()
        if questions_ethics.is_ethics_question(key) or plain_words(key) in named
    }
    if not guarded:
        return review
    answers = {key: review.values[key] for key in guarded}
    categories = questions_ethics.concerns(
        {k: as_text(v) for k, v in answers.items() if is_ticks(v)}
    )
    flag = EthicsFlag(**reply, is_raised=bool(categories), review_id=review.id)
    audience = Audience.narrowest(guarded.values())
    batch.records.append(
        replace(flag, id=f"{review.id}-ethics", audience=audience, categories=categories)
    )
    return replace(review, values={k: v for k, v in review.values.items() if k not in guarded})


def _layout(review: Note) -> FormLayout:
    """Each review stage has a form of its own."""
    is_main = review.stage in USUAL_REVIEWS
    return FormLayout(review.venue if is_main else review.stage.capitalize(), is_main=is_main)


def _review_answers(note: Note) -> dict[str, str]:
    """A review's title leads its prose, unless it is a stock phrase or only repeats the rating."""
    answers = note.answers()
    title = answers.pop("title", "")
    return answers if _STOCK_TITLE.fullmatch(plain_words(title)) else {"title": title, **answers}
