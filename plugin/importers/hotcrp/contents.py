"""One form for all HotCRP's downloads, which name its fields differently and give bare scores."""

from collections import defaultdict
from collections.abc import Sequence, Set

from .. import confidential_visibility
from ..batch import FormLayout
from ..files.cells import column_key, plain_words, read_number
from ..forms import wording
from ..forms.questions import Question
from ..forms.reviews import collect_questions
from .contents_contents import DownloadContents, ShownReview
from .contents_fields import full_name, is_letter, is_symbol, letter_values

# In words, a confidence is shown with its letter. As a number it would be one that no chair knows.
_CONFIDENCE = {"X": "X, high", "Y": "Y, medium", "Z": "Z, low"}


class ReviewForm:
    """A field's key is its full name, or its keyword where no download gives the name."""

    def __init__(self, contents: DownloadContents, shown_reviews: Sequence[ShownReview]) -> None:
        self._contents = contents
        self._fields = {field.name: field for field in contents.form.values()}
        self._keys = {keyword: field.name for keyword, field in contents.form.items()}
        self._wordings = {name: name for name in (*self._fields, *contents.names)}
        given: dict[str, set[str]] = defaultdict(set)
        for shown in shown_reviews:
            for name, answer in shown.answers.items():
                given[name].add(answer)
        self._symbols: dict[str, set[str]] = defaultdict(set)
        for name, answers in given.items():
            key = self._identify(name, answers)
            if all(map(is_symbol, answers)):
                self._symbols[key] |= answers
        self._letters = {key: self._letter_values(key) for key in self._wordings}
        self._ratings = [key for key in self._symbols if self._is_rating(key)]

    def _identify(self, name: str, answers: set[str]) -> str:
        if name not in self._keys:
            names = [*self._fields, *self._contents.names]
            full = name if name in names else full_name(name, names, answers) or name
            key = full if full in names else name
            self._keys[name], self._wordings[key] = key, full
        return self._keys[name]

    def _is_rating(self, key: str) -> bool:
        config, name = self._contents.batch.config.form, self._wordings[key]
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
        """The value of each letter, or nothing for a field that isn't lettered."""
        offered, symbols = self._labels(key), self._symbols.get(key, set())
        if not symbols or not all(map(is_letter, symbols)):
            return {}
        values = letter_values({*symbols, *filter(is_letter, offered)})
        return {k: v for k, v in values.items() if k in offered or k in symbols or not offered}

    def answers(self, shown: ShownReview) -> dict[str, str]:
        """By key, with each score spelt out as far as the form is known."""
        given = {self._keys[name]: answer for name, answer in shown.answers.items()}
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
        """What a lettered rating stands for, where the form says."""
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

    def questions(self, sheets: Sequence[dict[str, str]]) -> list[Question]:
        return collect_questions(self.layout(), sheets)

    def hidden(self, questions: Sequence[Question], source: str) -> frozenset[str]:
        """What the form hides from authors, or else what their view lacks, or else what may be."""
        batch, shown = self._contents.batch, self._contents.authors_view
        unknown = [question for question in questions if question.key not in self._fields]
        if shown is None and not self._fields:
            unsafe = confidential_visibility.doubtful(unknown)
        else:
            # The download of the form leaves out the fields that are for administrators alone.
            unsafe = [q for q in unknown if q.key not in (shown or ()) and not q.is_confidential]
        known = {name for name, field in self._fields.items() if not field.is_visible}
        return confidential_visibility.withhold(batch, source, unsafe) | known

    def hidden_prose(self, questions: Sequence[Question], hidden: Set[str]) -> set[str]:
        """The names of the `hidden` text fields that a download without the form would let pass."""
        doubtful = [
            q for q in confidential_visibility.doubtful(questions) if q.key not in self._fields
        ]
        return {
            question.wording
            for question in questions
            if question.key in hidden and question.is_prose
            if not question.is_confidential and question not in doubtful
        }
