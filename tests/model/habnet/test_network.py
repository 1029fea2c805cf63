import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import padded_habnet

from chairside.model.habnet import network as network_module
from chairside.model.habnet.batches import Groups, ReviewInput, TensorBatch
from chairside.model.habnet.manifest import WINDOW, Architecture
from chairside.model.habnet.network import Encoder, HabNet
from chairside.model.kernels import torch_attention

CPU = torch.device("cpu")
LENGTHS = st.lists(st.integers(1, 12), min_size=1, max_size=5)


def assert_same_values_and_gradients(tuned, expected, leaves):
    torch.testing.assert_close(tuned, expected, atol=2e-5, rtol=1e-4)
    direction = torch.randn_like(expected)
    for ours, theirs in zip(
        torch.autograd.grad(tuned, leaves, direction),
        torch.autograd.grad(expected, leaves, direction),
        strict=True,
    ):
        torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


def network(variant="full", loss="regression"):
    torch.manual_seed(0)
    return HabNet(Architecture(inputs=30, width=6, loss=loss, variant=variant)).eval()


def batch(*reviews):
    inputs = [
        ReviewInput(torch.randint(30, (sum(r),)), torch.tensor(r), np.zeros(len(r), np.uint8))
        for r in reviews
    ]
    return TensorBatch.of(inputs, CPU)


def test_the_oracle_matches_a_worked_example():
    h = torch.tensor([[[1.0], [3.0], [7.0]]])
    key = torch.tensor([[[0.0], [1e6], [0.0]]])  # Scores of 0 and, at the bound, 5.
    arguments = h, key, torch.zeros_like(h), torch.ones(1, 3, dtype=torch.bool)
    e5 = torch.e**5
    assert network_module.attend(*arguments, True).flatten() == pytest.approx(
        [0, 1, (1 + 3 * e5) / (1 + e5)]
    )
    assert network_module.attend(*arguments, False).flatten() == pytest.approx(
        [(3 * e5 + 7) / (1 + e5), 7, 0]
    )


@pytest.mark.slow
@given(LENGTHS, st.integers(1, 20), st.booleans(), st.sampled_from([0.1, 3, 20]))
def test_the_kernel_equals_the_equations(lengths, width, looks_back, spread):
    torch.manual_seed(0)
    groups = Groups(lengths)
    leaves = [(s * torch.randn(sum(lengths), width)).requires_grad_() for s in (1, spread, spread)]
    expected = network_module.attend(*map(groups.pad, leaves), groups.mask, looks_back)[groups.mask]
    tuned = torch_attention.attend(*leaves, groups.bounds, looks_back)
    assert_same_values_and_gradients(tuned, expected, leaves)


def test_the_kernel_stays_finite_on_huge_scores():
    huge = torch.tensor([[1e30], [-1e30], [1e30]])
    assert (
        torch_attention.attend(torch.ones(3, 1), huge, -huge, Groups([3]).bounds, True)
        .isfinite()
        .all()
    )


@given(LENGTHS, st.sampled_from([0, -300, 300]), st.sampled_from([1, 100]))
def test_pooling_is_a_softmax_however_large_its_scores(lengths, offset, spread):
    torch.manual_seed(0)
    scores = (offset + spread * torch.randn(sum(lengths), 4)).requires_grad_()
    expected = torch.cat([group.softmax(dim=0) for group in scores.split(lengths)])
    assert_same_values_and_gradients(Groups(lengths).softmax(scores), expected, [scores])


@pytest.mark.slow
@given(st.lists(LENGTHS, min_size=1, max_size=3))
def test_the_tuned_network_equals_the_padded_one(reviews):
    net, inputs = network(), batch(*reviews)
    leaves = [*net.sentences.parameters(), *net.reviews.parameters()]
    tuned, expected = net(inputs).reviews.vectors, padded_habnet.encode_reviews(net, inputs)
    assert_same_values_and_gradients(tuned, expected, leaves)


def test_a_long_group_attends_in_windows_and_is_pooled_whole():
    torch.manual_seed(0)
    encoder, rows = Encoder(4), torch.randn(2 * WINDOW + 5, 4)
    whole = encoder(rows, Groups([len(rows)]))
    pieces = encoder(rows, Groups([WINDOW, WINDOW, 5]))
    torch.testing.assert_close(whole.states, pieces.states)
    torch.testing.assert_close(whole.weights.sum(dim=0), torch.ones(8))
    everywhere = torch.ones(1, len(rows), dtype=torch.bool)
    torch.testing.assert_close(whole.vectors, padded_habnet.encode(encoder, rows[None], everywhere))


@pytest.mark.parametrize(("variant", "level"), [("v1", 2), ("v2", 0), ("v3", 1)])
def test_each_variant_replaces_one_encoder_with_a_mean(variant, level):
    net = network(variant)
    encoders = [net.sentences.encoder, net.reviews, net.papers]
    assert [not list(encoder.parameters()) for encoder in encoders] == [
        i == level for i in range(3)
    ]
    rows = torch.randn(3, encoders[level].width)
    torch.testing.assert_close(encoders[level](rows, Groups([3])).vectors[0], rows.mean(dim=0))
    vectors = net(batch([3, 2], [4])).reviews.vectors
    assert net.decide(vectors, Groups([2])).shape == (1,)


@pytest.mark.parametrize("loss", ["classes", "regression"])
def test_a_decision_ignores_the_order_of_reviews_and_other_papers(loss):
    net = network(loss=loss)
    reviews = torch.randn(5, net.reviews.width)
    together = net.decide(reviews, Groups([3, 2]))
    torch.testing.assert_close(net.decide(reviews[[2, 0, 1]], Groups([3])), together[:1])
    torch.testing.assert_close(net.decide(reviews[[4, 3]], Groups([2])), together[1:])
