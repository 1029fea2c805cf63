import shutil
from importlib.resources import files
from itertools import permutations

import numpy as np
import pytest
import torch
from support import padded_habnet
from support.factories import PLAIN_TEXT

from chairside.core.codec import decode, encode
from chairside.core.errors import InputError
from chairside.core.predictions import ReviewPart, TextPrediction, Unreadable
from chairside.model.habnet.batches import TensorBatch, word_input
from chairside.model.habnet.predictor import load_predictor
from chairside.model.habnet.tokens import TokenizedReview
from chairside.model.text.sentences import FormText

PRAISE = (
    "This is an excellent, well written paper with convincing results, and I recommend acceptance."
)
BLAME = "The work lacks novelty and is poorly written, so I recommend rejection."
KIND, HARSH = f"{PLAIN_TEXT} {PRAISE}", f"{PLAIN_TEXT} {BLAME}"


@pytest.fixture(scope="module")
def reader():
    return load_predictor("fast", "cpu")


def test_the_verdict_moves_the_score_and_is_highlighted(reader):
    kind, neutral, harsh = reader.read([KIND, PLAIN_TEXT, HARSH])
    assert kind.score > neutral.score > harsh.score
    assert KIND[slice(*kind.sentence_spans[kind.sentence_push.argmax()])] == PRAISE
    assert HARSH[slice(*harsh.sentence_spans[harsh.sentence_push.argmin()])] == BLAME
    assert kind.sentence_attention.sum() == pytest.approx(1, abs=1e-4)
    words = [KIND[start:end] for start, end in kind.word_spans]
    assert words
    assert all(word.isalpha() for word in words)


def test_many_strengths_read_more_kindly_than_as_many_weaknesses(reader):
    text = f"{PLAIN_TEXT}\n\nNothing of note."
    kind, harsh = reader.read(
        [
            FormText(text, ((0, first), (len(PLAIN_TEXT) + 2, second)))
            for first, second in permutations([ReviewPart.STRENGTHS, ReviewPart.WEAKNESSES])
        ]
    )
    assert kind.score > harsh.score + 0.3


def test_a_huge_review_is_read_to_its_end(reader):
    body = " ".join([PLAIN_TEXT] * 130)
    kind, harsh = reader.read([f"{body} {PRAISE}", f"{body} {BLAME}"])
    assert kind.score > harsh.score
    assert kind.sentence_spans[-1, 1] == len(body) + 1 + len(PRAISE)


def test_order_changes_nothing(reader):
    texts = [KIND, "", PLAIN_TEXT, HARSH, KIND]
    forwards, backwards = reader.read(texts), reader.read(texts[::-1])[::-1]
    assert list(map(encode, forwards)) == list(map(encode, backwards))


def test_paper_scores_ignore_order_and_unreadable_reviews(reader):
    kind, neutral, harsh, empty = reader.read([KIND, PLAIN_TEXT, HARSH, ""])
    panels = [
        [kind, neutral, harsh],
        [harsh, empty, kind, neutral],
        [kind] * 3,
        [harsh],
        [empty],
        [],
    ]
    scores = reader.paper_scores(panels)
    assert scores[0] == scores[1]
    assert scores[2] > scores[0] > scores[3]
    assert np.isnan(scores[4:]).all()
    np.testing.assert_array_equal(reader.paper_scores(panels[::-1])[::-1][2:], scores[2:])


@pytest.mark.parametrize("text", ["", "?!", "x", "\x00", "half \ud83d", "9" * 5000, "好" * 500])
def test_odd_texts_are_marked_and_finite(reader, text):
    (prediction,) = reader.read([text])
    assert isinstance(prediction.unreadable, Unreadable)
    assert np.isfinite([prediction.score, *prediction.sentence_push, *prediction.vector]).all()
    assert decode(TextPrediction, encode(prediction)).score == prediction.score


@torch.no_grad()
def test_the_shipped_weights_give_the_same_scores_in_the_plain_form(reader):
    (network,), vocabulary = reader.model.networks, reader.model.vocabulary
    inputs = [word_input(TokenizedReview.parse(text), vocabulary) for text in (KIND, HARSH)]
    batch = TensorBatch.of(inputs, torch.device("cpu"))
    tuned, expected = network(batch).reviews.vectors, padded_habnet.encode_reviews(network, batch)
    torch.testing.assert_close(tuned, expected, atol=1e-4, rtol=0)


def test_whoever_asks_for_best_is_told_to_use_fast():
    with pytest.raises(InputError, match=r"`best` is not shipped\. Use fast"):
        load_predictor("best")


def test_a_folder_with_only_a_forecaster_reads_with_fast(reader, tmp_path):
    (tmp_path / "rebuttal").mkdir()
    assert load_predictor(tmp_path).version == reader.version


def test_a_missing_model_names_the_cure(tmp_path):
    with pytest.raises(InputError, match="Use fast, or a folder"):
        load_predictor(tmp_path / "typo")


@pytest.mark.parametrize("name", ["text.json", "vocabulary.txt", "text.safetensors"])
def test_a_damaged_model_is_refused(tmp_path, name):
    shutil.copytree(files("chairside.model") / "weights" / "fast", tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        load_predictor(tmp_path)
