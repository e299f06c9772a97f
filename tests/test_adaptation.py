from dataclasses import replace

import numpy as np
import pytest
import tones
import torch
from test_training import needs_cuda, same_weights
from tones import QUICK, accuracy

from faultlib.data import UNLABELLED, Split, build_test
from faultlib.errors import InputError
from faultlib.learning import Batch, losses
from faultlib.learning.methods import DAN, DANN
from faultlib.learning.transfer import adapt, adjust, pretrain
from faultlib.learning.transfer.adaptation import Adaptation
from faultlib.learning.transfer.methods import negative_information
from faultlib.learning.transfer.selection import collapse, label_free_loss

UNCHECKED = QUICK.changed({"assume_all_classes": True})


def prepared(split, labels=None):
    transfer = QUICK.prepare(tones.source(), split, labels)
    return transfer, pretrain(transfer, QUICK), build_test(split, transfer)


@pytest.fixture(scope="module")
def data():
    return prepared(tones.target())


@pytest.fixture(scope="module")
def blind():
    return prepared(tones.target(tones.SOURCE_TONES).without_labels())


@pytest.mark.parametrize("method", ["proposed", "no_adversary", "dann", "mmd", "dan", "cnn"])
def test_each_method_learns_new_classes_at_another_rate(data, method):
    transfer, pretrained, test = data
    model = adapt(transfer, pretrained, UNCHECKED, method).model
    assert model.card.classes == tuple("abcd")
    assert accuracy(model, test) > 0.9


def test_the_recurrent_network_learns_from_nothing(data):
    transfer, _, _ = data
    adapted = adapt(transfer, None, QUICK.changed({"network": "rnn", "epochs": 40}), "cnn")
    assert adapted.validation["validation_accuracy"] > 0.9


def test_a_few_labels_suffice():
    transfer, pretrained, test = prepared(tones.target(), labels=3)
    assert len(transfer.labelled) == 8
    assert accuracy(adapt(transfer, pretrained, QUICK).model, test) > 0.9


def test_without_labels_adaptation_mends_what_the_source_model_gets_wrong():
    hummed = tones.tones(tones.SOURCE_TONES, 12_000, 3, hum=0.0, seconds=2)
    times = hummed[0].times
    # A weaker tone where the source has 'outer' misleads the source model.
    hummed = [
        replace(x, samples=x.samples + 1.2 * np.sin(2 * np.pi * 3650 * times)) for x in hummed
    ]
    halves = [each.split(0.5) for each in hummed]
    split = Split(unlabelled=[a for a, _ in halves], test=[b for _, b in halves])
    transfer, pretrained, test = prepared(split)
    adapted = adapt(transfer, pretrained, UNCHECKED.changed({"epochs": 20}))
    assert adapted.note == ""
    assert accuracy(adapted.model, test) > 0.9 > accuracy(pretrained, test)


@pytest.mark.parametrize("rate", [5.0, 1e30])
def test_a_collapse_gives_back_the_source_model_and_says_so(blind, rate, capsys):
    transfer, pretrained, _ = blind
    adapted = adapt(
        transfer, pretrained, UNCHECKED.changed({"learning_rate": rate, "task_weight": 0})
    )
    assert same_weights(adapted.model, pretrained)
    assert "collapsed" in adapted.note
    assert adapted.note in capsys.readouterr().err


def test_each_kind_of_collapse_is_named():
    source = {"validation_loss": 0.5, "validation_accuracy": 1.0, "largest_class": 0.5}
    good = source | {"validation_loss": 0.1}
    assert collapse(good, source, 3) == ""
    assert "one class" in collapse(good | {"largest_class": 0.95}, source, 3)
    assert "fell to 60%" in collapse(good | {"validation_accuracy": 0.6}, source, 3)
    assert "worse" in collapse(good | {"validation_loss": 0.6}, source, 3)


@pytest.mark.parametrize("labelled", [True, False])
def test_a_machine_that_is_only_ever_healthy_is_not_turned_into_faults(labelled):
    healthy = [tones.tones({"healthy": 700}, 12_000, seed)[0] for seed in range(10, 17)]
    known = tones.tones(tones.SOURCE_TONES | {"cage": 4700}, 12_000, 4) if labelled else ()
    transfer, pretrained, test = prepared(Split(known, healthy[1:], healthy[:1]))
    recipe = QUICK.changed({"epochs": 20})
    guarded = adapt(transfer, pretrained, recipe)
    assert "seem to hold no inner, outer" in guarded.note
    assert accuracy(guarded.model, test) == 1
    assert same_weights(guarded.model, pretrained) != labelled
    assert ("label_free_loss" in guarded.history) != labelled, "they must not even judge"


def test_the_label_free_loss_has_its_closed_forms():
    sure, owners = 50 * np.eye(3)[[0, 0, 0, 1, 1, 1, 2, 2, 2]], np.repeat([4, 7, 9], 3)
    assert label_free_loss(sure, owners) == pytest.approx(0, abs=1e-9)
    assert label_free_loss(sure[[0] * 9], owners) == pytest.approx(np.log(3) / 2)
    assert label_free_loss(0 * sure, owners) == pytest.approx(np.log(3))
    assert label_free_loss(sure, np.tile([4, 7, 9], 3)) == pytest.approx(np.log(3))


def batch(logits, features=None, **options):
    domains = torch.arange(8) // 4
    labels = torch.tensor([0, 1, 2, 3] + [UNLABELLED] * 4)
    membership = torch.nn.functional.one_hot(domains).T.float()
    return Batch(features, logits, labels, domains, membership, torch.tensor(0.3), **options)


def test_information_counts_unlabelled_windows_and_only_late():
    logits = torch.cat([torch.zeros(4, 4), 50 * torch.eye(4)])
    found = [negative_information(batch(logits, progress=at)) for at in (0.2, 0.75, 1.0)]
    assert found == pytest.approx([0, -np.log(4) / 2, -np.log(4)], abs=1e-5)


def test_the_task_weight_scales_the_labelled_loss_and_the_domain_weight_reverses():
    features, logits = (torch.randn(8, 4, requires_grad=True) for _ in range(2))
    method = DANN(4, 4, 2)
    method.loss(batch(logits, features, task_weight=2.0)).backward()
    expected = 2.0 * (logits[:4].softmax(1) - torch.eye(4)) / 4
    torch.testing.assert_close(logits.grad, torch.cat([expected, torch.zeros(4, 4)]))
    plain = torch.nn.functional.cross_entropy(method.discriminator(features), torch.arange(8) // 4)
    torch.testing.assert_close(features.grad, -0.3 * torch.autograd.grad(plain, features)[0])


def test_dan_sees_a_shift_at_either_layer():
    same = torch.randn(4, 4).repeat(2, 1)
    shifted = same + 3 * (torch.arange(8) // 4)[:, None]
    for given in (batch(same, shifted), batch(shifted, same)):
        expected = losses.mmd(shifted, given.membership).item()
        assert DAN(4, 4, 2).penalty(given).item() == pytest.approx(expected, abs=1e-5)


def changed_layers(model, pretrained):
    pairs = zip(model.extractor.layers, pretrained.extractor.layers, strict=True)
    return [not same_weights(now.cpu(), before) for now, before in pairs]


@pytest.mark.parametrize("cache", [True, False])
@pytest.mark.parametrize("frozen", [0, 1, 2, 3])
def test_a_frozen_prefix_keeps_its_weights_and_batch_statistics(data, frozen, cache):
    transfer, pretrained, _ = data
    recipe = QUICK.changed({"frozen": frozen, "epochs": 2})
    model = (
        Adaptation(transfer, pretrained, recipe, "dann", 0, "cpu", cache=cache).run(recipe).model
    )
    assert changed_layers(model, pretrained) == [index >= frozen for index in range(3)]


@pytest.mark.parametrize(("epochs", "changed"), [(2, 1), (3, 2), (5, 3)])
def test_layers_thaw_on_schedule(data, epochs, changed):
    transfer, pretrained, _ = data
    recipe = QUICK.changed({"frozen": 2, "thaw_every": 2, "epochs": epochs})
    adapted = adapt(transfer, pretrained, recipe, "cnn")
    assert adapted.validation["epoch"] == epochs
    assert changed_layers(adapted.model, pretrained) == [False] * (3 - changed) + [True] * changed


def test_cached_activations_change_nothing_even_after_other_trials(data):
    transfer, pretrained, _ = data
    recipe = QUICK.changed({"frozen": 2, "thaw_every": 1, "epochs": 3})
    cached, plain = (
        Adaptation(transfer, pretrained, recipe, "mmd", 0, "cpu", cache=c) for c in (True, False)
    )
    for structure in (QUICK.structure.widened(1.5), None, QUICK.structure.deepened(1)):
        first, second = (each.run(recipe, structure).history for each in (cached, plain))
        np.testing.assert_allclose(first["validation_loss"], second["validation_loss"], rtol=1e-3)


def test_the_growth_penalty_holds_back_the_added_weights_alone(data):
    transfer, pretrained, _ = data
    deeper = QUICK.structure.deepened(1)
    start = adjust(pretrained, deeper).extractor.layers

    def moved(penalty):
        recipe = QUICK.changed({"growth_penalty": penalty})
        layers = adapt(transfer, pretrained, recipe, "cnn", structure=deeper).model.extractor.layers
        return [(layers[i].linear.weight.cpu() - start[i].linear.weight).norm() for i in (1, 2)]

    (old_free, new_free), (old_held, new_held) = moved(0), moved(1000)
    assert new_held < 0.2 * new_free
    assert old_held > 0.7 * old_free


def test_nothing_of_the_test_and_no_hidden_label_reaches_the_model(data):
    split = tones.target()
    wild = [replace(x, samples=1e3 * x.samples[::-1] ** 3) for x in split.test]
    mislabelled = [replace(x, label="d") for x in split.unlabelled]
    transfer = QUICK.prepare(tones.source(), replace(split, test=wild, unlabelled=mislabelled))
    assert transfer.digest == data[0].digest


def test_the_scale_of_a_recording_cannot_give_its_class_away(data):
    transfer, pretrained, test = data
    model, windows = adapt(transfer, pretrained, QUICK, "cnn").model, test.windows.array()
    np.testing.assert_allclose(*map(model.probabilities, (windows, 100 * windows)), atol=1e-4)


def test_mistakes_are_named(data, blind):
    transfer, pretrained, _ = data
    with pytest.raises(InputError, match="Pretrain it on this source"):
        adapt(transfer, blind[1], QUICK)
    with pytest.raises(InputError, match="no 4 layers to freeze"):
        adapt(transfer, pretrained, QUICK.changed({"frozen": 4}))
    with pytest.raises(InputError, match="diverged"):
        adapt(transfer, pretrained, UNCHECKED.changed({"learning_rate": 1e30}))


@needs_cuda
def test_cuda_adapts_a_grown_network_through_a_thaw(data):
    transfer, pretrained, test = data
    recipe, structure = QUICK.changed({"frozen": 1, "thaw_every": 3}), QUICK.structure.deepened(1)
    model = adapt(transfer, pretrained, recipe, structure=structure, device="cuda").model
    assert accuracy(model, test) > 0.9
