import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from optuna.trial import FixedTrial
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from faultlib.data import Preprocessing
from faultlib.errors import InputError
from faultlib.learning import Model, ModelCard
from faultlib.learning.transfer import Convolution, Structure, adjust, get_transfer_recipe
from faultlib.learning.transfer.growth import grow
from faultlib.learning.transfer.layers import frozen_layers, layer_table
from faultlib.learning.transfer.space import Space

RECIPE = get_transfer_recipe("paper")
START = RECIPE.structure


def trained(structure=START, window=256):
    """Weights and batch statistics that are nothing like their starting values."""
    torch.manual_seed(0)
    card = ModelCard(
        classes=("a", "b", "c"),
        preprocessing=Preprocessing(rate=12_000, window=window),
        representation="waveform",
        network="adjustable",
        method="cnn",
        sources={"made up": "simulated"},
        structure=structure,
    )
    model = Model(card)
    for name, values in model.state_dict().items():
        if values.ndim == 1:
            values.uniform_(0.5 if "var" in name else -0.5, 1.5)
    return model


def outputs(model, training=False):
    windows = torch.randn(6, model.card.preprocessing.window, generator=torch.manual_seed(1))
    return model.train(training)(windows).detach()


def with_layer(index, **changes):
    layers = list(START.convolutions)
    layers[index] = layers[index].changed(changes)
    return START.changed({"convolutions": layers})


@st.composite
def larger_structures(draw):
    more = st.integers(0, 20)
    layers = [
        old.changed({"channels": old.channels + draw(more), "kernel": old.kernel + draw(more)})
        for old in START.convolutions
    ]
    for _ in range(draw(st.integers(0, 8))):
        layers.append(Convolution(channels=32 + draw(more), kernel=draw(st.integers(1, 64))))
    dense = [64 + draw(more) for _ in range(draw(st.integers(1, 3)))]
    return Structure(convolutions=layers, bins=START.bins, dense=dense)


@given(larger_structures(), st.integers(16, 300), st.booleans())
def test_widening_and_deepening_leave_the_outputs_unchanged(structure, window, training):
    model = trained(window=window)
    grown = adjust(model, structure)
    before = outputs(model, training)
    assert before.std(0).min() > 1e-5, "the outputs must depend on the input"
    torch.testing.assert_close(outputs(grown, training), before, atol=1e-5, rtol=1e-4)


def test_every_added_layer_and_unit_goes_on_to_learn():
    adjusted = grow(trained(), START.widened(2).deepened(2, 1), ("a", "b", "c"))
    model = adjusted.model.train()
    starts = [weight.detach().clone() for weight, _ in adjusted.added]
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(3):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(torch.randn(32, 256)), torch.arange(32) % 3).backward()
        optimizer.step()
    assert len(adjusted.added) == 6
    for (weight, is_new), start in zip(adjusted.added, starts, strict=True):
        assert (weight != start)[is_new > 0].float().mean() > 0.1


def first_kernels(model):
    return model.extractor.layers[0].linear.weight[:, 0, 0]


def test_another_stride_keeps_every_weight_and_a_shorter_kernel_its_middle():
    model = trained()
    assert torch.equal(first_kernels(adjust(model, with_layer(0, stride=7))), first_kernels(model))
    shorter = first_kernels(adjust(model, with_layer(0, kernel=9)))
    assert torch.equal(shorter, first_kernels(model)[:, 28:37])


def test_narrowing_drops_the_units_that_matter_least():
    model = trained()
    with torch.no_grad():
        model.extractor.layers[1].linear.weight[:, [0, 5, 6, 11]] = 0
    torch.testing.assert_close(outputs(adjust(model, with_layer(0, channels=12))), outputs(model))


def test_a_new_head_keeps_the_features():
    model, windows = trained(), np.random.default_rng(0).normal(size=(4, 256))
    other = adjust(model, START, tuple("uvwxyz"))
    assert other.probabilities(windows).shape == (4, 6)
    np.testing.assert_allclose(other.features(windows), model.features(windows), atol=1e-6)


def test_layers_cannot_be_removed():
    with pytest.raises(InputError, match="Keep every layer"):
        adjust(trained(START.deepened(1)), START)


def edges(low, high):
    return st.sampled_from([low, high]) | st.integers(low, high)


TABLE_1 = st.fixed_dictionaries(
    {"convolutions": edges(2, 10), "dense_layers": edges(1, 3), "frozen": edges(0, 2)}
    | {"learning_rate": st.floats(1e-5, 1e-2), "task_weight": st.floats(0, 2)}
    | {"domain_weight": st.floats(0, 1), "epochs": edges(5, 20), "thaw_every": edges(1, 20)}
    | {f"channels_{n}": edges(16, 256) for n in range(1, 11)}
    | {f"kernel_{n}": edges(2, 64) for n in range(1, 11)}
    | {f"stride_{n}": edges(1, 16) for n in range(1, 11)}
    | {f"neurons_{n}": edges(16, 256) for n in range(1, 4)}
)


@pytest.mark.filterwarnings("error")
@given(TABLE_1, st.integers(16, 200))
def test_every_structure_of_table_1_builds_and_trains_at_its_stated_cost(parameters, window):
    space = Space(RECIPE, START, growth=True, pretrained=True)
    recipe, structure = space.suggest(FixedTrial(parameters))
    assert len(structure.convolutions) == parameters["convolutions"]
    assert structure.convolutions[: recipe.frozen] == START.convolutions[: recipe.frozen]
    model = adjust(trained(window=window), structure).train()
    logits = model(torch.randn(2, window))
    logits.sum().backward()
    assert all(each.grad.isfinite().all() for each in model.parameters())

    values = [structure.bins * structure.convolutions[-1].channels]
    for layer in model.extractor.layers:
        layer.linear.register_forward_hook(lambda _, __, made: values.append(made.numel()))
    with FlopCounterMode(display=False) as counter:
        model.extractor.eval()(torch.randn(1, 1, window))
    counted = counter.get_total_flops() / 2 + 64 * sum(values)
    assert structure.cost(1, window) == pytest.approx(counted / 1e6)


def test_a_grown_model_is_an_ordinary_model(tmp_path):
    grown = adjust(trained(), START.widened(1.5).deepened(1, 1))
    grown.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert loaded.card == grown.card
    assert torch.equal(outputs(loaded), outputs(grown))


def test_a_model_without_a_structure_keeps_the_keys_of_format_1(tmp_path):
    Model(trained().card.changed({"network": "cnn", "structure": None})).save(tmp_path / "model")
    keys = json.loads((tmp_path / "model" / "model.json").read_bytes())
    assert " ".join(keys) == "format classes preprocessing representation network method sources"


def test_layers_thaw_from_the_deepest_and_are_marked():
    assert [frozen_layers(2, 3, epoch) for epoch in range(1, 9)] == [2, 2, 2, 1, 1, 1, 0, 0]
    after = START.deepened(1).changed({"dense": [80]})
    fates = layer_table(START, after, new_head=True, frozen=2, still_frozen=1)["fate"]
    assert list(fates) == ["frozen", "thawed", "new", "reshaped", "new"]
