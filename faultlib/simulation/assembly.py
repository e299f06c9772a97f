"""Finite-element matrices and load vectors of a solid. Unknowns run x of every node, y, then z."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse
from skfem import Basis, BilinearForm, ElementHexS2, LinearForm

from faultlib.simulation.mesh import Solid, angle_of

# 3 × 3 × 3 Gauss points: full integration.
_ORDER = 5


def _basis(solid: Solid, elements: np.ndarray | None = None) -> Basis:
    return Basis(solid.mesh, ElementHexS2(), intorder=_ORDER, elements=elements)


def _weighted_product(basis: Basis, weight: np.ndarray | float) -> sparse.csr_matrix:
    return BilinearForm(lambda u, v, _: weight * u * v).assemble(basis)


def stiffness_and_mass(solid: Solid) -> tuple[sparse.csc_matrix, sparse.csc_matrix]:
    """Linear elastic stiffness (N/m) and consistent mass (kg).

    They are put together from scalar forms, several times faster than from a vector form.
    """
    basis = _basis(solid)
    table = [(b.material.modulus, b.material.poisson, b.material.density) for b in solid.blocks]
    modulus, poisson, density = np.array(table)[solid.owners].T[:, :, None]
    shear = modulus / (2 * (1 + poisson))
    lame = 2 * shear * poisson / (1 - 2 * poisson)

    def slopes(factor: np.ndarray, row: int, column: int) -> sparse.csr_matrix:
        return BilinearForm(lambda u, v, _: factor * v.grad[row] * u.grad[column]).assemble(basis)

    laplacian = sum(slopes(shear, axis, axis) for axis in range(3))
    blocks = np.empty((3, 3), dtype=object)
    for row, column in combinations_with_replacement(range(3), 2):
        block = slopes(lame, row, column) + slopes(shear, column, row)
        blocks[row, column] = block + laplacian if row == column else block
        blocks[column, row] = blocks[row, column].T
    mass = _weighted_product(basis, density)
    return sparse.bmat(blocks, "csc"), sparse.block_diag([mass] * 3, "csc")


def support_shares(solid: Solid, elements: np.ndarray) -> np.ndarray:
    """Each node's share of a spring that is spread evenly through `elements`."""
    shares = _weighted_product(_basis(solid, elements), 1.0).diagonal()
    return shares / shares.sum()


def averager(solid: Solid, name: str) -> Callable[[Callable[[np.ndarray], np.ndarray]], np.ndarray]:
    """Gives, for a vector field of the angle, the row that averages field · u over a block.

    The same row is the nodal load of a body force with that field.
    """
    basis = _basis(solid, solid.elements(name))
    angles = angle_of(np.asarray(basis.global_coordinates()))

    def integrate(values: np.ndarray) -> np.ndarray:
        return LinearForm(lambda v, _: values * v).assemble(basis)

    def average(field: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return np.concatenate([integrate(part) for part in field(angles)]) / basis.dx.sum()

    return average
