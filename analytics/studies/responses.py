"""Studies of the authors' responses, and of the phrases that set one group of texts apart."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
from scipy import special, stats

from ...core.predictions import Floats, Integers
from ...core.venue import Paper, Thread
from ...model.text.sentences import first_part, first_responses
from .estimation import mean, require, sample, share, slope
from .frames import MOVES, NO_RESPONSES, QUALITIES, CycleFrames, ranges
from .results import MIN_SUPPORT, Cell, Chart, Estimate, MissingDataError, StudyResult, Z

# Raised, kept and lowered. The paper's scorers had other ranges, so only the order compares.
_AT_ACL = {
    "response_words": "373, 297, 260",
    "similarity": "0.38, 0.29, 0.30",
    "specificity": "0.29, 0.28, 0.24",
    "politeness": "about 0.19 each",
    "convincingness": "0.60, 0.58, 0.49",
}


def study_responses(cycle: CycleFrames) -> StudyResult:
    """Compare the responses after which a score rose with the others."""
    compared = cycle.compared()
    is_answered = compared["response_words"] > 0
    reviews = require(compared[is_answered], NO_RESPONSES)
    reviews = reviews.assign(log_words=np.log2(reviews["response_words"]))
    qualities = {name: name.capitalize() for name in QUALITIES if reviews[name].notna().any()}
    result = StudyResult(
        sample=sample(reviews),
        figures={
            "raised_with_response": share(reviews, "rose"),
            "raised_without_response": share(compared[~is_answered], "rose"),
            "per_doubling": slope(reviews, "rose", "log_words", within=["level"], percent=True),
        },
        limits="This does not show that writing more, or more politely, would help: authors with a "
        "good case write more, and those without hope don't respond. The models that score "
        "responses learnt from other kinds of text.",
    )
    if not is_answered.all():
        result.add_finding(
            "whether responding made a difference",
            "Of the reviews that got a response {raised_with_response} were raised, against "
            "{raised_without_response} of those that got none.",
        )
    result.add_test(
        "whether longer responses did better",
        "with a response twice as long, the share of raised ratings changes by "
        "{per_doubling:points}.",
        test="per_doubling",
        above="Longer responses did better",
        below="Longer responses did worse",
        unclear="Longer responses did not clearly do better",
    )
    measures = {"log_words": "Length"} | qualities
    result.add_table(
        "response_effects",
        "How the responses to raised ratings stand out",
        ["Measure", "Raised, less the rest"],
        [(label, _lead_of_raised(reviews, measure)) for measure, label in measures.items()],
        Chart("dots", "Difference in standard deviations", reference=0),
        note="Each figure is the mean where the rating rose, minus the mean where it did not, "
        "among reviews that began with the same rating. Length is on a log scale.",
    )
    by_move = [reviews[reviews["move"] == move] for move in MOVES]
    measures = {"response_words": "Length in words"} | qualities
    result.add_table(
        "responses",
        "The average response, by what became of the rating",
        ["Measure", *MOVES.values(), "At ACL 2018"],
        [[label, *(mean(g, m) for g in by_move), _AT_ACL[m]] for m, label in measures.items()],
        note="The other measures run from 0 to 1. The figures of ACL 2018 are for raised, kept and "
        "lowered ratings. They came from other models, so compare only their order."
        if qualities
        else "The figures of ACL 2018 are for raised, kept and lowered ratings. Measures other "
        "than length need the text models.",
    )
    for quality in qualities:
        _add_distribution(result, reviews.dropna(subset=quality), quality)
    return result


def _lead_of_raised(reviews: pd.DataFrame, measure: str) -> Estimate | None:
    """Estimate by how many standard deviations the measure is higher where the score rose."""
    standardised = reviews.assign(z=reviews[measure] / reviews[measure].std())
    return slope(standardised.replace(np.inf, np.nan), "z", "rose", within=["level"])


def _add_distribution(result: StudyResult, reviews: pd.DataFrame, quality: str) -> None:
    low, high = reviews[quality].quantile([0.02, 0.98])
    bands = ranges(reviews[quality], low, high, 8)
    by_move = [reviews[reviews["move"] == move] for move in MOVES]
    result.add_table(
        f"response_{quality}",
        f"The distribution of {quality}",
        [quality.capitalize(), *MOVES.values()],
        [[band, *(share(g, bands == band) for g in by_move)] for band in bands.cat.categories],
        Chart("curves", "Share of responses"),
        chart_only=True,
        labels="steps",
    )


# In a large venue, phrases that are rarer than this fill the list by chance.
_MIN_SUBMISSIONS, _MIN_SHARE = 7, 0.01
_SHOWN = 10
_WORD_BITS = 21
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# A word, or a mark that no phrase runs across.
_TOKEN = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*|[.!?:;|$\\\n]")
_STOPS = ".!?:;|$\\\n"


def study_response_phrases(cycle: CycleFrames) -> StudyResult:
    """Find the phrases that are typical of the responses after which a score rose."""
    cycle.compared()
    by_outcome = [_one_response_each_way(paper) for paper in cycle.venue.papers]
    groups = (
        [texts[True] for texts in by_outcome if True in texts],
        [texts[False] for texts in by_outcome if False in texts],
    )
    if not any(groups):
        raise MissingDataError(NO_RESPONSES)
    at_acl = "Successful responses pointed to lines and tables; others thanked and promised."
    return _compare("response", groups, ("responses to raised ratings", "other responses"), at_acl)


def without_unstudied_texts(paper: Paper) -> Paper:
    """Drop the texts that no study reads: all but one response for each way that a score went."""
    firsts: dict[float, Thread] = {}
    for thread in paper.threads:
        if thread.change is not None and thread.responses:
            firsts.setdefault(np.sign(thread.change), thread)
    studied = {thread.id: thread for thread in firsts.values()}
    bare = paper.without_texts()
    return replace(
        bare, threads=tuple(_with_responses(t, studied.get(t.id, t)) for t in bare.threads)
    )


def _with_responses(thread: Thread, source: Thread) -> Thread:
    direct, general = source.direct_responses, source.general_responses
    return replace(thread, direct_responses=direct, general_responses=general)


def _one_response_each_way(paper: Paper) -> dict[bool, str]:
    """Pick one response after which a score rose (True), and one after which it didn't (False)."""
    texts: dict[bool, str] = {}
    for thread in paper.threads:
        responses = first_responses(thread.direct_responses or thread.general_responses)
        if thread.change is not None and responses:
            rose = thread.change * paper.scale.direction > 0
            texts.setdefault(rose, "\n".join(response.text for response in responses))
    if len(texts) > len(set(texts.values())):
        del texts[False]
    return texts


def study_abstract_phrases(cycle: CycleFrames) -> StudyResult:
    """Find the phrases that are typical of accepted abstracts."""
    cycle.decided()
    described = [paper for paper in cycle.venue.papers if paper.submission.abstract]
    accepted, rejected = (
        [first_part(p.submission.abstract) for p in described if p.accepted is outcome]
        for outcome in (True, False)
    )
    if not accepted and not rejected:
        raise MissingDataError("It needs the abstracts.")
    at_acl = (
        "Accepted papers more often had recent citations, mathematics, significance tests and a "
        "promise of code."
    )
    names = "accepted abstracts", "other abstracts"
    return _compare("abstract", (accepted, rejected), names, at_acl)


def _compare(
    key: str, groups: tuple[list[str], list[str]], names: tuple[str, str], at_acl: str
) -> StudyResult:
    """Find the trigrams that set two groups of texts apart, as Gao et al. do in Tables 6 and 11.

    Each submission gives a group one text, in which a phrase counts once, so that one author's
    habit can't lead the list. Counts are shares of all the group's phrases, to allow for length.
    """
    has_enough = min(map(len, groups)) >= MIN_SUPPORT
    for_first, for_second = _ranked(*groups) if has_enough else ([], [])
    result = StudyResult(
        sample={f"submissions with {n}": len(g) for n, g in zip(names, groups, strict=True)},
        figures={
            "phrase": for_first[0][0] if for_first else None,
            "ratio": for_first[0][-1] if for_first else None,
        },
        limits="This does not show that using a phrase would help. These are the most extreme of "
        "thousands of phrases, so their ratios are overstated. “Times as common” allows for "
        "length, and DIGIT stands for any number.",
        at_acl=at_acl,
        quotes=True,
    )
    result.add_test(
        f"which phrases mark the {names[0]}",
        "the most typical is “{phrase}”, which is {ratio} times as common there.",
        test="ratio",
        above=f"Some phrases mark the {names[0]}",
        below=f"Some phrases mark the {names[0]}",
        unclear=f"No phrase marks the {names[0]} beyond what chance would give",
    )
    score = "Log-likelihood ratio"
    columns = ["Phrase", "Submissions here", "In the other group", score, "Times as common"]
    chart = Chart("dots", score, (score,))
    result.add_table(f"{key}_phrases", f"Typical of {names[0]}", columns, for_first, chart)
    result.add_table(f"{key}_phrases_other", f"Typical of {names[1]}", columns, for_second)
    return result


def _ranked(first: Sequence[str], second: Sequence[str]) -> tuple[list[list[Cell]], ...]:
    """Return, for each group of texts, the rows of its most typical phrases."""
    numbers: dict[str, int] = defaultdict(count(1).__next__, dict.fromkeys(_STOPS, 0))
    uses = [
        np.concatenate([_trigrams(text, numbers) for text in group]) for group in (first, second)
    ]
    for own in uses:
        own.sort()
    fewest = max(_MIN_SUBMISSIONS, _MIN_SHARE * (len(first) + len(second)))
    # A common phrase fills half that many places in a row in one group, so a sample of the places
    # finds it. Counting every phrase would take hundreds of megabytes in a large venue.
    codes = np.union1d(*(own[:: int(fewest / 2)] for own in uses))
    counts = np.array([own.searchsorted(codes, "right") - own.searchsorted(codes) for own in uses])
    is_common = counts.sum(axis=0) >= fewest
    codes, counts, sizes = codes[is_common], counts[:, is_common], np.array([*map(len, uses)])
    if not len(codes) or not sizes.all():
        return [], []
    words = {number: word for word, number in numbers.items()}
    return tuple(
        list(_rows(codes, counts[order], sizes[order], words, min(len(first), len(second))))
        for order in ([0, 1], [1, 0])
    )


def _trigrams(text: str, numbers: dict[str, int]) -> Integers:
    """Return a text's distinct trigrams, each packed into one integer to save memory."""
    tokens = _TOKEN.findall(_NUMBER.sub("DIGIT", text.lower()))
    ids = np.fromiter(map(numbers.__getitem__, tokens), np.int64, len(tokens))
    ids[ids >= 1 << _WORD_BITS] = 0
    a, b, c = ids[:-2], ids[1:-1], ids[2:]
    return np.unique(((a << 2 * _WORD_BITS) | (b << _WORD_BITS) | c)[(a > 0) & (b > 0) & (c > 0)])


def _log_likelihood_ratios(counts: Integers, sizes: Integers) -> Floats:
    """Compute Dunning's G² for each phrase's two-by-two table."""
    rate = counts.sum(axis=0) / sizes.sum()
    observed = np.array([counts, sizes[:, None] - counts])
    expected = np.array([np.outer(sizes, rate), np.outer(sizes, 1 - rate)])
    ratios: Floats = 2 * special.rel_entr(observed, expected).sum(axis=(0, 1))
    return ratios


def _rows(
    codes: Integers, counts: Integers, sizes: Integers, words: dict[int, str], support: int
) -> Iterator[list[Cell]]:
    """Yield the phrases that are most typical of the first of the two groups."""
    scores = _log_likelihood_ratios(counts, sizes)
    typical = np.flatnonzero(counts[0] * sizes[1] > counts[1] * sizes[0])
    for rank, index in enumerate(typical[np.argsort(-scores[typical], kind="stable")[:_SHOWN]]):
        here, there = map(int, counts[:, index])
        shifts = (2 * _WORD_BITS, _WORD_BITS, 0)
        phrase = " ".join(words[(codes[index] >> shift) % (1 << _WORD_BITS)] for shift in shifts)
        # The halves keep the ratio finite for a phrase that the other group never uses.
        ratio = float((here + 0.5) / (there + 0.5) * sizes[1] / sizes[0])
        reach = float(np.exp(Z * (1 / (here + 0.5) + 1 / (there + 0.5)) ** 0.5))
        # Only the leader is tested, and it is the best of all the phrases tried.
        p = min(float(stats.chi2.sf(scores[index], 1)) * len(codes), 1.0) if rank == 0 else None
        effect = Estimate(ratio, support, ratio / reach, ratio * reach, p)
        yield [phrase, here, there, Estimate(float(scores[index]), support), effect]
