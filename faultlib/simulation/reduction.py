"""From a finite-element body to a few modes with static correction.

The slow step builds a Ritz basis that holds for any support stiffness and modulus. Calibration
can then change both at the cost of a small eigenproblem.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh, splu

MAX_MODES = 320


@dataclass(frozen=True)
class Modes:
    """Mass-normalised modes, seen through ports: rows that read a displacement or apply a load.

    `residual` (m/N, port by port) is the static flexibility of all the modes left out, and
    `support_share` the part of each mode's strain energy that lies in the support.
    """

    angular_frequencies: np.ndarray
    ports: np.ndarray
    residual: np.ndarray
    support_share: np.ndarray
    coordinates: np.ndarray

    @property
    def frequencies(self) -> np.ndarray:
        """Hz."""
        return self.angular_frequencies / (2 * np.pi)


@dataclass(frozen=True)
class Reduced:
    """A body in a mass-orthonormal Ritz basis. `reach` (Hz) is the highest mode it holds."""

    stiffness: np.ndarray
    support: np.ndarray
    ports: np.ndarray
    shapes: np.ndarray
    reach: np.ndarray

    def modes(self, support_stiffness: float, stiffness_factor: float, cutoff: float) -> Modes:
        """The modes below `cutoff` Hz, on a support of `support_stiffness` N/m."""
        support = support_stiffness * self.support
        eigenvalues, vectors = linalg.eigh(stiffness_factor * self.stiffness + support)
        kept = eigenvalues < (2 * np.pi * cutoff) ** 2
        ports, low = self.ports @ vectors, vectors[:, kept]
        return Modes(
            np.sqrt(eigenvalues[kept]),
            ports[:, kept],
            (ports[:, ~kept] / eigenvalues[~kept]) @ ports[:, ~kept].T,
            np.sum(low * (support @ low), axis=0) / eigenvalues[kept],
            low,
        )


def reduce(
    stiffness: sparse.csc_matrix,
    mass: sparse.csc_matrix,
    support: sparse.dia_matrix,
    reference: float,
    ports: np.ndarray,
    reach: float,
    shown: np.ndarray,
) -> Reduced:
    """Project a body onto its modes up to `reach` Hz, on a support of `reference` N/m.

    The basis also holds the static response to each port's load and to each mode's support
    forces. `shown` picks the unknowns that are kept for drawing.
    """
    held = (stiffness + reference * support).tocsc()
    solve = splu(
        held, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    ).solve
    inverse = LinearOperator(held.shape, solve, dtype=float)
    start = np.random.default_rng(0).standard_normal(held.shape[0])
    count, target = 40, (2 * np.pi * reach) ** 2
    while True:
        eigenvalues, modes = eigsh(held, count, mass, sigma=0, OPinv=inverse, v0=start, tol=1e-9)
        if eigenvalues.max() >= target or count == MAX_MODES:
            break
        # The count of a solid's modes grows about as frequency to the power 1.5.
        count = min(MAX_MODES, int(count * (target / eigenvalues.max()) ** 0.75) + 10)

    extra = solve(np.hstack([ports.T, support @ modes]))
    for _ in range(2):
        extra -= modes @ (modes.T @ (mass @ extra))
        extra /= np.linalg.norm(extra, axis=0)
        spread, directions = linalg.eigh(extra.T @ (mass @ extra))
        useful = spread > 1e-11 * spread.max()
        extra = extra @ (directions[:, useful] / np.sqrt(spread[useful]))
    basis = np.hstack([modes, extra])
    return Reduced(
        basis.T @ (stiffness @ basis),
        basis.T @ (support @ basis),
        ports @ basis,
        basis[shown].astype(np.float32),
        np.sqrt(eigenvalues.max()) / (2 * np.pi),
    )
