"""The checks `copied` and `wrong_paper` on whole venues: rates, time, and faults found.

    python benchmarks/audit_likeness.py FOLDER... [--labels FILE] [--show N] [--split test]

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

from chairside.core.likeness import Likeness
from chairside.core.records import Section
from chairside.core.store.database import batches
from chairside.model.audit.likeness.comparison import compare, index_venue
from chairside.model.audit.likeness.terms import glossary_of, summary_span
from chairside.model.audit.likeness.wrong_paper import Paper, Signs
from chairside.model.rebuttal.rebuttal_model import load_rebuttal_model
from chairside.model.text.sentences import split_sentences
from chairside.workers.batch.loading import load_venue

# The places, among all papers ranked by likeness, from which a swapped review is taken.
KINSHIP = {"nearest": slice(0, 1), "kindred": slice(1, 30), "any": slice(None)}
PLANTED_OF_A_KIND = 100
SMALL_VENUE = 20
# Planted swaps are far more frequent than real ones.
WEIGHT_OF_A_SWAP = 0.02


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=Path)
@click.option("--labels", type=Path)
@click.option("--show", default=0, help="Findings of each check to print, chosen at random.")
@click.option("--split", default="test")
@click.option("--fit", is_flag=True)
def main(folders, labels, show, split, fit):
    lexicon = load_rebuttal_model().scorers.lexicon
    if fit:
        fit_weights(folders, glossary_of(lexicon))
        return
    for folder in folders:
        dossiers, splits = read(folder)
        print(f"\n# {folder.name}")
        found = measure_rates(dossiers, lexicon)
        if labels:
            measure_labelled(labels, dossiers, found)
        chosen = {id for id, name in splits.items() if name == split}
        measure_swaps(dossiers, chosen, lexicon)
        measure_copies(dossiers, chosen, lexicon)
        measure_small_venues(dossiers, chosen, lexicon)
        print_sample(dossiers, found, show)


def read(folder):
    venue, _ = load_venue([folder / "notes.jsonl.gz"], None)
    splits = {row["submission_id"]: row["split"] for row in rows_of(folder / "split.csv")}
    return [dossier for dossier in venue.dossiers if dossier.threads], splits


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def audit(dossiers, index, lexicon):
    found = defaultdict(Likeness)
    for batch in batches(dossiers, 250):
        found |= compare(batch, index, lexicon)
    return found


def measure_rates(dossiers, lexicon):
    start = time.process_time()
    index = index_venue(dossiers, lexicon)
    found = audit(dossiers, index, lexicon)
    seconds, reviews = time.process_time() - start, sum(len(d.threads) for d in dossiers)
    print(f"{reviews} reviews, {seconds / reviews * 20_000:.1f} CPU-seconds for 20,000")
    print(f"{len(index) / len(dossiers):.0f} keys a submission")
    wrong = [one.wrong_paper for one in found.values() if one.wrong_paper]
    for name, count in {
        "copied": sum(bool(one.twins) for one in found.values()),
        "  on the same paper": sum(any(t.on_same_paper for t in f.twins) for f in found.values()),
        "wrong_paper": len(wrong),
        "  resting on a match": sum(one.rests_on_match for one in wrong),
    }.items():
        print(f"{name}: {count} ({count / reviews:.3%})")
    return found


def measure_labelled(path, dossiers, found):
    ids, raised = {dossier.id for dossier in dossiers}, defaultdict(list)
    for row in rows_of(path):
        if row["submission_id"] in ids and row["fault"] in ("copied", "wrong_paper"):
            one = found[row["review_id"]]
            kind = row["fault"] if row["present"] == "1" else f"look-alike of {row['fault']}"
            raised[kind].append(one.twins if row["fault"] == "copied" else one.wrong_paper)
    for kind, results in raised.items():
        print(f"labelled {kind}: {sum(map(bool, results))} of {len(results)} raised")


def summary_of(review):
    return review.text[slice(*summary_span(review))]


def ranker(dossiers):
    """Gives a function from a paper to all others, most alike first."""
    vectors = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(
        f"{d.submission.title} "
        + (d.submission.abstract or " ".join(summary_of(t.review) for t in d.threads))
        for d in dossiers
    )
    rows = {dossier.id: row for row, dossier in enumerate(dossiers)}

    def ranked(dossier):
        own = rows[dossier.id]
        order = np.argsort(-(vectors @ vectors[own].toarray().ravel()))
        return [dossiers[row] for row in order[order != own]]

    return ranked


def with_text(dossier, sections):
    """The dossier with another text for its first review."""
    first, *rest = dossier.threads
    first = replace(first, review=replace(first.review, sections=tuple(sections)))
    return replace(dossier, threads=(first, *rest))


def first_review(dossier):
    return dossier.threads[0].review


def audit_planted(dossiers, planted, lexicon):
    index = index_venue([planted.get(dossier.id, dossier) for dossier in dossiers], lexicon)
    return audit(list(planted.values()), index, lexicon)


def swapped(one, other):
    return {
        one.id: with_text(one, first_review(other).sections),
        other.id: with_text(other, first_review(one).sections),
    }


def measure_swaps(dossiers, chosen, lexicon):
    random, ranked = Random(0), ranker(dossiers)
    hosts = [dossier for dossier in dossiers if dossier.id in chosen]
    random.shuffle(hosts)
    planted, cases = {}, defaultdict(list)
    for turn, host in enumerate(hosts[: len(KINSHIP) * PLANTED_OF_A_KIND]):
        kind = list(KINSHIP)[turn % len(KINSHIP)]
        other = random.choice(ranked(host)[KINSHIP[kind]])
        if planted.keys().isdisjoint((host.id, other.id)):
            planted |= swapped(host, other)
            cases[kind].append((first_review(host).id, other.id))
    found = audit_planted(dossiers, planted, lexicon)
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


def measure_copies(dossiers, chosen, lexicon):
    random = Random(0)
    hosts = [dossier for dossier in dossiers if dossier.id in chosen and len(dossier.threads) > 1]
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
    found = audit_planted(dossiers, planted, lexicon)
    for (copy, place), pairs in cases.items():
        hits = sum(
            any(twin.review_id == source for twin in found[id].twins) for id, source in pairs
        )
        print(
            f"{copy.__name__.replace('_', ' ')} from {place} paper: {hits} of {len(pairs)} raised"
        )


def measure_small_venues(dossiers, chosen, lexicon):
    """Each has one swap between a paper and the one most like it."""
    papers = [dossier for dossier in dossiers if dossier.id in chosen]
    venues = [venue for venue in batches(papers, SMALL_VENUE) if len(venue) == SMALL_VENUE]
    hits = others = 0
    for venue in venues:
        planted = swapped(venue[0], ranker(venue)(venue[0])[0])
        venue = [planted.get(dossier.id, dossier) for dossier in venue]
        found = audit(venue, index_venue(venue, lexicon), lexicon)
        hits += sum(
            bool(found.pop(first_review(d).id, Likeness()).wrong_paper) for d in planted.values()
        )
        others += len(found)
    print(
        f"{len(venues)} venues of {SMALL_VENUE} papers: {hits} of {2 * len(venues)} swapped "
        f"reviews raised, and {others} other reviews by either check"
    )


def print_sample(dossiers, found, count):
    reviews = {t.id: (d.submission, t.review) for d in dossiers for t in d.threads}

    def sample(ids):
        return Random(0).sample(ids, min(count, len(ids)))

    def line(text, length):
        return " ".join(text.split())[:length]

    for id in sample([id for id, one in found.items() if one.twins]):
        (submission, review), twin = reviews[id], found[id].twins[0]
        print(f"\ncopied {id}, {twin.share:.0%}: {line(submission.title, 60)}")
        print(f"  twin on: {'the same paper' if twin.on_same_paper else line(twin.title, 60)}")
        for shared in twin.sentences:
            print(f"  {line(review.text[slice(*shared.span)], 90)} | {line(shared.twin_text, 60)}")
    for id in sample([id for id, one in found.items() if one.wrong_paper]):
        (submission, review), wrong = reviews[id], found[id].wrong_paper
        print(f"\nwrong_paper {id}: {submission.title}\n  {line(submission.abstract, 300)}")
        print(f"  summary: {line(summary_of(review), 500)}")
        if wrong.match:
            print(f"  {'rests on' if wrong.rests_on_match else 'match'}: {wrong.match.title}")


def fit_weights(folders, glossary):
    """Every real review is taken to belong to its paper, as all but a few do."""
    random, signs, is_swapped = Random(0), [], []
    for folder in folders:
        dossiers, splits = read(folder)
        dossiers = [dossier for dossier in dossiers if splits[dossier.id] != "test"]
        ranked = ranker(dossiers)
        for dossier in dossiers:
            paper, others = Paper(dossier, glossary), ranked(dossier)
            cases = [(reading, paper.co_reviews(reading), False) for reading in paper.readings]
            for places in KINSHIP.values():
                strangers = Paper(random.choice(others[places]), glossary).readings
                cases += [(reading, paper.readings[1:], True) for reading in strangers[:1]]
            # In a live venue, the first reviews to arrive have few co-reviews.
            most = random.choice((0, 1, None, None, None, None))
            for reading, co_reviews, label in cases:
                if found := paper.signs(reading, co_reviews[:most]):
                    signs.append(found)
                    is_swapped.append(label)
    weights = np.where(is_swapped, WEIGHT_OF_A_SWAP, 1)
    model = LogisticRegression(C=100, max_iter=1000).fit(signs, is_swapped, sample_weight=weights)
    print(f"_WEIGHTS = {Signs(*model.coef_[0].round(2).tolist())}")
    print(f"_INTERCEPT = {model.intercept_[0]:.2f}")


if __name__ == "__main__":
    main()
