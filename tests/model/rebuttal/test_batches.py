"""A rerun reads only what was edited, so nothing may depend on the rest of a batch."""

from dataclasses import replace
from random import Random

import pytest
from support import factories as make
from support.rebuttals import read_responses, shipped

from chairside.core.codec import encode
from chairside.model.rebuttal.features import fit_rebuttal_stats

THINGS = ["the pruning schedule", "the graph encoder", "the Zorblat loss", "the reward model"]
REMARKS = [
    "The idea behind {} is novel and interesting.",
    "The ablation of {} is missing, so the gains are unconvincing.",
    "How does {} scale to larger datasets?",
    "The computational cost of {} is unclear.",
    "The paper is hard to follow where it defines {}.",
]
ANSWERS = [
    "We have added an ablation of {} to Table 3, with 5 seeds.",
    "Thank you for the question!",
    "The cost of {} is 4% of training, and it scales linearly.",
]


def records(papers):
    random = Random(0)

    def some(sentences):
        chosen = random.choices(sentences, k=random.randint(1, 9))
        return [sentence.format(random.choice(THINGS)) for sentence in chosen]

    for paper in map("p{}".format, range(papers)):
        for number in range(1, random.randint(2, 5)):
            remarks, review = some(REMARKS), f"{paper}-{number}"
            yield make.review(number, random.randint(1, 10), paper, text="\n".join(remarks))
            if random.random() < 0.8:
                text = f"> {remarks[-1]}\n\n{' '.join(some(ANSWERS))}\n\n{remarks[0]}"
                yield make.comment(f"{review}-answer", review, paper, text=text)


def findings(venue, rebuttal_stats):
    """Encoded, so that equal means equal to the last bit."""
    model, threads = shipped(), list(venue.threads())
    read = model.read_reviews([thread.review.text for thread in threads])
    critiques = dict(zip([thread.id for thread in threads], read, strict=True))
    responses = read_responses(venue)
    kinds = {
        "critique": critiques,
        "response": responses,
        "quality": model.judge_responses(threads, responses),
        "forecast": model.forecast(venue, rebuttal_stats, responses, {}),
    }
    assert all(kinds.values()) or len(venue.papers) == 1
    return {(kind, id): encode(one) for kind, found in kinds.items() for id, one in found.items()}


@pytest.mark.parametrize("size", [1, 7])
def test_findings_are_the_same_in_any_batch(size):
    venue = make.venue(*records(21))
    rebuttal_stats, backwards = fit_rebuttal_stats(venue, {}), venue.papers[::-1]
    in_batches = {}
    for start in range(0, len(backwards), size):
        in_batches |= findings(
            replace(venue, papers=backwards[start : start + size]), rebuttal_stats
        )
    assert in_batches == findings(venue, rebuttal_stats)


def test_a_sentence_scores_the_same_alone():
    sentences = [sentence.format(thing) for sentence in REMARKS + ANSWERS for thing in THINGS]
    for score in (shipped().scorers.score, shipped().scorers.aspect_logits):
        assert [score([one])[0].tolist() for one in sentences] == score(sentences).tolist()
