"""The forward pass without PyTorch, held to the network that training uses."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from support.factories import PLAIN_TEXT
from support.text_models import WORDS, review_text
from threadpoolctl import threadpool_limits

from chairside.core.codec import encode
from chairside.core.errors import InputError
from chairside.core.predictions import ReviewPart
from chairside.model.habnet.manifest import WINDOW, Architecture, Blend, Manifest
from chairside.model.habnet.network import HabNet
from chairside.model.habnet.predictor import NumpyNetworks, TextPredictor, load_predictor
from chairside.model.habnet.tokens import TokenizedReview, Vocabulary, ngram_keys
from chairside.model.habnet.torch_model import MANIFEST, TextModel, TorchNetworks
from chairside.model.text.sentences import FormText

RELEASED = Path(__file__).parents[2] / "releases" / "v1" / "model"
TEXTS = [
    *(review_text(praises, 7 - praises, seed=praises) for praises in range(8)),
    "Good",
    "very " * 150 + "poor.",
    review_text(WINDOW, 9),
    FormText(
        f"{PLAIN_TEXT}\n\nÜber-naïve.",
        ((0, ReviewPart.SUMMARY), (len(PLAIN_TEXT), ReviewPart.WEAKNESSES)),
    ),
]


def write_model(folder, *shapes):
    torch.manual_seed(0)
    vocabulary = Vocabulary(WORDS)
    architectures = [Architecture(inputs=len(vocabulary), **shape) for shape in shapes]
    blend = Blend(weights=(1.0,) * len(shapes), bias=0)
    with_mean = Blend(weights=(*blend.weights, 1.0), bias=0)
    manifest = Manifest(
        networks=architectures, ngrams=0, review_blend=blend, paper_blend=with_mean, training={}
    )
    TextModel(manifest, vocabulary, list(map(HabNet, architectures)), None).save(folder)
    return folder


@pytest.fixture(scope="module", params=["fast", "released", "two of odd widths"])
def reader(request, tmp_path_factory):
    if request.param == "two of odd widths":
        shapes = {"width": 5, "loss": "regression"}, {"width": 17, "loss": "classes"}
        return load_predictor(write_model(tmp_path_factory.mktemp("model"), *shapes), "cpu")
    return load_predictor(RELEASED if request.param == "released" else "fast", "cpu")


@contextmanager
def threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    with threadpool_limits(count, "blas"):
        yield
    torch.set_num_threads(before)


def panels_of(predictions):
    return [
        predictions[:1],
        predictions[:3],
        predictions[3:6],
        predictions[6:9],
        predictions[4:],
        predictions[1:4],
    ]


@pytest.mark.slow
def test_it_agrees_with_pytorch(reader):
    oracle = TextPredictor(reader.model, reader.version)
    assert (type(reader.networks), type(oracle.networks)) == (NumpyNetworks, TorchNetworks)
    predictions = reader.read(TEXTS)
    for found, expected in zip(predictions, oracle.read(TEXTS), strict=True):
        assert found.score == pytest.approx(expected.score, abs=1e-4)
        np.testing.assert_allclose(found.vector, expected.vector, atol=1e-4, rtol=2e-3)
        np.testing.assert_allclose(found.sentence_push, expected.sentence_push, atol=1e-4)
        np.testing.assert_allclose(found.sentence_attention, expected.sentence_attention, atol=1e-5)
    panels = [*panels_of(predictions), predictions[:1] * WINDOW + predictions[1:3]]
    np.testing.assert_allclose(reader.paper_scores(panels), oracle.paper_scores(panels), atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("with_torch", [False, True])
def test_neither_company_nor_threads_change_a_bit(reader, with_torch):
    reader = TextPredictor(reader.model, reader.version) if with_torch else reader
    with threads(3):
        together = reader.read(TEXTS)
        odds = reader.paper_scores(panels_of(together))
    with threads(1):
        alone = [reader.read([text])[0] for text in TEXTS]
        odds_alone = [reader.paper_scores([panel])[0] for panel in panels_of(alone)]
    assert list(map(encode, together)) == list(map(encode, alone))
    assert odds.tolist() == odds_alone


@pytest.mark.parametrize("variant", ["v1", "v2", "v3"])
def test_the_papers_variants_are_left_to_pytorch(tmp_path, variant):
    write_model(tmp_path, {"width": 4, "loss": "classes", "variant": variant})
    prediction, blank = load_predictor(tmp_path, "cpu").read([PLAIN_TEXT, ""])
    assert prediction.vector.any()
    assert prediction.vector.shape == blank.vector.shape


@pytest.mark.parametrize("change", [('"width": 4', '"width": 6'), ("true", "false")])
def test_weights_of_another_architecture_are_refused(tmp_path, change):
    path = write_model(tmp_path, {"width": 4, "loss": "classes", "reads_parts": True}) / MANIFEST
    path.write_text(path.read_text().replace(*change))
    with pytest.raises(InputError, match="damaged"):
        load_predictor(tmp_path, "cpu")


@pytest.mark.slow
def test_fast_never_imports_pytorch_and_starts_numba_only_to_read():
    program = """
import sys
import numpy as np
from chairside.model.habnet.predictor import load_predictor
reader = load_predictor("fast", "cpu")
reader.networks.decisions([np.ones((3, 192), "float32")])
assert "numba" not in sys.modules
reader.paper_scores([reader.read(["A fine paper."])])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_words_shares_add_up_to_the_linear_models_score():
    model = load_predictor("fast", "cpu").model
    words = model.vocabulary.encode(TokenizedReview.parse(f"{PLAIN_TEXT} {review_text(9, 9)}"))
    columns, values = model.ngrams.features(*np.unique(ngram_keys(words), return_counts=True))
    expected = values @ model.ngrams.weights[columns]
    assert model.ngrams.word_pushes(words).sum() == pytest.approx(expected, abs=1e-6)
