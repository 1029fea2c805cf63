"""The checks `copied` and `wrong_paper` on whole venues: rates, time, and faults found.

    python benchmarks/audit_similarity.py FOLDER... [--labels FILE] [--show N] [--split test]

Each folder holds notes.jsonl.gz and split.csv. Faults are planted on papers of the given split.
With --fit, it prints the weights of `wrong_paper`, fitted to the train and dev splits.
"""

import csv
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from chairside.core.audit import Similarity
from chairside.core.db.database import batches
from chairside.core.records import Section
from chairside.model.audit.similarity import compare, index_of, keys_of
from chairside.model.audit.terms import summary_span, term_extractor_of
from chairside.model.audit.wrong_paper import PaperTopic, TopicOverlap
from chairside.model.rebuttal.rebuttal_model import load_rebuttal_model
from chairside.model.text.sentences import split_sentences
from chairside.workers.loading import load_venue

# The places, among all papers ranked by similarity, from which a swapped review is taken.
KINSHIP = {"nearest": slice(0, 1), "kindred": slice(1, 30), "any": slice(None)}
PLANTED_OF_A_KIND = 100
SMALL_VENUE = 20
# Planted swaps are far more frequent than real ones.
WEIGHT_OF_A_SWAP = 0.02


def index_venue(papers, lexicon):
    return index_of(papers, {paper.id: keys_of(paper, lexicon) for paper in papers})


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=Path)
@click.option("--labels", type=Path)
@click.option("--show", default=0, help="Findings of each check to print, chosen at random.")
@click.option("--split", default="test")
@click.option("--fit", is_flag=True)
def main(folders, labels, show, split, fit):
    lexicon = load_rebuttal_model().scorers.lexicon
    if fit:
        fit_weights(folders, term_extractor_of(lexicon))
        return
    for folder in folders:
        papers, splits = read(folder)
        print(f"\n# {folder.name}")
        found = measure_rates(papers, lexicon)
        if labels:
            measure_labelled(labels, papers, found)
        chosen = {id for id, name in splits.items() if name == split}
        measure_swaps(papers, chosen, lexicon)
        measure_copies(papers, chosen, lexicon)
        measure_small_venues(papers, chosen, lexicon)
        print_sample(papers, found, show)


def read(folder):
    venue, _ = load_venue([folder / "notes.jsonl.gz"], None)
    splits = {row["submission_id"]: row["split"] for row in rows_of(folder / "split.csv")}
    return [paper for paper in venue.papers if paper.threads], splits


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def audit(papers, index, lexicon):
    found = defaultdict(Similarity)
    for batch in batches(papers, 250):
        found |= compare(batch, index, lexicon)
    return found


def measure_rates(papers, lexicon):
    start = time.process_time()
    index = index_venue(papers, lexicon)
    found = audit(papers, index, lexicon)
    seconds, reviews = time.process_time() - start, sum(len(d.threads) for d in papers)
    print(f"{reviews} reviews, {seconds / reviews * 20_000:.1f} CPU-seconds for 20,000")
    print(f"{sum(len(index.keys(p.id)) for p in papers) / len(papers):.0f} keys a submission")
    wrong = [one.wrong_paper for one in found.values() if one.wrong_paper]
    for name, count in {
        "copied": sum(bool(one.duplicates) for one in found.values()),
        "  on the same paper": sum(
            any(t.on_same_paper for t in f.duplicates) for f in found.values()
        ),
        "wrong_paper": len(wrong),
        "  resting on a match": sum(one.rests_on_match for one in wrong),
    }.items():
        print(f"{name}: {count} ({count / reviews:.3%})")
    return found


def measure_labelled(path, papers, found):
    ids, raised = {paper.id for paper in papers}, defaultdict(list)
    for row in rows_of(path):
        if row["submission_id"] in ids and row["fault"] in ("copied", "wrong_paper"):
            one = found[row["review_id"]]
            kind = row["fault"] if row["present"] == "1" else f"look-alike of {row['fault']}"
            raised[kind].append(one.duplicates if row["fault"] == "copied" else one.wrong_paper)
    for kind, results in raised.items():
        print(f"labelled {kind}: {sum(map(bool, results))} of {len(results)} raised")


def summary_of(review):
    return review.text[slice(*summary_span(review))]


def ranker(papers):
    """Gives a function from a paper to all others, most alike first."""
    vectors = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(
        f"{d.submission.title} "
        + (d.submission.abstract or " ".join(summary_of(t.review) for t in d.threads))
        for d in papers
    )
    rows = {paper.id: row for row, paper in enumerate(papers)}

    def ranked(paper):
        own = rows[paper.id]
        order = np.argsort(-(vectors @ vectors[own].toarray().ravel()))
        return [papers[row] for row in order[order != own]]

    return ranked


def with_text(paper, sections):
    """The paper with another text for its first review."""
    first, *rest = paper.threads
    first = replace(first, review=replace(first.review, sections=tuple(sections)))
    return replace(paper, threads=(first, *rest))


def first_review(paper):
    return paper.threads[0].review


def audit_planted(papers, planted, lexicon):
    index = index_venue([planted.get(paper.id, paper) for paper in papers], lexicon)
    return audit(list(planted.values()), index, lexicon)


def swapped(one, other):
    return {
        one.id: with_text(one, first_review(other).sections),
        other.id: with_text(other, first_review(one).sections),
    }


def measure_swaps(papers, chosen, lexicon):
    random, ranked = Random(0), ranker(papers)
    hosts = [paper for paper in papers if paper.id in chosen]
    random.shuffle(hosts)
    planted, cases = {}, defaultdict(list)
    for turn, host in enumerate(hosts[: len(KINSHIP) * PLANTED_OF_A_KIND]):
        kind = list(KINSHIP)[turn % len(KINSHIP)]
        other = random.choice(ranked(host)[KINSHIP[kind]])
        if planted.keys().isdisjoint((host.id, other.id)):
            planted |= swapped(host, other)
            cases[kind].append((first_review(host).id, other.id))
    found = audit_planted(papers, planted, lexicon)
    for kind, pairs in cases.items():
        raised = [(wrong, source) for id, source in pairs if (wrong := found[id].wrong_paper)]
        named = [wrong.match.submission_id == source for wrong, source in raised if wrong.match]
        print(
            f"swapped with {kind} paper: {len(raised)} of {len(pairs)} raised, "
            f"{sum(not wrong.rests_on_match for wrong, _ in raised)} without need of a match; "
            f"{sum(named)} of {len(named)} matches are right"
        )


def copied_whole(source, _host, _random):
    return source.sections


def copied_in_part(source, host, _random):
    """The first half of the host's sentences, then the second half of the source's."""
    ours, theirs = ([r.text[a:b] for a, b in split_sentences(r.text)] for r in (host, source))
    return [Section("Review", "\n".join(ours[: len(ours) // 2] + theirs[len(theirs) // 2 :]))]


def lightly_edited(source, host, random):
    """One word in ten is dropped, or replaced by one of the host's."""
    stock = host.text.split() or [""]

    def edit(word):
        return random.choice(("", random.choice(stock))) if random.random() < 0.1 else word

    return [replace(s, text=" ".join(map(edit, s.text.split(" ")))) for s in source.sections]


def measure_copies(papers, chosen, lexicon):
    random = Random(0)
    hosts = [paper for paper in papers if paper.id in chosen and len(paper.threads) > 1]
    random.shuffle(hosts)
    kinds = [
        (copy, place)
        for copy in (copied_whole, copied_in_part, lightly_edited)
        for place in ("the same", "another")
    ]
    planted, cases = {}, defaultdict(list)
    for turn, host in enumerate(hosts[: len(kinds) * PLANTED_OF_A_KIND]):
        copy, place = kind = kinds[turn % len(kinds)]
        source = (host if place == "the same" else random.choice(hosts)).threads[1].review
        planted[host.id] = with_text(host, copy(source, first_review(host), random))
        cases[kind].append((first_review(host).id, source.id))
    found = audit_planted(papers, planted, lexicon)
    for (copy, place), pairs in cases.items():
        hits = sum(
            any(duplicate.review_id == source for duplicate in found[id].duplicates)
            for id, source in pairs
        )
        print(
            f"{copy.__name__.replace('_', ' ')} from {place} paper: {hits} of {len(pairs)} raised"
        )


def measure_small_venues(papers, chosen, lexicon):
    """Each has one swap between a paper and the one most like it."""
    sample = [paper for paper in papers if paper.id in chosen]
    venues = [venue for venue in batches(sample, SMALL_VENUE) if len(venue) == SMALL_VENUE]
    hits = others = 0
    for venue in venues:
        planted = swapped(venue[0], ranker(venue)(venue[0])[0])
        venue = [planted.get(paper.id, paper) for paper in venue]
        found = audit(venue, index_venue(venue, lexicon), lexicon)
        hits += sum(
            bool(found.pop(first_review(d).id, Similarity()).wrong_paper) for d in planted.values()
        )
        others += len(found)
    print(
        f"{len(venues)} venues of {SMALL_VENUE} papers: {hits} of {2 * len(venues)} swapped "
        f"reviews raised, and {others} other reviews by either check"
    )


def print_sample(papers, found, count):
    reviews = {t.id: (d.submission, t.review) for d in papers for t in d.threads}

    def sample(ids):
        return Random(0).sample(ids, min(count, len(ids)))

    def line(text, length):
        return " ".join(text.split())[:length]

    for id in sample([id for id, one in found.items() if one.duplicates]):
        (submission, review), duplicate = reviews[id], found[id].duplicates[0]
        print(f"\ncopied {id}, {duplicate.share:.0%}: {line(submission.title, 60)}")
        print(
            "  also on: "
            + ("the same paper" if duplicate.on_same_paper else line(duplicate.title, 60))
        )
        for shared in duplicate.sentences:
            print(
                f"  {line(review.text[slice(*shared.span)], 90)}",
                line(shared.duplicate_text, 60),
                sep=" | ",
            )
    for id in sample([id for id, one in found.items() if one.wrong_paper]):
        (submission, review), wrong = reviews[id], found[id].wrong_paper
        print(f"\nwrong_paper {id}: {submission.title}\n  {line(submission.abstract, 300)}")
        print(f"  summary: {line(summary_of(review), 500)}")
        if wrong.match:
            print(f"  {'rests on' if wrong.rests_on_match else 'match'}: {wrong.match.title}")


def fit_weights(folders, extractor):
    """Every real review is taken to belong to its paper, as all but a few do."""
    random, signs, is_swapped = Random(0), [], []
    for folder in folders:
        papers, splits = read(folder)
        papers = [paper for paper in papers if splits[paper.id] != "test"]
        ranked = ranker(papers)
        for paper in papers:
            topic, others = PaperTopic(paper, extractor), ranked(paper)
            cases = [
                (review_terms, topic.co_reviews(review_terms), False)
                for review_terms in topic.reviews
            ]
            for places in KINSHIP.values():
                strangers = PaperTopic(random.choice(others[places]), extractor).reviews
                cases += [(review_terms, topic.reviews[1:], True) for review_terms in strangers[:1]]
            # In a live venue, the first reviews to arrive have few co-reviews.
            most = random.choice((0, 1, None, None, None, None))
            for review_terms, co_reviews, label in cases:
                if found := topic.overlap(review_terms, co_reviews[:most]):
                    signs.append(found)
                    is_swapped.append(label)
    weights = np.where(is_swapped, WEIGHT_OF_A_SWAP, 1)
    model = LogisticRegression(C=100, max_iter=1000).fit(signs, is_swapped, sample_weight=weights)
    print(f"_WEIGHTS = {TopicOverlap(*model.coef_[0].round(2).tolist())}")
    print(f"_INTERCEPT = {model.intercept_[0]:.2f}")


if __name__ == "__main__":
    main()
