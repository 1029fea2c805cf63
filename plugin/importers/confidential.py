"""Decides which questions are withheld, where an export doesn't say who may read them.

No list of confidential names can be complete, so a question is used only if it is known to be
harmless.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...core.config import VenueConfig
from .batch import ImportBatch, RawReview
from .files.cells import column_key
from .forms import wording
from .forms.questions import Question
from .forms.reviews import collect_questions
from .forms.wording import is_for_authors

_MAIN_SCORES = (wording.OVERALL, wording.CONFIDENCE, wording.EXPERTISE)


def add_reviews(batch: ImportBatch, raw_reviews: Sequence[RawReview], source: str = "") -> None:
    """Add one form's reviews to the batch, with the questions that may be hidden marked so.

    `source` is what the notice calls the export. By default it is the file's name.
    """
    if not raw_reviews:
        return
    questions = collect_questions(raw_reviews[0].layout, (raw.answers for raw in raw_reviews))
    withheld = withhold(batch, source or raw_reviews[0].source, doubtful(questions))
    batch.raw_reviews += (replace(raw, hidden=raw.hidden | withheld) for raw in raw_reviews)


def _is_usual_score(question: Question) -> bool:
    """Tell whether it is an aspect score. Any aspect will do, as a score gives little away."""
    is_aspect = question.mentions(wording.ASPECT) or question.is_about(wording.VAGUE)
    return is_aspect and question.is_picked


def _casts_doubt(text: str) -> bool:
    return wording.hints_at_secrecy(text) or wording.names_committee(text)


def doubtful(questions: Sequence[Question]) -> list[Question]:
    """Return the questions that may be hidden, apart from those that plainly say they are."""
    # A plain "Comments" is the review, unless another field is the one for the authors.
    is_addressed = any(
        wording.is_addressed_to_authors(q.wording) and is_for_authors(q.wording) for q in questions
    )

    def is_plain(question: Question) -> bool:
        is_review = not is_addressed and question.is_about(wording.UNADDRESSED)
        is_usual = is_review or _is_usual_score(question)
        return is_for_authors(question.wording) or (is_usual and not _casts_doubt(question.wording))

    return [q for q in questions if not q.is_confidential and not is_plain(q)]


def withhold(batch: ImportBatch, source: str, questions: Iterable[Question]) -> frozenset[str]:
    """Return the keys of those `questions` that the chair hasn't asked for, and add a notice."""
    asked_for = _asked_for(batch.config)
    withheld = [
        question
        for question in questions
        if asked_for.isdisjoint(question.spellings) and not _is_main_score(question)
    ]
    names = ", ".join(f'"{question}"' for question in withheld if question.answers)
    notice = (
        f"{source} doesn't say who may read each field, so these are treated as confidential: "
        f"{names}. If the authors see one, add it to for_authors under [form] in a file for "
        "--config."
    )
    if names and notice not in batch.notices:
        batch.notices.append(notice)
    return frozenset(question.key for question in withheld)


def _is_main_score(question: Question) -> bool:
    """Tell whether it is the rating or the confidence, which are used even if they are hidden."""
    is_named = any(question.is_about(one) or question.asks_about(one) for one in _MAIN_SCORES)
    is_rating = (question.is_numeric or question.has_verdicts) and question.mentions(wording.SCORE)
    return question.is_picked and (is_named or (is_rating and not _casts_doubt(question.wording)))


def _asked_for(config: VenueConfig) -> set[str]:
    """Return the keys of the questions to which the config file gives a use."""
    return {
        column_key(name)
        for form in config.all_forms
        for name in (
            *form.for_authors,
            *(form.prose or ()),
            *(form.aspects or ()),
            *(form.ethics or ()),
            *(form.rating, form.rating_after, form.confidence),
        )
        if name
    }


def confidential_fields(config: VenueConfig, questions: Iterable[Question]) -> set[str]:
    """Return the keys that are confidential by their wording or by the config file."""
    banned = set(map(column_key, config.form.confidential))
    return {q.key for q in questions if q.is_confidential or not banned.isdisjoint(q.spellings)}
