"""Modes and a transient against CalculiX, on the same mesh."""

import re
import subprocess

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skfem import ElementHexS2

from faultlib.simulation import Resolution, Twin, bodies
from faultlib.simulation.assembly import stiffness_and_mass

CORNERS = np.array([[x, y, z] for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])
EDGES = [(i + k, (i + 1) % 4 + k) for k in (0, 4) for i in range(4)] + [
    (i, i + 4) for i in range(4)
]
C3D20 = np.vstack([CORNERS, [CORNERS[list(edge)].mean(0) for edge in EDGES]])
REFINEMENT = 0.5


@pytest.fixture
def solve(tmp_path, ccx):
    def run(body, support_stiffness, step):
        (tmp_path / "job.inp").write_text("\n".join([*model(body, support_stiffness), *step, ""]))
        subprocess.run([ccx, "job"], cwd=tmp_path, check=True, capture_output=True)
        return (tmp_path / "job.dat").read_text()

    return run


def model(body, support_stiffness):
    solid = body.solid
    yield "*NODE"
    for number, place in enumerate(solid.nodes.T, 1):
        yield f"{number}, " + ", ".join(f"{x:.10e}" for x in place)
    elements = solid.mesh.dofs.element_dofs[cdist(C3D20, ElementHexS2.doflocs).argmin(1)].T + 1
    for index, block in enumerate(solid.blocks):
        yield f"*ELEMENT, TYPE=C3D20, ELSET=B{index}"
        for number in np.flatnonzero(solid.owners == index):
            nodes = list(map(str, elements[number]))
            yield f"{number + 1}, {', '.join(nodes[:10])},\n{', '.join(nodes[10:])}"
        material = block.material
        yield f"*MATERIAL, NAME=M{index}\n*ELASTIC\n{material.modulus}, {material.poisson}"
        yield f"*DENSITY\n{material.density}\n*SOLID SECTION, ELSET=B{index}, MATERIAL=M{index}"
    shares, number = body.support(), len(elements)
    for node in np.flatnonzero(shares):
        for direction in (1, 2, 3):
            number += 1
            yield f"*ELEMENT, TYPE=SPRING1, ELSET=S{number}\n{number}, {node + 1}"
            yield f"*SPRING, ELSET=S{number}\n{direction}\n{support_stiffness * shares[node]:.8e}"


@pytest.mark.parametrize("part", ["housing", "shaft"])
def test_modes(solve, rig, twin, part):
    ours = getattr(twin, part).frequencies
    step = ["*STEP", "*FREQUENCY", str(len(ours) + 4), "*END STEP"]
    output = solve(bodies.body(rig, part), getattr(rig, part).support_stiffness, step)
    rows = re.findall(r"^ +\d+ +\S+E\S+ +\S+ +(\S+) +\S+$", output, re.MULTILINE)
    theirs = np.array(rows[: len(ours)], float)
    assert ours == pytest.approx(theirs, rel=1e-4)


def test_the_sensor_after_a_ball_strikes_the_housing(solve, quiet_rig):
    """With a wide clearance one ball alone is loaded. CalculiX is given that ball's load."""
    undamped = {"damping": 0, "housing.support_damping": 0, "bearing.clearance": "300 um"}
    rig = quiet_rig.changed(undamped)
    twin = Twin(rig, resolution=Resolution(refinement=REFINEMENT, oversampling=2))
    trace = twin.trace(rpm=0, load=30, seconds=0.02, ramp=1e-5)
    touching = trace.times >= trace.times[(trace.ball_loads[:, 0] > 0) & (trace.times > 1e-4)][0]
    touching &= trace.times < trace.times[touching][0] + 1.2e-3
    assert not trace.ball_loads[touching, 1:].any()
    times, loads = trace.times[touching] - trace.times[touching][0], trace.ball_loads[touching, 0]

    body = bodies.body(rig, "housing", REFINEMENT)
    ports = body.ports(stiffness_and_mass(body.solid)[1])
    pattern = (bodies.harmonics(np.array(0.0)) @ ports[bodies.RADIAL]).reshape(3, -1)
    interval = 5e-6
    step = [
        f"*NSET, NSET=SENSOR\n{body.sensor_node() + 1}\n*AMPLITUDE, NAME=BALL",
        *(f"{time:.8e}, {load:.8e}" for time, load in zip(times, loads, strict=True)),
        f"*STEP, INC=1000\n*DYNAMIC, DIRECT, ALPHA=0\n{interval}, 1.2e-3\n*CLOAD, AMPLITUDE=BALL",
        *(
            f"{n + 1}, {d + 1}, {pattern[d, n]:.8e}"
            for d, n in np.argwhere(np.abs(pattern) > 1e-12)
        ),
        "*NODE PRINT, NSET=SENSOR\nU\n*END STEP",
    ]
    output = solve(body, rig.housing.support_stiffness, step)
    upward = np.array(re.findall(r"^ +\d+ +\S+ +(\S+) +\S+$", output, re.MULTILINE), float)
    theirs = np.diff(np.r_[0, upward], 2) / interval**2
    ours = np.interp(interval * np.arange(1, len(theirs) + 1), times, trace.acceleration[touching])

    def in_band(signal):
        return np.convolve(signal, np.hanning(41), "valid")

    mismatch = np.linalg.norm(in_band(ours - theirs)) / np.linalg.norm(in_band(theirs))
    assert len(theirs) > 200
    assert mismatch < 0.03
