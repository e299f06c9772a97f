import hashlib
import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.io import loadmat, savemat, wavfile

from faultlib.data import (
    Preprocessing,
    cwru,
    find_cwru,
    load_cwru,
    load_public,
    read_cwru,
    write_recording,
)
from faultlib.errors import InputError
from faultlib.signals import Recording, amplitude_spectrum, envelope_spectrum


def write_mat(path, *numbers, **more):
    """A made-up file in CWRU's layout, whose samples are the number in their variable's name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = {f"X{number:03d}_DE_time": np.full((50, 1), float(number)) for number in numbers}
    savemat(path, content | more, appendmat=False)
    return path


@pytest.mark.parametrize(
    ("name", "variables", "read", "label", "condition", "rate", "rpm"),
    [
        ("97.mat", [97], 97, "healthy", "A", 48_000, 1797),
        ("99.mat", [98, 99], 99, "healthy", "C", 48_000, 1750),
        ("Normal_2.mat", [98, 99], 99, "healthy", "C", 48_000, 1750),
        ("174.mat", [173], 173, "IR014", "A", 48_000, 1797),
        ("175.mat", [175, 217], 175, "IR014", "B", 48_000, 1772),
        ("3001.mat", [56], 56, "IR028", "A", 12_000, 1797),
        ("B007_3.MAT", [121], 121, "RE007", "D", 12_000, 1730),
        ("144.mat", [144], 144, "OR007@3", "A", 12_000, 1797),
        ("278.mat", [278], 278, "fan-IR007", "A", 12_000, 1797),
    ],
)
def test_every_trap_of_the_official_files(
    tmp_path, name, variables, read, label, condition, rate, rpm
):
    recording = read_cwru(write_mat(tmp_path / name, *variables))
    found = (
        recording.samples[0],
        recording.label,
        recording.condition,
        recording.rate,
        recording.rpm,
    )
    assert found == (read, label, condition, rate, rpm)


def test_any_arrangement_serves_and_other_files_are_passed_over(tmp_path):
    write_mat(tmp_path / "12k Drive End" / "Inner" / "0014" / "IR014_0.mat", 169, X169RPM=1796)
    write_mat(tmp_path / "48k" / "IR014_0.mat", 173)
    write_mat(tmp_path / "other rig" / "105.mat", vibration=np.ones(9))
    (tmp_path / "._169.mat").write_bytes(b"not a matrix" * 20)
    assert find_cwru(tmp_path).keys() == {169, 174}
    (recording,) = load_cwru("A", ["IR014"], folder=tmp_path, url=None)
    assert (recording.rate, recording.rpm, recording.specimen) == (12_000, 1796, "cwru-IR014")
    with pytest.raises(InputError, match="no channel 'FE'"):
        load_cwru("A", ["IR014"], folder=tmp_path, channel="FE", url=None)


@pytest.mark.parametrize("kept", [0, 100, 300])
def test_a_truncated_file_is_named_and_left_alone(tmp_path, kept):
    path = write_mat(tmp_path / "cwru" / "105.mat", 105)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"105\.mat cannot be read"):
        load_cwru("A", ["IR007"], folder=tmp_path, url=None)
    assert path.stat().st_size == kept


def test_a_download_is_kept_only_with_the_official_checksum(tmp_path, server, monkeypatch):
    served = write_mat(tmp_path / "site" / "105.mat", 105)
    load = partial(load_cwru, "A", ["IR007"], folder=tmp_path / "data", url=server)
    with pytest.raises(InputError, match="checksum"):
        load()
    assert not list((tmp_path / "data").rglob("*.mat"))
    entry = replace(cwru.catalogue()[105], sha256=hashlib.sha256(served.read_bytes()).hexdigest())
    monkeypatch.setitem(cwru.catalogue(), 105, entry)
    assert load()[0].samples[0] == 105


def test_when_the_download_fails_the_error_says_which_files_to_put_where(tmp_path, server):
    with pytest.raises(InputError, match=r"98\.mat, 131\.mat from https.* put them in .*cwru"):
        load_cwru("B", ["healthy", "OR007"], folder=tmp_path, url=server)


def test_a_further_set_comes_through_bearing_datasets(tmp_path, server, monkeypatch):
    monkeypatch.setenv("FAULTLIB_DATA", str(tmp_path / "data"))
    write_mat(tmp_path / "site" / "one.mat", 7)
    definition = tmp_path / "toy"
    definition.mkdir()
    facts = dict.fromkeys(
        ["name", "title", "description", "license", "citation", "homepage"], "toy"
    )
    source = {"sources": [{"type": "http", "base_url": server}], "files": ["one.mat"]}
    (definition / "dataset.yaml").write_text(yaml.safe_dump(facts | source))
    (definition / "builder.py").write_text(
        "from scipy.io import loadmat\n"
        "CHANNELS = {name: {'sensor_location': 'test_bearing'} for name in 'xy'}\n"
        "def recordings(raw):\n"
        "    samples = loadmat(raw / 'one.mat')['X007_DE_time']\n"
        "    yield dict(recording_id='1', native_label='B', fault_type='rolling_element', fs=8e3,\n"
        "        fault_location='test_bearing', speed_rpm=900.0,\n"
        "        signals=dict(x=samples, y=-samples))\n"
    )
    (recording,) = load_public(str(definition), "y")
    assert (recording.samples[0], recording.rate, recording.rpm, recording.label) == (
        -7,
        8e3,
        900,
        "ball",
    )
    with pytest.raises(InputError, match="Choose from: x, y"):
        load_public(str(definition))


@pytest.mark.parametrize("suffix", [".npy", ".NPZ", ".mat", ".csv", ".wav"])
def test_each_format_keeps_the_samples_and_what_else_it_can(tmp_path, suffix):
    samples = np.random.default_rng(0).normal(0, 30, 101)
    recording, path = Recording(samples, 12_000, origin="simulated"), tmp_path / f"x{suffix}"
    write_recording(recording, path)
    if suffix == ".npy":
        facts = {"samples": np.load(path)}
    elif suffix == ".csv":
        facts = json.loads(path.read_text().splitlines()[0][1:])
        facts["samples"] = pd.read_csv(path, comment="#")["acceleration"]
    elif suffix == ".wav":
        facts = json.loads(path.read_bytes().partition(b"ICMT")[2][4:].rstrip(b"\0"))
        facts["rate"], facts["samples"] = wavfile.read(path)
    else:
        facts = loadmat(path, squeeze_me=True) if suffix == ".mat" else dict(np.load(path))
    np.testing.assert_array_equal(np.float32(facts["samples"]), recording.samples)
    assert suffix == ".npy" or (facts["rate"], facts["origin"]) == (12_000, "simulated")
    assert [each.name for each in tmp_path.iterdir()] == [path.name]


def test_the_real_files_have_their_lines_where_rate_and_speed_put_them(cwru_files, rig):
    for number, line in ((105, "BPFI"), (133, "BPFO"), (212, "BPFI"), (235, "BPFO")):
        recording = read_cwru(cwru_files[number])
        expected = rig.bearing.frequencies(recording.rpm)[line]
        assert envelope_spectrum(recording).peak(95, 175)[0] == pytest.approx(expected, rel=0.015)
    healthy = [read_cwru(cwru_files[number]) for number in (97, 98, 99, 100)]
    for recording in healthy:
        assert amplitude_spectrum(recording, 48_000).peak(350, 370)[0] == 360, "six times the mains"
    assert not np.array_equal(healthy[1].samples[:1000], healthy[2].samples[:1000])


def test_no_real_record_is_given_away_by_its_band(cwru_files):
    prepare = Preprocessing(rate=12_000, window=1024).apply
    for recording in load_cwru(url=None):
        spectrum = amplitude_spectrum(prepare(recording))
        assert spectrum.peak(4025, 6000)[1] < 1e-3 * spectrum.amplitudes.max()


def test_real_files_are_known_under_other_names(cwru_files, tmp_path):
    for index, number in enumerate((99, 105, 237)):
        shutil.copyfile(cwru_files[number], tmp_path / f"copy {index}.mat")
    assert find_cwru(tmp_path).keys() == {99, 105, 237}
