"""What HotCRP's downloads hold, and the one review form behind their differently named fields."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from string import ascii_uppercase

from ....core.records import AREA_CHAIR, Comment, Role
from .. import confidential
from ..batch import NO_DECISION, FormLayout, ImportBatch, Outcome, outcome_of
from ..files.cells import column_key, plain_words, read_number
from ..format_reader import ImportedPapers, ReviewType
from ..forms import wording
from ..forms.questions import Question
from ..forms.reviews import collect_questions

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


@dataclass(frozen=True, slots=True)
class Field:
    """A field as the form describes it."""

    name: str
    is_visible: bool
    labels: dict[str, str]
    """By symbol, such as "3" or "B". A text field has none."""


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


LEFT_OUT = "drafts of comments, and comments for administrators alone"


@dataclass(frozen=True, kw_only=True)
class HotCrpComment:
    """A response or a comment as one download shows it."""

    paper: str
    key: str
    """The same in every download, and unique within the paper."""
    text: str = field(repr=False)
    address: str = field(repr=False)
    posted: datetime | None
    is_by_author: bool
    is_for_authors: bool


def response_key(response_round: str) -> str:
    """Return the key of a paper's one response in a round, which answers all its reviews."""
    name = column_key(response_round)
    # The one unnamed round is "1" in some downloads and true in others.
    is_unnamed = name in ("", "1", "true")
    return "response" if is_unnamed else f"response-{sha256(name.encode()).hexdigest()[:6]}"


def as_records(
    batch: ImportBatch, postings: Iterable[HotCrpComment], signatures: Mapping[tuple[str, str], str]
) -> list[Comment]:
    """Return one comment for each key, with its text only if the authors can read it.

    `signatures` are keyed by paper and by address in lower case.
    """
    comments: dict[str, Comment] = {}
    for posting in postings:
        id = f"{posting.paper}-{posting.key}"
        role, signature = Role.AUTHOR, ""
        if not posting.is_by_author:
            signature = signatures.get((posting.paper, posting.address.casefold()), "")
            role = Role.CHAIR if signature in ("", AREA_CHAIR) else Role.REVIEWER
        if posting.text:
            comments[id] = Comment(
                id=id,
                submission_id=posting.paper,
                at=batch.at,
                created=posting.posted,
                role=role,
                signature=signature,
                text=posting.text if posting.is_for_authors else "",
                is_withheld=not posting.is_for_authors,
                deleted=not posting.is_for_authors,
            )
    return list(comments.values())


def read_seconds(seconds: object) -> datetime | None:
    """Read one of HotCRP's times. It writes 0 or 1 for a time that is unknown or hidden."""
    try:
        return datetime.fromtimestamp(time, UTC) if (time := float(str(seconds))) > 1 else None
    except (ValueError, OverflowError, OSError):
        return None


_UNDECIDED = ("submitted", "unspecified", "undecided", "nodecision", "unknown")
_UNSUBMITTED = ("draft", "inprogress", "notready", "nosubmission", "nopaper")


@dataclass(kw_only=True)
class ShownReview:
    """A review as one download shows it."""

    paper: str
    ordinal: str
    """The letter that tells it from the paper's other reviews."""
    name: str = field(default="", repr=False)
    address: str = field(default="", repr=False)
    answers: dict[str, str]
    """By the field's name, or by its keyword where the download has only that."""
    edited: datetime | None = None
    is_meta: bool = False
    review_type: ReviewType | None = None
    """Only JSON has it."""
    is_earlier: bool
    source: str
    place: str


class DownloadContents:
    """What all of a conference's downloads hold, gathered before any of it becomes a record."""

    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch
        self.papers = ImportedPapers(batch)
        self.shown_reviews: list[ShownReview] = []
        self.comments: list[HotCrpComment] = []
        self.form: dict[str, Field] = {}
        """By keyword. Only the download for reviewqualitycollector.org has it."""
        self.names: dict[str, None] = {}
        """The full names of fields, as a set that keeps the form's order."""
        self.authors_view: set[str] | None = None
        """The fields in the download that shows what the authors see."""
        self.has_assignments: set[str] = set()
        """The papers whose reviewers are listed, whether or not they have written anything."""
        self.shows_progress = False
        """Some download would hold the submitted reviews, if there were any."""
        self.refused: set[str] = set()
        """The papers that HotCRP says it hides from whoever downloaded a file."""
        self.lists_people: dict[str, bool] = {}
        """For each paper in JSON, whether its authors or its conflicts are given."""
        self.sources: list[str] = []
        self._statuses: dict[tuple[str, str], tuple[str, str]] = {}
        self._explained: dict[str, str] = {}

    @property
    def hidden(self) -> set[str]:
        """The papers hidden from a downloader. One download shows that only by lacking people."""
        bare = {paper for paper, has_people in self.lists_people.items() if not has_people}
        is_telling = any(self.lists_people.values())
        return self.refused | {p for p in bare if is_telling and not self.papers[p].people}

    def note_status(self, paper: str, status: str, source: str, place: str) -> None:
        """Note a decision or a status, which `decide` weighs once all files are read."""
        if status:
            self._statuses.setdefault((paper, status), (source, place))

    def explain_decision(self, name: str, status: str) -> None:
        """Learn from JSON what one of the site's decisions means, where its name would mislead."""
        meaning, by_name = outcome_of(status, {}), outcome_of(name, self.batch.config.decisions)
        is_chairs_choice = by_name is not outcome_of(name, {})
        if meaning not in (by_name, Outcome.UNKNOWN) and not is_chairs_choice:
            explained = f"{name} ({status})"
            is_clear = outcome_of(explained, {}) is meaning
            self._explained[column_key(name)] = explained if is_clear else status

    def decide(self) -> None:
        """Give each paper the one decision that the downloads agree on."""
        hidden = self.hidden
        withdrawn = {paper for paper, status in self._statuses if column_key(status) == "withdrawn"}
        for (paper, status), (source, place) in self._statuses.items():
            key = column_key(status)
            # A withdrawn paper keeps its decision in HotCRP, and the Scores download shows that.
            if paper in withdrawn and key != "withdrawn":
                continue
            if key in _UNSUBMITTED:
                self.papers[paper].is_deleted = True
                self.batch.left_out["submissions that were never completed"] += 1
            elif key not in _UNDECIDED:
                self.papers.decide(paper, self._explained.get(key, status), source, place)
            elif paper not in hidden:
                self.papers.decide(paper, NO_DECISION, source, place)

    def assign_meta_reviewer(self, paper: str, address: str, name: str) -> None:
        if address:
            self.batch.identify(name, address)
            self.papers[paper].add("area_chairs", address)

    def assign(self, paper: str, address: str, name: str, review_type: ReviewType) -> None:
        if address:
            self.batch.identify(name, address)
            self.papers[paper].reviewers.add(address)
            self.papers[paper].review_types[address] = review_type
            self.has_assignments.add(paper)


# In words, a confidence is shown with its letter. As a number it would be one that no chair knows.
_CONFIDENCE = {"X": "X, high", "Y": "Y, medium", "Z": "Z, low"}


class ReviewForm:
    """The one review form behind the downloads' differently named fields.

    A field's key is its full name, or its keyword where no download gives the name.
    """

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
        """Return the value of each letter, or nothing for a field that isn't lettered."""
        offered, symbols = self._labels(key), self._symbols.get(key, set())
        if not symbols or not all(map(is_letter, symbols)):
            return {}
        values = letter_values({*symbols, *filter(is_letter, offered)})
        return {k: v for k, v in values.items() if k in offered or k in symbols or not offered}

    def answers(self, shown: ShownReview) -> dict[str, str]:
        """Return a review's answers by key, with each score spelt out if the form is known."""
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

    def questions(self, sheets: Sequence[dict[str, str]]) -> list[Question]:
        return collect_questions(self.layout(), sheets)

    def hidden(self, questions: Sequence[Question], source: str) -> frozenset[str]:
        """Return the keys of the fields that are hidden from the authors, or may be.

        The form's own description counts first, then the authors' view, and then the wording.
        """
        batch, shown = self._contents.batch, self._contents.authors_view
        unknown = [question for question in questions if question.key not in self._fields]
        if shown is None and not self._fields:
            unsafe = confidential.doubtful(unknown)
        else:
            # The download of the form leaves out the fields that are for administrators alone.
            unsafe = [q for q in unknown if q.key not in (shown or ()) and not q.is_confidential]
        known = {name for name, field in self._fields.items() if not field.is_visible}
        return confidential.withhold(batch, source, unsafe) | known

    def hidden_prose(self, questions: Sequence[Question], hidden: Set[str]) -> set[str]:
        """Return the hidden text fields' names that would pass as harmless in another download."""
        doubtful = [q for q in confidential.doubtful(questions) if q.key not in self._fields]
        return {
            question.wording
            for question in questions
            if question.key in hidden and question.is_prose
            if not question.is_confidential and question not in doubtful
        }
