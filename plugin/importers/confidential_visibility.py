"""Which fields to use, where an export holds hidden ones too and doesn't say which they are.

A list of confidential names can never be complete, so here a field has to be known as harmless.
"""

from collections.abc import Iterable, Sequence

from ...core.config import VenueConfig
from .batch import ImportBatch
from .files.cells import column_key
from .forms import wording
from .forms.questions import Question
from .forms.wording import is_for_authors

_MAIN_SCORES = (wording.OVERALL, wording.CONFIDENCE, wording.EXPERTISE)


def _is_usual_score(question: Question) -> bool:
    """A score gives less away than prose, so any name of an aspect will do."""
    is_aspect = question.mentions(wording.ASPECT) or question.is_about(wording.VAGUE)
    return is_aspect and question.is_picked


def _casts_doubt(text: str) -> bool:
    return wording.hints_at_secrecy(text) or wording.names_committee(text)


def doubtful(questions: Sequence[Question]) -> list[Question]:
    """The questions that may be hidden. The form itself drops those that say they are."""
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
    """The keys of those `questions` that the chair hasn't asked for. The chair is told of them."""
    asked_for = _asked_for(batch.config)
    withheld = [
        question
        for question in questions
        if asked_for.isdisjoint(_spellings(question)) and not _is_main_score(question)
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
    """Chairs need the rating and the confidence whoever else may see them."""
    is_named = any(question.is_about(one) or question.asks_about(one) for one in _MAIN_SCORES)
    is_rating = (question.is_numeric or question.has_verdicts) and question.mentions(wording.SCORE)
    return question.is_picked and (is_named or (is_rating and not _casts_doubt(question.wording)))


def _asked_for(config: VenueConfig) -> set[str]:
    return {
        column_key(name)
        for form in (config.form, *config.tracks.values())
        for name in (
            *form.for_authors,
            *(form.prose or ()),
            *(form.aspects or ()),
            *(form.ethics or ()),
            *(form.rating, form.rating_after, form.confidence),
        )
        if name
    }


def _spellings(question: Question) -> Iterable[str]:
    return map(column_key, (question.key, question.wording, wording.headline(question.wording)))


def confidential_fields(config: VenueConfig, questions: Iterable[Question]) -> set[str]:
    """The keys that their wording or the chair rules out, for text that no form will sift."""
    banned = set(map(column_key, config.form.confidential))
    return {q.key for q in questions if q.is_confidential or not banned.isdisjoint(_spellings(q))}
