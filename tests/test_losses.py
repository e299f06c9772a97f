"""The batched losses against their formulas, written out pair by pair in float64."""

from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from torch.nn.functional import cross_entropy, one_hot

from faultlib.learning import METHODS, Batch, losses

sizes = st.lists(st.integers(2, 12), min_size=2, max_size=4)
seeds = st.integers(0, 1000)


def batch_of(counts, seed, width=7):
    random = np.random.default_rng(seed)
    domains = random.permutation(np.repeat(np.arange(len(counts)), counts))
    features = random.standard_normal((len(domains), width)) * (1 + domains[:, None]) + 5
    return features, domains, one_hot(torch.tensor(domains)).T.float()


def kernel(points):
    typical, distances = pdist(points, "sqeuclidean").mean(), cdist(points, points, "sqeuclidean")
    return np.mean([np.exp(-distances / (typical * w)) for w in (0.25, 0.5, 1, 2, 4)], axis=0)


def over_pairs(domains, distance):
    return np.mean([distance(domains == a, domains == b) for a, b in combinations(set(domains), 2)])


def direct_mmd(gram, domains):
    return over_pairs(
        domains, lambda a, b: gram[a][:, a].mean() + gram[b][:, b].mean() - 2 * gram[a][:, b].mean()
    )


def single(array):
    return torch.tensor(array, dtype=torch.float32)


@given(sizes, seeds)
def test_mmd(counts, seed):
    features, domains, membership = batch_of(counts, seed)
    expected = direct_mmd(kernel(features), domains)
    assert losses.mmd(single(features), membership).item() == pytest.approx(expected, rel=1e-4)


@given(sizes, seeds)
def test_joint_mmd(counts, seed):
    features, domains, membership = batch_of(counts, seed)
    chances = np.random.default_rng(seed).dirichlet(np.ones(3), len(domains))
    expected = direct_mmd(kernel(features) * kernel(chances), domains)
    ours = losses.joint_mmd(single(features), single(chances), membership)
    assert ours.item() == pytest.approx(expected, rel=1e-4)


@given(sizes, seeds)
def test_coral(counts, seed):
    features, domains, membership = batch_of(counts, seed)
    expected = over_pairs(
        domains, lambda a, b: np.sum((np.cov(features[a].T) - np.cov(features[b].T)) ** 2) / 4 / 49
    )
    assert losses.coral(single(features), membership).item() == pytest.approx(expected, rel=1e-4)


@given(sizes, seeds)
def test_irm_penalty_is_the_squared_gradient_in_a_dummy_scale(counts, seed):
    logits, domains, membership = batch_of(counts, seed)
    labels = torch.tensor(np.random.default_rng(seed).integers(7, size=len(domains)))
    scale = torch.ones((), dtype=torch.float64, requires_grad=True)
    slopes = [
        torch.autograd.grad(cross_entropy(scale * torch.tensor(logits[rows]), labels[rows]), scale)
        for rows in (domains == domain for domain in set(domains))
    ]
    ours = losses.irm_penalty(single(logits), labels, membership)
    assert ours.item() == pytest.approx(np.square(slopes).mean(), rel=1e-3)


DISTANCES = [losses.mmd, losses.coral, lambda x, m: losses.joint_mmd(x, x.softmax(1), m)]


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("value", [0.0, 3.3, 1e4])
@pytest.mark.parametrize("domains", [[0, 0, 0, 1, 1, 2], [0] * 6])
def test_collapsed_features_give_zero_and_a_finite_gradient(distance, value, domains):
    features = torch.full((6, 5), value, requires_grad=True)
    loss = distance(features, one_hot(torch.tensor(domains)).T.float())
    loss.backward()
    assert loss.item() == pytest.approx(0, abs=1e-6)
    assert features.grad.isfinite().all()


@pytest.mark.parametrize("distance", DISTANCES)
def test_a_domain_absent_from_the_batch_changes_nothing(distance):
    features, _, membership = batch_of([4, 7], 0)
    padded = torch.cat([membership, torch.zeros(1, 11)])
    assert distance(single(features), padded) == pytest.approx(
        distance(single(features), membership)
    )


@pytest.mark.parametrize("name", ["proposed", "dann"])
def test_the_discriminator_descends_and_the_extractor_ascends_the_domain_loss(name):
    features, domains, membership = batch_of([5, 3, 4], 1)
    features, domains = single(features).requires_grad_(), torch.tensor(domains)
    method = METHODS[name](7, 2, 3)
    labels = torch.zeros(12, dtype=torch.long)
    batch = Batch(features, torch.zeros(12, 2), labels, domains, membership, torch.tensor(0.3))
    inputs = [features, *method.parameters()]
    ours = torch.autograd.grad(method.loss(batch), inputs)

    told = domains if name == "proposed" else (domains > 0).long()
    guesses = method.discriminator(features)
    plain = torch.autograd.grad(cross_entropy(guesses, told), inputs)
    assert guesses.shape[1] == (3 if name == "proposed" else 2)
    torch.testing.assert_close(ours[0], -0.3 * plain[0])
    torch.testing.assert_close(ours[1:], plain[1:])
