"""Invented papers and reviews for the checks that compare a review with its venue."""

from dataclasses import dataclass
from functools import cache
from random import Random

import numpy as np

from chairside.model.audit.similarity import affected_by, compare, index_of, keys_of
from chairside.model.audit.text_index import TextIndex
from support import factories as make
from support.rebuttals import shipped


@dataclass(frozen=True)
class Topic:
    title: str
    abstract: str
    reviews: tuple[str, ...]


GLACIERS = Topic(
    "IceCast: Forecasting Glacier Retreat from Satellite Radar",
    "Glacier retreat threatens the water supply of mountain valleys. We introduce IceCast, which "
    "forecasts the melt of a glacier from satellite radar and snowfall records. IceCast respects "
    "the conservation of ice mass, and halves the error of seasonal melt forecasts in the Alps.",
    (
        "The paper proposes IceCast to forecast glacier retreat from satellite radar, with a "
        "penalty that conserves ice mass. Seasonal melt in the Alps is predicted well. Radar sees "
        "little under wet snow, so I doubt that IceCast would carry over to a coastal glacier.",
        "IceCast is a method that reads satellite radar and snowfall, and predicts how far a "
        "glacier will shrink. The conservation of ice mass is a neat touch. Yet glacier retreat "
        "takes decades, while the melt forecasts here cover a single season in a few valleys.",
        "This work studies seasonal melt. Its model, IceCast, combines snowfall records with "
        "satellite radar of each glacier. Hydrologists have simulators for glacier retreat and "
        "ice mass, and none of them is among the baselines for the Alps.",
    ),
)
CHOIRS = Topic(
    "VoxSplit: Separating Singers in Choir Recordings",
    "Choir recordings blend many voices of similar timbre. We present VoxSplit, which separates "
    "soprano, alto, tenor and bass singers by following each pitch contour in the spectrogram. "
    "VoxSplit needs one microphone, and copes with the reverberation of a church choir.",
    (
        "The authors introduce VoxSplit, which separates the singers in choir recordings. It "
        "tracks a pitch contour for soprano, alto, tenor and bass in the spectrogram. When singers "
        "are in unison the pitch is shared, and VoxSplit must rely on timbre, which fails a choir.",
        "VoxSplit is an approach to pulling four voices out of choir recordings made with one "
        "microphone. Following the pitch contour works despite reverberation. A listening test "
        "with trained singers would say more about timbre than the spectrogram error does.",
        "This paper presents VoxSplit for telling soprano from alto and tenor from bass. Each "
        "pitch contour becomes a mask on the spectrogram. All choir recordings come from one "
        "church, so the claim about reverberation rests on a single microphone position.",
    ),
)


def lexicon():
    return shipped().scorers.lexicon


@cache
def _long_words():
    return [word for word in lexicon().vocabulary[200:3000] if word.isalpha() and len(word) > 4]


def prose(seed, sentences=10):
    """Sentences of nine words that no other seed gives. They mean nothing."""
    random = Random(str(seed))
    return [" ".join(random.sample(_long_words(), 9)).capitalize() + "." for _ in range(sentences)]


def paper(id, *texts, **fields):
    reviews = (make.review(n, paper=id, text=text) for n, text in enumerate(texts, start=1))
    (paper,) = make.venue(make.submission(id, **fields), *reviews).papers
    return paper


def about(topic, id, *texts, **fields):
    defaults = {"title": topic.title, "abstract": topic.abstract}
    return paper(id, *(texts or topic.reviews), **defaults | fields)


def bystanders(count):
    return [paper(f"b{number}", " ".join(prose(f"b{number}"))) for number in range(count)]


def index_venue(papers, lexicon):
    return index_of(papers, {paper.id: keys_of(paper, lexicon) for paper in papers})


def audit(papers):
    return compare(papers, index_venue(papers, lexicon()), lexicon())


class LiveVenue:
    """An index that changes, and findings that are renewed only where `affected_by` says."""

    def __init__(self):
        self.held, self.fetched = {}, set()
        self._index, self._found = TextIndex(self._papers), {}

    def put(self, *papers):
        self.held |= {paper.id: paper for paper in papers}
        return self._renew({paper.id: keys_of(paper, lexicon()) for paper in papers})

    def delete(self, *ids):
        for id in ids:
            del self.held[id], self._found[id]
        return self._renew(dict.fromkeys(ids, np.empty(0, np.int64)))

    @property
    def found(self):
        return {id: one for found in self._found.values() for id, one in found.items()}

    def _papers(self, ids):
        self.fetched.update(ids)
        return {id: self.held[id] for id in ids if id in self.held}

    def _renew(self, keys):
        before, self._index = self._index, self._index.updated(keys)
        due = (affected_by(keys, before, self._index) | keys.keys()) & self.held.keys()
        self._found |= {id: compare([self.held[id]], self._index, lexicon()) for id in due}
        return due
