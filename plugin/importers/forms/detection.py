"""Finds the rating, confidence, aspects and prose of a form from its wording and its answers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from ....core.config import FormConfig
from ....core.errors import InputError
from ....core.scales import Scale
from ..files.cells import column_key
from . import wording
from .form import Form, answer_value, are_alike, aspect_direction, quote, read_scale, word_values
from .questions import Question, is_tick, is_ticked_off
from .wording import grade, is_bare_grade, short_label

_WORDS_OF_A_LABEL = 6
_INSPECT = "`chairside inspect INPUT` writes such a file to start from."


class RatingEvidence(IntEnum):
    """How strongly a question looks like the overall rating."""

    NONE = 0
    ONLY_A_NUMBER = 1
    SCORE_IN_WORDING = 2
    VERDICTS_WITHOUT_NUMBERS = 3
    VERDICT_LABELS = 4
    OVERALL_WITHOUT_NUMBERS = 5
    OVERALL = 6


class UnknownWordsError(InputError):
    words: Sequence[str] = ()
    """Every word that the rating uses, for the chair to give a value."""


@dataclass
class FormDetector:
    """Works out which of a form's questions is which.

    Calling `form` also fills `rated` with the rating questions, and `doubts` with what a chair
    should check.
    """

    questions: Sequence[Question]
    config: FormConfig
    source: str
    section: str = "form"
    """The part of the config file that governs this form."""
    earlier_ratings: Counter[str] = field(default_factory=Counter)
    """Answers to the rating from outside the form. They too show what its scale is."""
    rated: list[Question] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def form(self) -> Form:
        """Return the form. Raises InputError where the chair has to say which the rating is."""
        self.doubts = []
        rating, rating_after = self._ratings()
        vote = None
        if rating and rating_after and not self._is_comparable(rating, rating_after):
            vote, rating_after = rating_after if rating_after.has_verdicts else None, None
        rated = [question for question in (rating, rating_after) if question]
        confidence = self._confidence([q for q in self.questions if q not in rated])
        rest = [q for q in self.questions if q not in (*rated, confidence, vote)]
        prose, aspects = self._named(self.config.prose), self._named(self.config.aspects)
        # Listing a question as prose overrides its wording, but not the list `confidential`.
        opened = self._named(self.config.for_authors)
        secret = [q for q in rest if q.is_confidential and q not in prose + aspects + opened]
        secret += [q for q in self._named(self.config.confidential) if q not in secret]
        ethics = self._named(self.config.ethics)
        if self.config.ethics is None:
            ethics = [q for q in rest if is_ticked_off(q) and q not in prose + aspects]
        secret += [q for q in ethics if q not in secret]
        found = rest if self.config.prose is None else opened
        prose += [q for q in found if q.is_prose and q not in prose + aspects]
        if self.config.aspects is None:
            aspects = [q for q in rest if _is_aspect(q) and q not in prose]
        last_word = self._last_word(rest, rating, prose, secret)
        other = [q for q in rest if q not in secret + prose + aspects and self._may_be_shown(q)]
        if rating:
            rated[0] = replace(rating, answers=rating.answers + self.earlier_ratings)
        self.rated = rated
        vocabulary = self._vocabulary(rated)
        return Form(
            titles={question.key: wording.title(question.wording) for question in self.questions},
            rating=rating.key if rating else None,
            rating_after=rating_after.key if rating_after else None,
            final_vote=vote.key if vote and vote not in secret else None,
            confidence=confidence.key if confidence else None,
            aspects=tuple(q.key for q in aspects if q not in secret),
            prose=tuple(q.key for q in prose if q not in secret + last_word),
            last_word=tuple(q.key for q in last_word),
            other=tuple(q.key for q in other),
            confidential=tuple(q.key for q in secret if q not in ethics + last_word),
            ethics={q.key: q.wording for q in ethics},
            words=vocabulary,
            scale=read_scale(rated, vocabulary, self.config) if rated else None,
            confidence_scale=_confidence_scale(confidence) if confidence else None,
            aspect_directions={
                wording.title(q.wording).lower(): sign
                for q in aspects
                if q not in secret and (sign := aspect_direction(q))
            },
        )

    def find(self, name: str | None) -> Question | None:
        """Return the question that a config file means, by its key or by its wording."""
        wanted = column_key(name or "")
        found = [q for q in self.questions if wanted and wanted in q.spellings]
        return min(found, key=lambda q: q.spellings.index(wanted), default=None)

    def _named(self, names: Iterable[str] | None) -> list[Question]:
        return [question for name in names or () if (question := self.find(name))]

    def _may_be_shown(self, question: Question) -> bool:
        """Tell whether an unused answer may be shown. Prose that was left out may be private."""
        if self.config.prose is not None and question.is_prose:
            return wording.is_for_authors(question.wording)
        return True

    def _is_comparable(self, first: Question, final: Question) -> bool:
        """Tell whether the change from the first rating to the final one can be worked out."""
        if self.config.rating_after or are_alike(first, final):
            return True
        self.doubts.append(
            f"{final} is on another scale than {first}, so it is only shown, and changes are "
            f"unknown. To compare them, set rating_after and map it in [{self.section}.words]."
        )
        return False

    def _last_word(
        self,
        questions: Sequence[Question],
        rating: Question | None,
        prose: Sequence[Question],
        secret: Sequence[Question],
    ) -> list[Question]:
        """Return the prose questions that are answered after the rebuttal.

        One that the source hides from the authors counts too, but its text is never read.
        """
        banned = self._named(self.config.confidential)
        later = [
            question
            for question in questions
            if wording.is_last_word(question.wording) and question not in banned
            if question in prose or (question.is_restricted and question.is_prose)
        ]
        # Where the only rating is the final one, its justification is the review itself.
        is_only_final = rating is not None and rating.is_about(wording.AFTER_REBUTTAL)
        is_all = all(question in later or question in secret for question in prose)
        return [] if is_all or is_only_final else later

    def _ratings(self) -> tuple[Question | None, Question | None]:
        """Return the question of the rating, and that of the rating after the rebuttal."""
        first, final = self.find(self.config.rating), self.find(self.config.rating_after)
        if self.config.rating == "":
            return None, None
        if self.config.rating and not first:
            cure = f"The form has: {_listed(self.questions)}."
            raise InputError(self.source, f'no question is called "{self.config.rating}"', cure)
        others = [q for q in self.questions if q is not first and q is not final]
        later = [q for q in others if _is_after_rebuttal(q)]
        if first is None:
            earlier = [q for q in others if q not in later]
            if later and not any(_evidence(q) > RatingEvidence.ONLY_A_NUMBER for q in earlier):
                return self._likeliest(later, "rating"), None
            first = self._likeliest(earlier, "rating")
            if first is None:
                self._ask_about_aspects(earlier)
        if first and self.config.rating_after is None:
            final = self._likeliest(later, "rating_after")
        return first, final if final and final.answers else None

    def _ask_about_aspects(self, questions: Sequence[Question], *unknown: Question) -> None:
        """Raise InputError if the form scores only aspects, so that the chair picks one."""
        scores = [q for q in questions if q in unknown or (_is_aspect(q) and not q.is_confidential)]
        scores = [q for q in scores if not q.is_about(wording.FIT)]
        if scores and self.config.aspects is None:
            raise InputError(
                self.source,
                f"the form has no overall rating, only scores for {_listed(scores)}",
                f'Which of them ranks the submissions? Put rating = "{scores[0].key}", or another, '
                f'under [{self.section}] in a file for --config, or rating = "" for none. '
                + _INSPECT,
            )

    def _likeliest(self, questions: Sequence[Question], setting: str) -> Question | None:
        """Return the question that looks most like a rating. Raises InputError on a tie."""
        best = max(map(_evidence, questions), default=RatingEvidence.NONE)
        if best is RatingEvidence.NONE:
            return None
        chosen, *tied = (question for question in questions if _evidence(question) is best)
        if tied:
            role = "overall rating" if setting == "rating" else "rating after the rebuttal"
            raise InputError(
                self.source,
                f"the {role} could be {_listed([chosen, *tied], ' or ')}",
                f'Which is it? Put {setting} = "{chosen.key}", or the other, under '
                f"[{self.section}] in a file for --config. {_INSPECT}",
            )
        rivals = [q for q in questions if RatingEvidence.ONLY_A_NUMBER < _evidence(q) < best]
        has_aspects = any(_is_aspect(q) for q in questions if q is not chosen)
        if rivals:
            self.doubts.append(
                f"{chosen} was preferred to {_listed(rivals)}. "
                f"To change that, set {setting} under [{self.section}]."
            )
        elif best is RatingEvidence.ONLY_A_NUMBER and has_aspects:
            # Among aspects, a score of an unknown name is most likely one more.
            self._ask_about_aspects(questions, chosen)
        elif best is RatingEvidence.ONLY_A_NUMBER or (
            best is RatingEvidence.SCORE_IN_WORDING and has_aspects
        ):
            self.doubts.append(f"{chosen} is taken as the rating since no other score could be.")
        return chosen

    def _confidence(self, questions: Sequence[Question]) -> Question | None:
        if self.config.confidence is not None:
            return self.find(self.config.confidence)
        graded = [q for q in questions if q.is_numeric or _is_graded(q)]
        found = [q for q in graded if q.is_about(wording.CONFIDENCE)]
        found = found or [q for q in graded if q.is_about(wording.EXPERTISE)]
        found = found or [q for q in graded if _is_confidence_under_heading(q)]
        found.sort(key=lambda question: (len(question.wording), question.key))
        found.sort(key=lambda q: q.is_about(wording.ASPECT) or q.is_about(wording.AFTER_REBUTTAL))
        if len(found) > 1:
            self.doubts.append(
                f"{found[0]} was preferred to {_listed(found[1:])}. "
                f"To change that, set confidence under [{self.section}]."
            )
        return found[0] if found else None

    def _vocabulary(self, rated: Sequence[Question]) -> dict[str, float]:
        """Return the values of the rating's words. Raises InputError if many are unknown."""
        known = dict(self.config.words)
        worded = [q for q in rated if not q.is_numeric and q.answers]
        if not known:
            known = {word: value for q in worded for word, value in word_values(q).items()}
        for question in worded:
            unknown = [answer for answer in question.answers if answer_value(answer, known) is None]
            is_rare = 10 * sum(question.answers[a] for a in unknown) <= question.answers.total()
            is_blurred = len({column_key(word) for word in known}) > len(set(known.values()))
            if not is_rare or (is_blurred and not self.config.words):
                options = ", ".join(sorted({quote(a) for a in unknown or question.answers})[:12])
                error = UnknownWordsError(
                    self.source,
                    f"the rating, {question}, has words whose order is not known: {options}",
                    f"What is each worth? List them under [{self.section}.words] in a file for "
                    f'--config, as in "Weak accept" = 4. {_INSPECT}',
                )
                error.words = sorted({short_label(a) for a in question.answers if "@" not in a})
                raise error
        return known


def likeliest_rating(questions: Sequence[Question]) -> Question | None:
    """Guess the rating without ever asking the chair, for a form whose rating is only shown."""
    rated = [q for q in questions if _evidence(q) > RatingEvidence.ONLY_A_NUMBER]
    return max(rated, key=lambda q: (_evidence(q), _is_after_rebuttal(q)), default=None)


def _evidence(question: Question) -> RatingEvidence:
    """Judge by its wording and its answers how likely a question is to be the overall rating."""
    is_overall = question.is_about(wording.OVERALL)
    other_topics = (wording.CONFIDENCE, wording.EXPERTISE, wording.HOUSEKEEPING, wording.SENSITIVE)
    if any(map(question.is_about, other_topics)) or all(map(is_tick, question.answers)):
        return RatingEvidence.NONE
    if _is_confidence_under_heading(question):
        return RatingEvidence.NONE
    if question.is_about(wording.ASPECT) and not question.has_verdicts:
        is_score = is_overall and question.is_numeric
        return RatingEvidence.SCORE_IN_WORDING if is_score else RatingEvidence.NONE
    if question.is_about(wording.FIT) and not is_overall:
        return RatingEvidence.NONE  # Its lowest option often reads "Out of scope: reject".
    if question.is_numeric:
        is_vague = question.is_about(wording.VAGUE)
        if is_overall and not is_vague:
            return RatingEvidence.OVERALL
        if question.has_verdicts or (question.mentions(wording.OVERALL) and not is_vague):
            return RatingEvidence.VERDICT_LABELS
        is_score = question.mentions(wording.SCORE)
        return RatingEvidence.SCORE_IN_WORDING if is_score else RatingEvidence.ONLY_A_NUMBER
    if question.has_verdicts and is_overall:
        return RatingEvidence.OVERALL_WITHOUT_NUMBERS
    if question.has_verdicts:
        return RatingEvidence.VERDICTS_WITHOUT_NUMBERS
    is_short = all(len(short_label(a).split()) <= _WORDS_OF_A_LABEL for a in question.answers)
    if is_overall and is_short and question.could_be_worded_scale and not question.is_prose:
        return RatingEvidence.VERDICTS_WITHOUT_NUMBERS
    return RatingEvidence.NONE


def _is_confidence_under_heading(question: Question) -> bool:
    """Tell whether it asks for the confidence as in "About you. How confident are you?"."""
    is_other_score = question.is_about(wording.ASPECT) or question.is_about(wording.OVERALL)
    is_asked = question.asks_about(wording.CONFIDENCE) or question.asks_about(wording.EXPERTISE)
    return is_asked and not is_other_score


def _is_after_rebuttal(question: Question) -> bool:
    is_later = question.is_about(wording.AFTER_REBUTTAL) or (
        # "Overall score (after the rebuttal)", but not "Overall score. You can change it after..."
        question.mentions(wording.AFTER_REBUTTAL) and not question.mentions(wording.MAY_CHANGE)
    )
    is_rating = _evidence(question) > RatingEvidence.ONLY_A_NUMBER
    return is_later and is_rating and not question.is_about(wording.BEFORE_REBUTTAL)


def _is_graded(question: Question) -> bool:
    if not question.could_be_worded_scale or question.is_prose:
        return False
    return all(grade(answer) is not None for answer in question.answers)


def _is_aspect(question: Question) -> bool:
    if any(map(question.is_about, (wording.HOUSEKEEPING, wording.CONFIDENCE, wording.EXPERTISE))):
        return False
    if not question.is_numeric:
        is_named = question.is_about(wording.ASPECT) or question.is_about(wording.VAGUE)
        return is_named and _is_worded_score(question)
    is_labelled = any(option.label for option in question.options.values())
    is_second_rating = _evidence(question) >= RatingEvidence.VERDICT_LABELS
    return not is_second_rating and (is_labelled or question.mentions(wording.ASPECT))


def _is_worded_score(question: Question) -> bool:
    """Tell whether its answers are grades such as "Very good", or a few short recurring options."""
    answers = question.answers
    options = [answer for answer in answers if not is_tick(answer)]
    if not options or not question.could_be_worded_scale or question.has_verdicts:
        return False
    if all(map(is_bare_grade, options)):
        return True
    is_short = all(len(short_label(answer).split()) <= _WORDS_OF_A_LABEL for answer in answers)
    is_closed = question.lists_all_options or answers.total() >= 2 * len(answers)
    return is_short and not question.is_prose and (is_closed or _is_graded(question))


def _confidence_scale(question: Question) -> Scale:
    if not question.is_numeric:
        return Scale((1.0, 2.0, 3.0, 4.0, 5.0), provisional=True)
    return read_scale([question], {}, FormConfig())


def _listed(questions: Iterable[Question], separator: str = ", ") -> str:
    return separator.join(map(str, questions))
