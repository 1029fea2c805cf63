"""What a network learns from: the train and dev splits, as cases of its own kind of input."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import linear_regression
from typing import NamedTuple, Self

from ...core.progress_callback import Progress
from ..habnet.batches_inputs import ReviewInput, word_input
from ..habnet.tokens import TokenizedReview
from ..habnet.tokens_vocabulary import Vocabulary
from .corpus import PastVenue, TrainingPaper, chance, check_enough, examples_of, papers_of

Inputs = Callable[[Sequence[TokenizedReview]], list[ReviewInput]]

_FEWEST_PAPERS_FOR_A_WORD = 4
_DEV_PAPERS_PER_VENUE = 400
_PAPERS_AT_ONCE = 100


class TrainingCase(NamedTuple):
    """One paper, ready for one network."""

    reviews: Sequence[ReviewInput]
    targets: Sequence[float]
    units: Sequence[float]
    """The targets from 0 to 1, as the finest scale in training has them."""
    accepted: bool | None

    @property
    def size(self) -> int:
        return sum(len(review.rows) for review in self.reviews)


@dataclass(frozen=True, slots=True)
class TrainingData:
    """It holds nothing of a test split."""

    train: Sequence[TrainingPaper]
    dev: Sequence[TrainingPaper]
    vocabulary: Vocabulary
    to_unit: Callable[[float], float]

    @classmethod
    def of(cls, venues: Sequence[PastVenue], vocabulary: Vocabulary | None = None) -> Self:
        train = papers_of(venues, "train")
        dev = sample(papers_of(venues, "dev"), _DEV_PAPERS_PER_VENUE)
        check_enough(train, dev)
        reviews = ([example.prose for example in paper.reviews] for paper in train)
        vocabulary = vocabulary or Vocabulary.collect(reviews, _FEWEST_PAPERS_FOR_A_WORD)
        return cls(train, dev, vocabulary, _finest_scale(train))

    def words(self, reviews: Sequence[TokenizedReview]) -> list[ReviewInput]:
        """The `Inputs` of a network over static vectors."""
        return [word_input(prose, self.vocabulary) for prose in reviews]

    def cases(
        self, papers: Sequence[TrainingPaper], inputs: Inputs, progress: Progress
    ) -> list[TrainingCase]:
        advance = progress("Preparing reviews", len(papers))
        cases = []
        for start in range(0, len(papers), _PAPERS_AT_ONCE):
            chunk = papers[start : start + _PAPERS_AT_ONCE]
            reviews = iter(inputs([example.prose for example in examples_of(chunk)]))
            cases += [
                TrainingCase(
                    reviews=[next(reviews) for _ in paper.reviews],
                    targets=[example.target for example in paper.reviews],
                    units=[self.to_unit(example.target) for example in paper.reviews],
                    accepted=paper.accepted,
                )
                for paper in chunk
            ]
            advance(len(chunk))
        return cases

    def checkpoint_name(self, settings: str) -> str:
        """After all that a network depends on, so that it is never resumed on other data."""
        state = hashlib.sha256(settings.encode())
        for paper in (*self.train, *self.dev):
            reviews = [(e.prose.form, e.prose.spans, e.rating, e.target) for e in paper.reviews]
            state.update(ascii((paper.id, paper.accepted, reviews)).encode())
        return f"{state.hexdigest()[:32]}.pt"


def sample(papers: Sequence[TrainingPaper], per_venue: int | None) -> list[TrainingPaper]:
    by_venue = defaultdict(list)
    for paper in sorted(papers, key=lambda paper: chance(f"sample {paper.id}")):
        by_venue[paper.venue].append(paper)
    return [paper for venue in sorted(by_venue) for paper in by_venue[venue][:per_venue]]


def _finest_scale(papers: Sequence[TrainingPaper]) -> Callable[[float], float]:
    """From a target to its place on the scale with the most ratings in use, from 0 to 1."""
    by_scale = defaultdict(set)
    for paper in papers:
        places = {(e.target, paper.scale.to_unit(e.rating)) for e in paper.reviews}
        by_scale[paper.scale.values].update(places)
    finest = max(by_scale.values(), key=len)
    targets, units = zip(*sorted(finest), strict=True)
    slope, intercept = linear_regression(targets, units)
    return lambda target: intercept + slope * target
