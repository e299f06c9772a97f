from dataclasses import replace

import numpy as np
import pytest
import tones
from hypothesis import given
from hypothesis import strategies as st

from faultlib.data import (
    UNLABELLED,
    Domain,
    Preprocessing,
    Split,
    build_test,
    build_transfer,
    split_by_bearing,
    split_by_condition,
    split_within,
)
from faultlib.data.paderborn import BEARINGS
from faultlib.errors import InputError
from faultlib.signals import Recording, amplitude_spectrum

AS_IS = Preprocessing(rate=12_000, window=64, band_limit=None)


def counters(length=4000):
    """Every sample has its own value, so that it can be traced into the windows."""
    places = [(condition, label) for condition in "XYZ" for label in "ab"]
    return [
        Recording(np.arange(length) + index * length, 12_000, label=label, condition=condition)
        for index, (condition, label) in enumerate(places)
    ]


@given(st.integers(2000, 5000), st.booleans(), st.none() | st.integers(2, 9), st.integers(8, 900))
def test_no_sample_of_the_test_is_anywhere_else(length, within, labels, least):
    recordings = counters(length)
    split = split_within(recordings) if within else split_by_condition(recordings, ["Y"])
    transfer = build_transfer(tones.source(), split, AS_IS, least=least, labels=labels)
    tested = build_test(split, transfer).windows.array()
    assert len(np.unique(tested)) == tested.size, "test windows must not overlap"
    for part in filter(None, (transfer.labelled, transfer.validation, transfer.unlabelled)):
        assert not np.isin(part.array(), tested).any()
    assert not np.isin(transfer.labelled.array(), transfer.validation.array()).any()


def test_a_held_condition_trains_unlabelled_on_its_first_half_and_tests_on_its_second():
    split = split_by_condition(counters(), ["Y"])
    assert {each.condition for each in split.labelled} == {"X", "Z"}
    assert [(x.samples[0], x.label) for x in split.unlabelled] == [(8000, ""), (12_000, "")]
    assert [(x.samples[0], x.label) for x in split.test] == [(10_000, "a"), (14_000, "b")]
    transfer = build_transfer(tones.source(), split, AS_IS)
    assert set(transfer.unlabelled.labels) == {UNLABELLED}


def test_five_labels_are_five_separate_windows_with_validation_included():
    split = split_by_condition(counters(), ["Y", "Z"])
    first, again, other = (
        build_transfer(tones.source(), split, AS_IS, labels=5, seed=seed) for seed in (0, 0, 1)
    )
    assert list(np.bincount(first.labelled.labels)) == [4, 4]
    assert list(np.bincount(first.validation.labels)) == [1, 1]
    assert len(np.unique([*first.labelled.array(), *first.validation.array()])) == 10 * 64
    assert first.digest == again.digest != other.digest
    with pytest.raises(InputError, match="only 62 windows"):
        build_transfer(tones.source(), split, AS_IS, labels=100)


def test_each_bearing_is_tested_once_and_unseen_until_then():
    random = np.random.default_rng(0)
    recordings = [
        Recording(random.normal(size=300), 64_000, label=label, specimen=code)
        for code, label in BEARINGS.items()
        for _ in range(2)
    ]
    tested = []
    for split in split_by_bearing(recordings):
        parts = (split.labelled, split.validation, split.test)
        assert sum(len({each.specimen for each in part}) for part in parts) == 32
        assert all(len({each.label for each in part}) == 6 for part in parts)
        tested += {each.specimen for each in split.test}
    assert sorted(tested) == sorted(BEARINGS)
    with pytest.raises(InputError, match="'healthy' has 2 physical"):
        split_by_bearing(recordings[:-8])


@given(st.integers(0, 3000), st.booleans(), st.booleans())
def test_a_test_that_shares_samples_is_refused(start, coarse, swapped):
    noise = np.random.default_rng(start).normal(size=8000)
    samples = np.round(2 * noise) if coarse else noise
    parts = [Recording(x, 12_000, label="a") for x in (samples[:3400], samples[start:])]
    first, second = parts[::-1] if swapped else parts
    with pytest.raises(InputError, match="share samples"):
        Split(unlabelled=[first], test=[second])


@pytest.mark.parametrize("length", [16, 200, 256])
def test_a_short_piece_of_a_training_recording_is_refused_too(length):
    samples = np.random.default_rng(0).normal(size=1000)
    whole, piece = (Recording(x, 12_000, label="a") for x in (samples, samples[-length:]))
    with pytest.raises(InputError, match="share samples"):
        Split([whole], test=[piece])


def test_shared_silence_is_no_overlap():
    random = np.random.default_rng(0)
    a, b = (Recording(np.r_[np.zeros(900), random.normal(size=900)], 1, label="a") for _ in "ab")
    assert Split([a], test=[b]).test == [b]


def test_a_slower_source_keeps_its_frequencies_and_one_band_for_all_classes():
    slow, fast = tones.tones({"inner": 2200}, 12_000, 0), tones.tones({"healthy": 700}, 48_000, 1)
    transfer = tones.QUICK.prepare(Domain("source", slow + fast), tones.target(rate=32_000))
    assert transfer.source.preprocessing.rate == 32_000
    windows = transfer.source.validation
    for label, frequency in enumerate((2200, 700)):
        joined = windows.array()[windows.labels == label].ravel()
        spectrum = amplitude_spectrum(Recording(joined, 32_000), 512)
        found, height = spectrum.peak(0, 16_000)
        assert found == pytest.approx(frequency, abs=63)
        assert spectrum.peak(6000, 16_000)[1] < 1e-3 * height


def test_the_head_is_kept_for_the_sources_classes_only():
    shared = tones.target(tones.SOURCE_TONES)
    only_healthy = replace(shared, labelled=shared.labelled[:1])
    for split in (shared, only_healthy, shared.without_labels()):
        assert tones.QUICK.prepare(tones.source(), split).classes == ("healthy", "inner", "outer")
    assert tones.QUICK.prepare(tones.source(), tones.target()).classes == tuple("abcd")
    blind = tones.target().without_labels()
    with pytest.raises(InputError, match="class 'a', which nothing labelled has"):
        build_test(blind, tones.QUICK.prepare(tones.source(), blind))
