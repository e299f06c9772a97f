"""The finite elements against closed forms, and their convergence."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import eigsh, spsolve
from skfem import Basis, ElementHexS2, ElementVector
from skfem.models.elasticity import lame_parameters, linear_elasticity

from faultlib.machines import STEEL
from faultlib.simulation import Resolution, Twin, bodies
from faultlib.simulation.assembly import stiffness_and_mass
from faultlib.simulation.mesh import Block, revolve


def free_frequencies(solid, count):
    stiffness, mass = stiffness_and_mass(solid)
    eigenvalues = eigsh(stiffness, count + 6, mass, sigma=-1e4, return_eigenvectors=False)
    return np.sqrt(np.sort(eigenvalues)[6:]) / (2 * np.pi)


def test_a_thin_ring_has_hoppes_in_plane_frequencies():
    radius, thickness, width = 0.05, 0.002, 0.006
    block = Block("ring", (radius - thickness / 2, radius + thickness / 2), (0, width), STEEL)
    found = free_frequencies(revolve([block], 0.006, 48), 12)
    for waves in (2, 3, 4):
        bending = np.sqrt(STEEL.modulus * thickness**2 / 12 / STEEL.density) / radius**2
        expected = bending * waves * (waves**2 - 1) / np.sqrt(waves**2 + 1) / (2 * np.pi)
        assert np.sum(np.abs(found / expected - 1) < 0.02) == 2, "each comes as a pair"


def test_a_slender_shaft_has_eulers_first_bending_frequency():
    radius, length = 0.005, 0.4
    solid = revolve([Block("shaft", (radius / 10, radius), (0, length), STEEL)], 0.025, 12)
    expected = 4.730**2 / length**2 * np.sqrt(STEEL.modulus / STEEL.density) * radius / 2
    assert free_frequencies(solid, 2) == pytest.approx(expected / (2 * np.pi), rel=0.01)


def test_the_matrices_match_scikit_fems_vector_form_and_the_true_mass():
    solid = revolve([Block("ring", (0.02, 0.03), (0, 0.01), STEEL)], 0.01, 12)
    stiffness, mass = stiffness_and_mass(solid)
    basis = Basis(solid.mesh, ElementVector(ElementHexS2()), intorder=5)
    form = linear_elasticity(*lame_parameters(STEEL.modulus, STEEL.poisson))
    order = np.concatenate(basis.split_indices())
    assert abs(stiffness - form.assemble(basis)[order][:, order]).max() < 1e-9 * stiffness.max()
    volume = np.pi * (0.03**2 - 0.02**2) * 0.01
    assert mass.sum() / 3 == pytest.approx(STEEL.density * volume, rel=1e-3)


@pytest.mark.parametrize(("support", "factor"), [(1e9, 1.0), (4e7, 0.7), (3e10, 2.0)])
def test_the_reduced_housing_matches_the_full_one_over_the_calibration_range(rig, support, factor):
    knobs = {"housing.support_stiffness": support, "housing.stiffness_factor": factor}
    ours, body = Twin(rig.changed(knobs)).housing, bodies.body(rig, "housing")
    stiffness, mass = stiffness_and_mass(body.solid)
    held = (factor * stiffness + support * sparse.diags(np.tile(body.support(), 3))).tocsc()
    count = np.sum(ours.frequencies < 6000)
    eigenvalues = eigsh(held, count, mass, sigma=0, return_eigenvectors=False)
    assert ours.angular_frequencies[:count] == pytest.approx(
        np.sqrt(np.sort(eigenvalues)), rel=0.01
    )

    ports = body.ports(mass)
    exact = np.diag(ports @ spsolve(held, ports.T))
    truncated = np.sum((ours.ports / ours.angular_frequencies) ** 2, axis=1)
    assert truncated + np.diag(ours.residual) == pytest.approx(exact, rel=0.01)
    assert np.min(truncated / exact) < 0.5, "without the static correction it is far too stiff"


def test_the_default_mesh_is_converged_in_the_band(rig, twin):
    coarse, fine = (Twin(rig, resolution=Resolution(refinement=r)) for r in (0.5, 1.5))
    for part in ("housing", "shaft"):
        reference = getattr(fine, part).frequencies
        reference = reference[reference < 6000]
        errors = [
            np.abs(getattr(each, part).frequencies[: len(reference)] / reference - 1).max()
            for each in (coarse, twin)
        ]
        assert errors[1] < 0.04
        assert errors[1] < errors[0]


def test_a_body_is_cached_by_its_geometry_and_rebuilt_when_damaged(
    rig, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("FAULTLIB_CACHE", str(tmp_path))

    def builds(machine):
        bodies.reduced.cache_clear()
        Twin(machine, resolution=Resolution(refinement=0.3))
        return capsys.readouterr().err.count("Finite elements")

    assert builds(rig) == 2
    assert builds(rig.changed({"housing.support_stiffness": 3e9, "load": 10})) == 0
    assert builds(rig.changed({"housing.rim_width": 0.05})) == 1
    for file in tmp_path.rglob("*.npz"):
        file.write_bytes(file.read_bytes()[:1000])
    assert builds(rig) == 2
