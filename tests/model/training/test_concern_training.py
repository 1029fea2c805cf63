import gzip
import json
from dataclasses import replace

import numpy as np
from support.factories import comment, decision, review, submission, venue

from chairside.core.records import Section
from chairside.model.concerns.forum import ForumText
from chairside.model.concerns.weights import load_concern_model, save_concern_model
from chairside.model.evaluation.concerns import as_one_rebuttal, measure_pairs, measure_reasons
from chairside.model.training.concern_examples import (
    LabelledExchange,
    ScorerExamples,
    answered_items,
    as_paper,
    read_exchanges,
)
from chairside.model.training.concern_fitting import aligned_by_people, fit_alignment, fit_scorer

POINTS = [
    "The paper lacks a comparison with strong recent baselines.",
    "The computational cost of the search is not reported.",
]
ANSWERS = ["We have added three recent baselines to Table 3.", "The search costs two GPU hours."]


def exchange(order=(0, 1)):
    text = "\n\n".join(POINTS)
    response = "\n\n".join(ANSWERS)

    def spans(whole, parts):
        return [(at := whole.index(part), at + len(part), part[-9:]) for part in parts]

    concerns = spans(text, POINTS)
    answers = [
        (a, b, concerns[n][2]) for (a, b, _), n in zip(spans(response, ANSWERS), order, strict=True)
    ]
    return LabelledExchange(as_paper("p", text, response), concerns, answers)


def test_quotations_and_numbers_label_answers():
    sections = (
        Section("Summary", "It prunes."),
        Section("Weaknesses", "1. {}\n2. {}".format(*POINTS)),
    )
    response = f"Thanks.\n\nW2: On the cost\n\n{ANSWERS[1]}\n\n> {POINTS[0]}\n\n{ANSWERS[0]}"
    (paper,) = venue(
        submission(), review(sections=sections), comment("a", "p1-1", text=response)
    ).papers
    forum = ForumText.read(paper, load_concern_model())
    (pairs,) = answered_items(forum)
    found = {forum.text(item[0]): [forum.text(n) for n in answer] for item, answer in pairs}
    assert found == {POINTS[0]: [ANSWERS[0]], POINTS[1]: [ANSWERS[1]]}


def test_spelt_out_line_breaks_are_restored_and_spans_move_with_them(tmp_path):
    text = "Good.[line_break_token][tab_token]Too slow."
    spans = [[text.index("Too"), len(text), "1"]]
    row = {
        "submission_id": "1",
        "split": "train",
        "review": text,
        "response": "",
        "concerns": spans,
    }
    with gzip.open(tmp_path / "review_rebuttal_pairs.jsonl.gz", "wt") as file:
        json.dump(row | {"answers": []}, file)
    (read,) = read_exchanges(tmp_path, "train")
    assert (read.paper.threads[0].review.text, read.concerns) == (
        "Good.\n\tToo slow.",
        [(7, 16, "1")],
    )


def test_a_scorer_learns_from_the_known_targets_alone():
    features = np.random.default_rng(0).normal(5, 3, (400, 2)).astype(np.float32)
    truth = features > 5
    targets = np.where(np.arange(400)[:, None] % 2 == [0, 1], truth, np.nan)
    scorer = fit_scorer([ScorerExamples(features, targets)], steps=100)
    assert np.mean((scorer.chances(features) > 0.5) == truth) > 0.95


def test_the_alignment_learns_what_the_labels_say():
    model, crossed = load_concern_model(), exchange(order=(1, 0))
    assert measure_pairs([exchange()], model)["recall"] == 1
    assert measure_pairs([crossed], model)["precision"] == 0
    fits, moves = fit_alignment(list(aligned_by_people(crossed, model)), epochs=60)
    assert measure_pairs([crossed], replace(model, fits=fits, moves=moves))["recall"] == 1


def test_a_simulated_rebuttal_keeps_each_answer_in_place():
    _, second = as_one_rebuttal([exchange(), exchange()])
    text = second.paper.threads[0].response_text
    assert [text[start:end] for start, end, _ in second.answers] == ANSWERS
    assert second.answers[0][0] == len(text) / 2


def test_headlines_hold_more_of_the_reasons_than_random_sentences():
    summary = "This paper proposes a method that prunes networks, and presents results. " * 30
    verdict = decision(False, comment=" ".join(POINTS * 5))
    papers = venue(submission(), review(text="\n\n".join([summary, *POINTS])), verdict).papers
    assert measure_reasons(papers, load_concern_model())["times random sentences"] > 1.5


def test_saving_keeps_the_weights(tmp_path):
    model = load_concern_model()
    save_concern_model(model, tmp_path / "copy.safetensors")
    copy = load_concern_model(tmp_path / "copy.safetensors")
    np.testing.assert_allclose(copy.lexicon.vectors, model.lexicon.vectors, atol=1e-5)
    np.testing.assert_array_equal(copy.moves.hidden, model.moves.hidden)
