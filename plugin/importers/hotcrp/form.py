"""Works out the one review form behind the differently named fields of HotCRP's downloads."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from .. import confidential
from ..batch import FormLayout, ImportBatch
from ..files.cells import column_key, plain_words, read_number
from ..forms import wording
from ..forms.questions import Question

_KEYWORD = re.compile(r"(?:[A-Z][a-z]{0,2}|\d+)+")
_SKIPPED_WORDS = frozenset(
    {"a", "an", "and", "are", "for", "how", "in", "is", "it", "of", "on", "or", "the", "this", "to"}
)
_WORDS_IN_A_KEYWORD = 3
_STAGES = ("", "Pre-rebuttal ", "Post-rebuttal ", "Pre-response ", "Post-response ", "Final ")
_RATINGS = ("overall merit", "overall recommendation", "overall rating", "overall score", "merit")
_USUAL_SCORES = (
    *(f"{stage}{rating}".capitalize() for stage in _STAGES for rating in _RATINGS),
    "Overall merit after rebuttal",
    "Overall evaluation",
    "Recommendation",
    "Reviewer expertise",
    "Reviewer confidence",
    "Confidence",
    "Expertise",
    "Novelty",
    "Originality",
    "Relevance",
    "Significance",
    "Soundness",
    "Clarity",
    "Writing quality",
    "Technical quality",
    "Experimental methodology",
)
_USUAL_BOXES = (
    *("Ethics concern", "Ethics concerns", "Ethics flag", "Ethics issues", "Ethics review needed"),
    *("Flag for ethics review", "Needs ethics review", "Requires ethics review"),
)
_USUAL_TEXTS = (
    "Paper summary",
    "Summary",
    "Strengths",
    "Weaknesses",
    "Strengths and weaknesses",
    "Paper strengths",
    "Paper weaknesses",
    "Reasons to accept",
    "Reasons to reject",
    "Detailed comments",
    "Detailed comments for authors",
    "Comments for authors",
    "Comments for PC",
    "Questions for authors",
    "Questions for authors’ response",
)
# In words, a confidence is shown with its letter. As a number it would be one that no chair knows.
_CONFIDENCE = {"X": "X, high", "Y": "Y, medium", "Z": "Z, low"}


@dataclass(frozen=True, slots=True)
class FormField:
    """A field as the form describes it."""

    name: str
    is_visible: bool
    labels: dict[str, str]
    """By symbol, such as "3" or "B". A text field has none."""


@dataclass
class FormHints:
    """What the downloads tell of the review form, each in its own way."""

    fields: dict[str, FormField] = field(default_factory=dict)
    """By keyword. Only the download for reviewqualitycollector.org has them."""
    names: dict[str, None] = field(default_factory=dict)
    """The full names of fields, as a set that keeps the form's order."""
    authors_view: set[str] | None = None
    """The fields in the download that shows what the authors see."""


def full_name(keyword: str, names: Collection[str], answers: Collection[str]) -> str | None:
    """Expand a keyword such as "OveMer" to one of the site's `names`, or to a usual one."""
    if not _KEYWORD.fullmatch(keyword):
        return None
    parts = plain_words(keyword).split()
    usual: Collection[str] = _USUAL_SCORES if all(map(is_symbol, answers)) else _USUAL_TEXTS
    if set(answers) <= {"yes", "no"}:
        usual = _USUAL_BOXES
    for candidates in (names, usual):
        if fitting := [name for name in candidates if _is_shortened_to(name, parts)]:
            return min(fitting, key=len)
    return None


def _is_shortened_to(name: str, parts: list[str]) -> bool:
    """Tell whether a keyword's parts abbreviate the name: its first three words, or more."""
    words = [word for word in plain_words(name).split() if word not in _SKIPPED_WORDS]
    if len(parts) < min(len(words) - name.count("-"), _WORDS_IN_A_KEYWORD):
        return False
    remaining = iter(word[:3] for word in words)
    return bool(words) and words[0][:3] == parts[0] and all(part in remaining for part in parts)


def is_letter(answer: str) -> bool:
    return len(answer) == 1 and answer in ascii_uppercase


def is_symbol(answer: str) -> bool:
    return is_letter(answer) or read_number(answer) is not None


def letter_values(letters: Collection[str]) -> dict[str, float]:
    """Give each letter a value, with the first as the best. HotCRP's are A to D and X to Z.

    A letter's value never depends on the others, so that a later export shifts no stored rating.
    """
    worst = "Z" if min(letters) > "M" else "D"
    first, last = min(*letters, "X" if worst == "Z" else "A"), max(*letters, worst)
    return {chr(code): 1.0 + ord(worst) - code for code in range(ord(first), ord(last) + 1)}


class ReviewForm:
    """The one review form behind the downloads' differently named fields.

    A field's key is its full name, or its keyword where no download gives the name.
    """

    def __init__(
        self, batch: ImportBatch, hints: FormHints, answer_sets: Iterable[Mapping[str, str]]
    ) -> None:
        self._batch, self._authors_view = batch, hints.authors_view
        self._fields = {field.name: field for field in hints.fields.values()}
        self._keys = {keyword: field.name for keyword, field in hints.fields.items()}
        self._names = [*self._fields, *hints.names]
        self._wordings = {name: name for name in self._names}
        given: dict[str, set[str]] = defaultdict(set)
        for answer_set in answer_sets:
            for name, answer in answer_set.items():
                given[name].add(answer)
        self._symbols: dict[str, set[str]] = defaultdict(set)
        for name, answers in given.items():
            key = self._identify(name, answers)
            if all(map(is_symbol, answers)):
                self._symbols[key] |= answers
        self._letters = {key: self._letter_values(key) for key in self._wordings}
        self._ratings = [key for key in self._symbols if self._is_rating(key)]

    def _identify(self, name: str, answers: set[str]) -> str:
        """Return the key of a field that a download calls by its name or by its keyword."""
        if name not in self._keys:
            names = self._names
            full = name if name in names else full_name(name, names, answers) or name
            key = full if full in names else name
            self._keys[name], self._wordings[key] = key, full
        return self._keys[name]

    def _is_rating(self, key: str) -> bool:
        config, name = self._batch.config.form, self._wordings[key]
        if config.rating is not None:
            chosen = {column_key(config.rating), column_key(config.rating_after or "")}
            if not chosen.isdisjoint({column_key(key), column_key(name)}):
                return True
        words = plain_words(wording.headline(name))
        is_later = wording.AFTER_REBUTTAL.search(words) is not None
        return wording.OVERALL.search(words) is not None and (config.rating is None or is_later)

    def _labels(self, key: str) -> dict[str, str]:
        return self._fields[key].labels if key in self._fields else {}

    def _letter_values(self, key: str) -> dict[str, float]:
        """Return the value of each letter, or nothing for a field that isn't lettered."""
        offered, symbols = self._labels(key), self._symbols.get(key, set())
        if not symbols or not all(map(is_letter, symbols)):
            return {}
        values = letter_values({*symbols, *filter(is_letter, offered)})
        return {k: v for k, v in values.items() if k in offered or k in symbols or not offered}

    def by_key(self, answers: Mapping[str, str]) -> dict[str, str]:
        """Return a review's answers by key, with each score spelt out if the form is known."""
        given = {self._keys[name]: answer for name, answer in answers.items()}
        return {key: self._spelt_out(key, answer) for key, answer in given.items()}

    def in_order(self, answers: dict[str, str]) -> dict[str, str]:
        return {key: answers[key] for key in self._wordings if key in answers}

    def _spelt_out(self, key: str, symbol: str) -> str:
        letters = self._letters[key]
        name = plain_words(self._wordings[key])
        is_confidence = wording.CONFIDENCE.search(name) or wording.EXPERTISE.search(name)
        if is_confidence and symbol in letters and letters.keys() == _CONFIDENCE.keys():
            return _CONFIDENCE[symbol]
        if symbol in letters:
            # A rating keeps its letter, which chairs know. Other scores need a number to count.
            return symbol if key in self._ratings else f"{letters[symbol]:g}: {symbol}"
        label = self._labels(key).get(symbol)
        return f"{symbol}: {label}" if label else symbol

    def label(self, key: str, answer: str) -> str:
        """Return what a lettered rating stands for, where the form says."""
        return self._labels(key).get(answer, "")

    def layout(self) -> FormLayout:
        words = {k: v for key in self._ratings for k, v in self._letters[key].items()}
        scales = {tuple(map(read_number, self._labels(key))) for key in self._ratings}
        scale = tuple(v for v in scales.pop() if v is not None) if len(scales) == 1 else ()
        return FormLayout(
            wordings=tuple(self._wordings.items()),
            choices=frozenset({*self._symbols, *filter(self._labels, self._wordings)}),
            defaults=(("scale", scale),) if len(scale) > 1 else (),
            words=tuple(sorted(words.items())),
        )

    def withhold(self, questions: Sequence[Question], source: str) -> frozenset[str]:
        """Return the keys of the fields that are or may be hidden, and note them in the batch.

        The form's own description counts first, then the authors' view, and then the wording.
        """
        batch, shown = self._batch, self._authors_view
        unknown = [question for question in questions if question.key not in self._fields]
        unsafe = doubtful = confidential.doubtful(unknown)
        if shown is not None or self._fields:
            # The download of the form leaves out the fields that are for administrators alone.
            unsafe = [q for q in unknown if q.key not in (shown or ()) and not q.is_confidential]
        known = {name for name, field in self._fields.items() if not field.is_visible}
        hidden = confidential.withhold(batch, source, unsafe) | known
        # In a later download without this evidence, such a text field would pass as harmless.
        batch.hidden_questions |= {
            q.wording
            for q in questions
            if q.key in hidden and q.is_prose and not q.is_confidential and q not in doubtful
        }
        return hidden
